// Node gives a child sockets for its output, and Linux cannot open a socket by name, so `echo >/dev/stderr` would fail.
// A real pipe also keeps stdout and stderr in order, and is read into one buffer however much arrives.
import { execFileSync } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { reinsHome } from '../config/home';
import { isExecutable } from './paths';

const O_PATH = 0o10000000;
const pipesPerBatch = 8;

let mkfifo = process.platform === 'linux' ? ['/usr/bin/mkfifo', '/bin/mkfifo'].find(isExecutable) : undefined;
/** Handles of named pipes whose names are gone, so that nothing else can open them and nothing is left behind. */
const unused: number[] = [];
const readBuffer = Buffer.allocUnsafeSlow(65536);

/**
 * The caller hands `writeEnd` to the child, and then calls `read`, which is done while the child starts.
 * `onData` must copy what it keeps.
 */
export function openOutputPipe(): { writeEnd: number; read(onData: (chunk: Buffer) => void): Socket } | undefined {
  preparePipes();
  const handle = unused.pop();
  if (handle === undefined) return undefined;
  const fd = openSync(`/proc/self/fd/${handle}`, constants.O_RDONLY | constants.O_NONBLOCK);
  const writeEnd = openSync(`/proc/self/fd/${handle}`, constants.O_WRONLY);
  const read = (onData: (chunk: Buffer) => void) => {
    closeSync(writeEnd);
    const callback = (length: number) => {
      onData(readBuffer.subarray(0, length));
      return true;
    };
    const reader = new Socket({ fd, writable: false, onread: { buffer: readBuffer, callback } });
    // A pipe that never ended still has a writer somewhere, and cannot serve another command.
    reader.on('close', () => (reader.readableEnded ? unused.push(handle) : closeSync(handle)));
    return reader.resume();
  };
  return { writeEnd, read };
}

export function preparePipes(): void {
  try {
    if (mkfifo && unused.length === 0) makePipes(mkfifo);
  } catch {
    // The home's file system has no named pipes, or no room. Sockets serve nearly as well.
    mkfifo = undefined;
  }
}

function makePipes(program: string): void {
  // In the home, where no sandboxed command can open them before their names are gone.
  const directory = mkdtempSync(join(reinsHome(), 'pipes-'));
  try {
    const paths = Array.from({ length: pipesPerBatch }, (_, index) => join(directory, String(index)));
    execFileSync(program, ['-m', '600', ...paths], { stdio: 'ignore' });
    unused.push(...paths.map((path) => openSync(path, O_PATH | constants.O_NOFOLLOW)));
  } finally {
    rmSync(directory, { recursive: true });
  }
}
