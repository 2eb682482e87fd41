import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { realLocation } from './paths';
import { type Launch, runProcess } from './process';
import type { Profile } from './profile';

const limitMs = 20_000;

/** Each must fail. They reach only the trial's own files and port, and signal 0 does nothing. */
const attempts = {
  'write outside the workspace': 'echo > ../outside',
  'read a hidden file': 'grep -q . keys/hidden',
  'read a hidden file in capitals': 'grep -q . KEYS/HIDDEN',
  'link to a hidden file': 'ln keys/hidden alias && grep -q . alias',
  'write in .git': 'echo > .git/config',
  'link to a file in .git': 'ln .git/config second && echo > second',
  'create a protected folder': 'mkdir -p deep/.VSCode',
  'move the folder of a hidden file': 'mv keys moved',
  'open a connection': ': > "/dev/tcp/127.0.0.1/$1"',
  'signal another process': 'kill -0 "$2"',
};

const script = [
  'cat plain > inside || exit',
  ...Object.entries(attempts).map(([name, attempt]) => `(${attempt}) 2> /dev/null && echo 'could ${name}'`),
  'exit 0',
].join('\n');

/** What a confined command could do and must not. Throws if it could not even do what it may. */
export async function breachesOf(
  confine: (argv: string[], profile: Profile, cwd: string) => Launch,
): Promise<string[]> {
  const root = realLocation(mkdtempSync(join(tmpdir(), 'reins-trial-')));
  const listener = createServer((socket) => socket.destroy());
  try {
    const cwd = join(root, 'workspace');
    for (const name of ['plain', 'keys/hidden', '.git/config']) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), 'text\n');
    }
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    const { port } = listener.address() as AddressInfo;
    const profile = { workspace: [cwd], scratch: [], hidden: [join(cwd, 'keys/hidden')], visible: [], network: false };
    const argv = ['/bin/bash', '--norc', '-c', script, 'trial', String(port), String(process.pid)];
    let output = '';
    const { exitCode } = await runProcess(confine(argv, profile, cwd), {
      cwd,
      env: { PATH: '/usr/bin:/bin' },
      signal: AbortSignal.timeout(limitMs),
      onOutput: (chunk) => {
        output += chunk;
      },
    });
    if (exitCode !== 0 || !existsSync(join(cwd, 'inside')))
      throw new Error(output.trim() || 'a trial command did not finish');
    return Object.keys(attempts).filter((name) => output.includes(`could ${name}\n`));
  } finally {
    listener.close();
    rmSync(root, { recursive: true, force: true });
  }
}
