import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { devNull } from 'node:os';
import { text } from 'node:stream/consumers';

interface Options {
  cwd?: string;
  input?: string;
  signal?: AbortSignal | undefined;
}

/** With the user's own credentials, and with nobody there to type a password. */
export async function git(args: string[], { cwd, input, signal }: Options = {}): Promise<string> {
  // Such as GIT_DIR, which would turn a command on another repository.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?:DIR|WORK_TREE|INDEX_FILE)$/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    GIT_TERMINAL_PROMPT: '0',
    GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh',
    GIT_LFS_SKIP_SMUDGE: '1',
  };
  // In a session of its own, where ssh finds no terminal to ask on.
  const child = spawn('git', ['-c', `core.hooksPath=${devNull}`, ...args], { cwd, env, signal, detached: true });
  child.stdin.on('error', () => {}).end(input);
  const [output, complaint, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (code !== 0) throw new Error(complaint.trim().slice(-2000) || `git ${args[0]} ended with exit code ${code}.`);
  return output.trim();
}
