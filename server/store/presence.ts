import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { tryLock } from './locks';
import { connect, isBusy } from './sqlite';

/** The process that runs a turn. */
export interface Holder {
  id: string;
  pid: number;
  client: string;
}

/** A file younger than this may belong to a process that has yet to lock it. */
const settlingMs = 60_000;

/**
 * Tells which server processes are alive. Each holds a lock on a file of its own, which the system lifts however the
 * process ends. Unlike a process id, that is never reused, and holds across containers.
 */
export class Presence {
  readonly #id = `${process.pid}-${Math.random().toString(36).slice(2)}`;
  readonly #directory: string;
  #lock?: DatabaseSync;

  constructor(home: string) {
    this.#directory = join(home, 'locks');
  }

  holder(client: string): Holder {
    if (!this.#lock) {
      mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
      this.#sweep();
      this.#lock = tryLock(join(this.#directory, this.#id));
    }
    return { id: this.#id, pid: process.pid, client };
  }

  isLive(id: string): boolean {
    return id === this.#id || this.isAnotherLiveProcess({ id });
  }

  isAnotherLiveProcess({ id }: Pick<Holder, 'id'>): boolean {
    if (id === this.#id || !existsSync(join(this.#directory, id))) return false;
    const probe = connect(join(this.#directory, id));
    try {
      // A read, so that two probes never take each other for the holder.
      probe.exec('PRAGMA schema_version');
      return false;
    } catch (error) {
      if (isBusy(error)) return true;
      throw error;
    } finally {
      probe.close();
    }
  }

  leave(): void {
    this.#lock?.close();
    rmSync(join(this.#directory, this.#id), { force: true });
  }

  #sweep(): void {
    for (const id of readdirSync(this.#directory).filter((name) => /^\d+-/.test(name))) {
      const path = join(this.#directory, id);
      const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
      if (age > settlingMs && !this.isAnotherLiveProcess({ id })) rmSync(path, { force: true });
    }
  }
}
