import type { DatabaseSync, StatementSync } from 'node:sqlite';
import { messageOf } from '../protocol/errors';
import type { ReportDamage } from './damaged';
import { migrate, NewerStore } from './migrate';
import { migrations } from './migrations';
import { connect, Damage, isDamage } from './sqlite';
import { StoreFile } from './store-file';

export const inMemory = ':memory:';

type Statement = Pick<StatementSync, 'get' | 'all' | 'run'>;

/** A migrated SQLite database that several processes may share. Whichever meets damage repairs it, and the others follow. */
export class Database {
  /** Grows each time that the file is opened. */
  generation = 0;
  readonly #file: StoreFile | undefined;
  readonly #statements = new Map<string, StatementSync>();
  readonly #functions = new Map<string, (text: string) => string>();
  #db: DatabaseSync | undefined;
  #hasLooked = false;

  constructor(
    private readonly path: string,
    private readonly report: ReportDamage,
  ) {
    this.#file = path === inMemory ? undefined : new StoreFile(path);
    this.#open();
  }

  sql(text: string): Statement {
    const method =
      (name: keyof Statement) =>
      (...values: never[]) =>
        this.#use((db) => this.#prepared(db, text)[name](...values));
    return { get: method('get'), all: method('all'), run: method('run') } as Statement;
  }

  exec(statements: string): void {
    this.#use((db) => db.exec(statements));
  }

  /** Lets SQL call a function of ours. */
  define(name: string, compute: (text: string) => string): void {
    this.#functions.set(name, compute);
    this.#db?.function(name, { deterministic: true }, (text) => compute(String(text)));
  }

  /** SQLite has no checksums, so garbled text shows only here. */
  parse<T>(json: string, reviver?: Parameters<typeof JSON.parse>[1]): T {
    try {
      return JSON.parse(json, reviver);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      const damage = new Damage('a record is garbled');
      throw this.#db?.isTransaction ? damage : this.#repaired(damage);
    }
  }

  /** All of `work` is saved, or none of it. A nested call joins the outer transaction. */
  transaction<T>(work: () => T, mode: 'IMMEDIATE' | 'DEFERRED' = 'IMMEDIATE'): T {
    if (this.#db?.isTransaction) return work();
    try {
      this.#begin(mode);
      const result = work();
      this.sql('COMMIT').run();
      return result;
    } catch (error) {
      if (this.#db?.isTransaction) this.#db.exec('ROLLBACK');
      if (isDamage(error)) throw this.#repaired(error);
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SQLITE_ERROR' && !(error instanceof NewerStore)) throw error;
      throw new Error(`Could not ${mode === 'DEFERRED' ? 'read' : 'save to'} ${this.path}: ${messageOf(error)}`);
    }
  }

  /** The last process to close empties the log, which the next to open would otherwise read and check whole. */
  close(): void {
    this.#db?.close();
    this.#db = undefined;
  }

  #begin(mode: string): void {
    // The file may have been replaced during the wait for the lock, and a commit to the old one would be lost.
    for (this.sql(`BEGIN ${mode}`).run(); this.#file?.isReplaced; this.sql(`BEGIN ${mode}`).run()) {
      this.exec('ROLLBACK');
      this.#open();
    }
    // A newer Reins may have migrated it since we opened it.
    const version = this.sql('PRAGMA user_version').get()?.user_version as number;
    if (version > migrations.length) throw new NewerStore(version);
  }

  /** One statement. Outside a transaction it is safe to try again after a repair. */
  #use<T>(work: (db: DatabaseSync) => T): T {
    if (this.#db?.isTransaction) return work(this.#db);
    const db = !this.#db || this.#hasMoved() ? this.#open() : this.#db;
    try {
      return work(db);
    } catch (error) {
      if (!isDamage(error)) throw error;
      return work(this.#open(error));
    }
  }

  /** One look serves a run of statements, as it would cost more than most of them. A transaction looks for itself. */
  #hasMoved(): boolean {
    if (this.#hasLooked) return false;
    this.#hasLooked = true;
    queueMicrotask(() => {
      this.#hasLooked = false;
    });
    return this.#file?.isReplaced ?? false;
  }

  #prepared(db: DatabaseSync, text: string): StatementSync {
    const statement = this.#statements.get(text) ?? db.prepare(text);
    this.#statements.set(text, statement);
    return statement;
  }

  /** Returns the error for the work that met the damage. */
  #repaired(damage: unknown): Error {
    this.#open(damage);
    return new Error('The thread store was damaged, and has been repaired. Try again.');
  }

  #open(damage?: unknown): DatabaseSync {
    const old = this.#db;
    this.#db = undefined;
    this.#statements.clear();
    this.generation++;
    try {
      const { db, notice } = this.#file?.open(old, damage) ?? { db: connect(inMemory) };
      if (!this.#file) migrate(db);
      this.#db = db;
      for (const [name, compute] of this.#functions) this.define(name, compute);
      if (notice) this.report(notice);
      return db;
    } catch (error) {
      if (old?.isOpen) old.close();
      throw new Error(`Could not open the thread store ${this.path}: ${messageOf(error)}`);
    }
  }
}
