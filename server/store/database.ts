import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import type { DatabaseSync, StatementSync } from 'node:sqlite';
import { messageOf } from '../protocol/errors';
import { migrations } from './migrations';

export const inMemory = ':memory:';

const busyTimeoutMs = 10_000;

export function connect(path: string): DatabaseSync {
  return new (process.getBuiltinModule('node:sqlite').DatabaseSync)(path);
}

export const asBuffer = (blob: Uint8Array) => Buffer.from(blob.buffer, blob.byteOffset, blob.length);

const SQLITE_BUSY = 5;
export const isBusy = (error: unknown) => (((error as { errcode?: number }).errcode ?? 0) & 0xff) === SQLITE_BUSY;

/** A migrated SQLite database that several processes may share. */
export class Database {
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  constructor(private readonly path: string) {
    try {
      if (path !== inMemory) {
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        // SQLite would make the file readable by everyone. Its side files copy this mode.
        closeSync(openSync(path, 'a', 0o600));
      }
      this.#db = connect(path);
      // What the user deletes is overwritten, not just unlinked.
      this.#db.exec(`PRAGMA busy_timeout = ${busyTimeoutMs}; PRAGMA secure_delete = ON`);
      const version = this.#version();
      this.#switchToWriteAheadLog();
      if (version < migrations.length) this.#migrate();
    } catch (error) {
      throw new Error(`Could not open the thread store ${path}: ${messageOf(error)}`);
    }
  }

  sql(text: string): StatementSync {
    let statement = this.#statements.get(text);
    if (!statement) {
      statement = this.#db.prepare(text);
      this.#statements.set(text, statement);
    }
    return statement;
  }

  exec(statements: string): void {
    this.#db.exec(statements);
  }

  /** Lets SQL call a function of ours. */
  define(name: string, compute: (text: string) => string): void {
    this.#db.function(name, { deterministic: true }, (text) => compute(String(text)));
  }

  /** All of `work` is saved, or none of it. A nested call joins the outer transaction. */
  transaction<T>(work: () => T, mode: 'IMMEDIATE' | 'DEFERRED' = 'IMMEDIATE'): T {
    if (this.#db.isTransaction) return work();
    try {
      this.sql(`BEGIN ${mode}`).run();
      const result = work();
      this.sql('COMMIT').run();
      return result;
    } catch (error) {
      if (this.#db.isTransaction) this.sql('ROLLBACK').run();
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SQLITE_ERROR') throw error;
      throw new Error(`Could not ${mode === 'DEFERRED' ? 'read' : 'save to'} ${this.path}: ${messageOf(error)}`);
    }
  }

  #version(): number {
    const { user_version: version } = this.sql('PRAGMA user_version').get() as { user_version: number };
    if (version > migrations.length) throw new Error('it was written by a newer Reins. Update Reins to open it.');
    return version;
  }

  /** A commit then outlives any crash of the process, without a wait for the disk. */
  #switchToWriteAheadLog(): void {
    for (const deadline = Date.now() + busyTimeoutMs; ; ) {
      try {
        this.#db.exec('PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL');
        return;
      } catch (error) {
        // When two processes make the switch at once, SQLite fails one without waiting.
        if (!isBusy(error) || Date.now() > deadline) throw error;
      }
    }
  }

  #migrate(): void {
    this.transaction(() => {
      // Another process may have got here first.
      for (const migration of migrations.slice(this.#version())) this.#db.exec(migration);
      this.#db.exec(`PRAGMA user_version = ${migrations.length}`);
    });
  }
}
