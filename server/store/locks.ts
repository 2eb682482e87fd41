// Locks that the system lifts however a process ends. SQLite is the portable `flock`.
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { reinsHome } from '../config/home';
import { connect, isBusy } from './sqlite';

const patienceMs = 60_000;
const heldTooLong = (path: string) => new Error(`Another Reins process has held ${path} for over a minute.`);

/** Closing what it returns releases the lock. Returns nothing if another holds it. */
export function tryLock(path: string, waitMs = 0): DatabaseSync | undefined {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const lock = connect(path);
  try {
    lock.exec(`PRAGMA busy_timeout = ${waitMs}; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE`);
    return lock;
  } catch (error) {
    lock.close();
    if (isBusy(error)) return undefined;
    throw error;
  }
}

/** Runs `work` while no other holder of the name runs, in this process or any other. */
export async function withLock<T>(name: string, work: () => T | Promise<T>): Promise<T> {
  const path = join(reinsHome(), 'locks', `${name}.lock`);
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await sleep(10 + Math.random() * 20)) {
    const lock = tryLock(path);
    if (!lock) continue;
    try {
      return await work();
    } finally {
      lock.close();
    }
  }
  throw heldTooLong(path);
}

/** The same for work that cannot give way to other events, and so blocks the process while it waits. */
export function whileLocked<T>(path: string, work: () => T): T {
  const lock = tryLock(path, patienceMs);
  if (!lock) throw heldTooLong(path);
  try {
    return work();
  } finally {
    lock.close();
  }
}
