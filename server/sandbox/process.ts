import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import { openOutputPipe } from './output-pipe';
import { onlyFromPath, windowsEnvironment } from './windows';

export interface Launch {
  argv: string[];
  /** Bytes for descriptor 4. Descriptor 3 stays open for as long as this process lives. */
  control?: Buffer;
}

export interface ProcessOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  /** Standard output and error together. The chunk is only valid during the call. */
  onOutput(chunk: Buffer): void;
  /** Takes standard error apart from the output. */
  onError?(chunk: Buffer): void;
  /** Is given standard input, which is otherwise empty. */
  onInput?(input: Writable): void;
  /** A check of our own, which need not wait for a real pipe to be made. */
  isOwn?: boolean;
}

/** How long to wait for output from a process that has left its group and so outlived the command. */
const stragglerMs = 250;
const windows = process.platform === 'win32';

// Node's own search heeds this process's variables, not the child's.
if (windows) Object.assign(process.env, onlyFromPath);

/** Runs a process. It and all that it started have ended when this returns. Null means that it was stopped. */
export async function runProcess(launch: Launch, options: ProcessOptions): Promise<{ exitCode: number | null }> {
  const { signal } = options;
  if (signal.aborted) return { exitCode: null };
  const { child, readers } = start(launch, windows ? { ...options, env: windowsEnvironment(options.env) } : options);
  const drained = Promise.all(
    readers.map((reader) => new Promise((resolve) => reader.on('error', resolve).on('close', resolve))),
  );
  const [lifeline, control] = (child.stdio?.slice(3) ?? []) as Writable[];
  lifeline?.on('error', () => {});
  control?.on('error', () => {}).end(launch.control);

  const kill = () => killTree(child);
  signal.addEventListener('abort', kill);
  try {
    const [code, killedBy] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    return { exitCode: code ?? (signal.aborted ? null : 128 + constants.signals[killedBy]) };
  } finally {
    signal.removeEventListener('abort', kill);
    if (!windows) kill();
    lifeline?.destroy();
    control?.destroy();
    // The immediate lets the event loop read what is already in the pipe, even if it was busy past the deadline.
    const giveUp = setTimeout(() => setImmediate(() => readers.map((reader) => reader.destroy())), stragglerMs);
    await drained;
    clearTimeout(giveUp);
  }
}

function start(
  { argv: [program, ...args], control }: Launch,
  { cwd, env, onOutput, onError, onInput, isOwn }: ProcessOptions,
) {
  const pipe = isOwn ? undefined : openOutputPipe();
  const output = pipe?.writeEnd ?? 'pipe';
  let child: ChildProcess;
  let reader: Readable | undefined;
  try {
    child = spawn(program as string, args, {
      cwd,
      env,
      stdio: [onInput ? 'pipe' : 'ignore', output, onError ? 'pipe' : output, 'pipe', control ? 'pipe' : 'ignore'],
      // A process group of its own, to end it as a whole, and no terminal on which to prompt.
      detached: !windows,
      windowsHide: true,
    });
  } finally {
    reader = pipe?.read(onOutput);
  }
  if (child.stdin) onInput?.(child.stdin.on('error', () => {}));
  const streams = [reader, child.stdout?.on('data', onOutput), child.stderr?.on('data', onError ?? onOutput)];
  return { child, readers: streams.filter((stream) => stream != null) };
}

export function killTree({ pid, exitCode, signalCode }: ChildProcess): void {
  if (!pid) return;
  if (windows) {
    // Its number may be another process's by now.
    if (exitCode !== null || signalCode) return;
    spawn(`${process.env.SystemRoot}\\System32\\taskkill.exe`, ['/pid', String(pid), '/t', '/f'], {
      stdio: 'ignore',
      windowsHide: true,
    }).on('error', () => {});
    return;
  }
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // The group has ended by itself.
  }
}
