import { homedir } from 'node:os';
import { delimiter } from 'node:path';
import { runProcess } from './process';
import { unconfined } from './shell';

const timeLimitMs = 5000;
/** Start-up files may print anything before the listing. */
const marker = 'REINS_ENVIRONMENT';

let loaded: Promise<NodeJS.ProcessEnv> | undefined;

/** Our environment, filled out with the login shell's, which is where nvm and its like put their programs. Read once. */
export function loginEnvironment(): Promise<NodeJS.ProcessEnv> {
  loaded ??= readLoginShell().then((login) => {
    if (!login.PATH) return { ...process.env };
    const loginPath = login.PATH.split(delimiter);
    // What only we have on the path, such as an activated virtual environment, was put there on purpose.
    const ownPath = (process.env.PATH ?? '').split(delimiter).filter((entry) => entry && !loginPath.includes(entry));
    return { ...login, ...process.env, PATH: [...ownPath, ...loginPath].join(delimiter) };
  });
  return loaded;
}

async function readLoginShell(): Promise<NodeJS.ProcessEnv> {
  const { SHELL } = process.env;
  if (!SHELL || process.platform === 'win32') return {};
  const chunks: Buffer[] = [];
  await runProcess(unconfined([SHELL, '-i', '-l', '-c', `printf '\\0%s\\0' ${marker}; /usr/bin/env -0`]), {
    cwd: homedir(),
    env: process.env,
    signal: AbortSignal.timeout(timeLimitMs),
    onOutput: (chunk) => chunks.push(Buffer.from(chunk)),
    onError() {},
    isOwn: true,
  }).catch((error) => console.error(`Could not read the environment of ${SHELL}: ${error}`));

  const listing = Buffer.concat(chunks).toString().split(`\0${marker}\0`)[1] ?? '';
  const variables = listing.split('\0').slice(0, -1);
  return Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/s, 2)));
}
