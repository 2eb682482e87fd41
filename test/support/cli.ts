import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { reins } from './server';
import type { World } from './world';

interface CliOptions {
  /** Null leaves standard input open. */
  input?: string | Buffer | null;
  env?: Record<string, string>;
  cwd?: string;
}

function start(world: World, argv: string[], { input = '', env, cwd = world.cwd }: CliOptions) {
  const child = spawn(argv[0], argv.slice(1), { cwd, env: { ...world.env, ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (chunk) => {
      output[name] += chunk;
    });
  child.stdin.on('error', () => {});
  if (input !== null) child.stdin.end(input);
  return Object.assign(
    once(child, 'close').then(([code]) => ({ code, ...output })),
    { child, output },
  );
}

/** The built executable. Await it for its exit code and output, or watch `output` as it runs. */
export const cli = (world: World, args: string[], options: CliOptions = {}) =>
  start(world, [process.execPath, reins, ...args], options);

/** A line of bash, in which `$REINS` is the executable. */
export const shell = (world: World, line: string, options: CliOptions = {}) =>
  start(world, ['bash', '-o', 'pipefail', '-c', line], { ...options, env: { ...options.env, REINS: reins } });

/** The same on a terminal, whose screen is `stdout`. */
export const onTerminal = (world: World, line: string, env: Record<string, string> = {}) =>
  start(world, ['script', '-qec', line, '/dev/null'], { input: null, env: { ...env, REINS: reins } });
