import { type SpawnOptions as AllOptions, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Link } from '../protocol/peer';
import { jsonlClient } from './jsonl';

const stopLimitMs = 3000;

export interface SpawnOptions extends Pick<AllOptions, 'cwd' | 'env'> {
  /** Is given what the server writes to its standard error. */
  log?: ((text: string) => void) | undefined;
  /** It neither keeps this process alive nor gets its Ctrl+C. It still ends with this process, which closes its input. */
  inBackground?: boolean;
}

/** Starts a server, and speaks to it over its standard input and output. */
export function spawnLink(program: string, args: string[], { log, inBackground, ...options }: SpawnOptions = {}): Link {
  // On Windows, a detached process gets a console window.
  const detached = inBackground && process.platform !== 'win32';
  const child = spawn(program, args, { ...options, windowsHide: true, detached });
  if (inBackground) for (const handle of [child, ...(child.stdio as unknown as Socket[])]) handle.unref();
  let lastWords = '';
  child.on('error', (error) => {
    lastWords = error.message;
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    log?.(text);
    lastWords = (lastWords + text).slice(-1000);
  });
  const closed = new Promise<string>((resolve) =>
    child.on('close', (code, signal) =>
      resolve(`The server ended with ${signal ?? `exit code ${code}`}.\n${lastWords}`.trim()),
    ),
  );
  return {
    peer: jsonlClient(child.stdout, child.stdin),
    closed,
    async close() {
      // Closing its input lets the server save its running turns as interrupted.
      child.stdin.end();
      const timer = setTimeout(() => child.kill('SIGKILL'), stopLimitMs);
      await closed;
      clearTimeout(timer);
    },
  };
}
