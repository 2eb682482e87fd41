import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

const answerLimitMs = 120_000;

/** The command line of an engine or a cluster. */
export class Program {
  constructor(
    readonly name: string,
    private readonly leading: string[] = [],
  ) {}

  /** In a session of its own, so that Ctrl+C reaches only the backend, which then stops its tasks in good order. */
  start(args: string[], timeout?: number): ChildProcessWithoutNullStreams {
    const child = spawn(this.name, [...this.leading, ...args], { detached: true, windowsHide: true, timeout });
    child.stdin.on('error', () => {});
    return child;
  }

  /** Returns its output, or fails with its own words. */
  async run(args: string[], input = ''): Promise<string> {
    const child = this.start(args, answerLimitMs);
    child.stdin.end(input);
    const ended = once(child, 'close').catch((error) => {
      throw error.code === 'ENOENT' ? new Error(`${this.name} is not installed, or not on the PATH.`) : error;
    });
    const [[code], output, complaint] = await Promise.all([ended, text(child.stdout), text(child.stderr)]);
    if (code === 0) return output.trim();
    const cause = child.killed ? `no answer in ${answerLimitMs / 1000} s` : complaint.trim().slice(-2000);
    throw new Error(`${this.name} ${args[0]}: ${cause || `exit code ${code}`}`);
  }
}
