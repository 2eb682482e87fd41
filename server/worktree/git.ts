import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { promisify } from 'node:util';
import { invalidRequest, messageOf } from '../protocol/errors';
import { findTrustedProgram } from '../sandbox/paths';

/** Git runs outside the sandbox here, so nothing that a repository names may run with it. */
const inert = [`core.hooksPath=${devNull}`, 'core.fsmonitor=false', 'protocol.allow=never', 'submodule.recurse=false'];

/** Only for commands that neither check out nor hash a file, since those would run the repository's filters. */
export async function git(cwd: string, ...args: string[]): Promise<string> {
  const program = findTrustedProgram(process.platform === 'win32' ? 'git.exe' : 'git', [cwd]);
  if (!program) throw invalidRequest('A worktree needs git, which is not on the PATH.');
  // Such as GIT_INDEX_FILE, which would turn a command on the user's own index.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_)/.test(name)));
  const options = { cwd, env: { ...env, GIT_ALLOW_PROTOCOL: '' }, maxBuffer: 256 * 1024 * 1024, windowsHide: true };
  try {
    return (await promisify(execFile)(program, [...inert.flatMap((each) => ['-c', each]), ...args], options)).stdout;
  } catch (error) {
    const { stderr, code } = error as { stderr?: string; code?: unknown };
    throw Object.assign(invalidRequest(`Git failed in ${cwd}: ${stderr?.trim() || messageOf(error)}`), {
      exitCode: code,
    });
  }
}
