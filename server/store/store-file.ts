// The store's file: made, opened and replaced by one process at a time, in steps that a crash can cut anywhere.
import { accessSync, constants, existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { counted } from '../client/change-words';
import { messageOf } from '../protocol/errors';
import { type DamageNotice, placeAside } from './damaged';
import { whileLocked } from './locks';
import { migrate, versionOf } from './migrate';
import { salvage } from './salvage';
import { connect, Damage, isBusy, isDamage } from './sqlite';
import { isLogDamaged } from './write-ahead-log';

const busyTimeoutMs = 10_000;
/** Each process that opens the store so soon after a repair tells of it, as the first may have had nobody to tell. */
const newsMs = 10 * 60_000;
const sideFiles = ['-wal', '-shm', '-journal'];

export class StoreFile {
  #inode: bigint | undefined;

  constructor(readonly path: string) {}

  /** Another process has repaired the store, or the user has removed it or put a backup in its place. */
  get isReplaced(): boolean {
    return this.#inodeNow() !== this.#inode;
  }

  /** Closes `old` and opens the store. With `damage`, it is rebuilt first, unless another process has seen to that. */
  open(old?: DatabaseSync, damage?: unknown): { db: DatabaseSync; notice: DamageNotice | undefined } {
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    // SQLite would not say why, or would open it for reading alone.
    for (const path of [dirname(this.path), this.path].filter(existsSync)) accessSync(path, constants.W_OK);
    return whileLocked(`${this.path}.lock`, () => {
      try {
        if (damage && !this.isReplaced) this.#rebuild(old, damage);
      } finally {
        old?.close();
      }
      const db = this.#connect();
      this.#inode = this.#inodeNow();
      const row = db.prepare('SELECT notice FROM repairs WHERE at_ms > ?').get(Date.now() - newsMs);
      return { db, notice: row && JSON.parse(row.notice as string) };
    });
  }

  #inodeNow(): bigint | undefined {
    return statSync(this.path, { bigint: true, throwIfNoEntry: false })?.ino;
  }

  #connect(mayRebuild = true): DatabaseSync {
    const { path } = this;
    if (!existsSync(path)) {
      if (!existsSync(`${path}.ready`)) this.#prepare(() => {});
      for (const suffix of sideFiles) rmSync(path + suffix, { force: true });
      renameSync(`${path}.ready`, path);
    }
    rmSync(`${path}.ready`, { force: true });
    let db: DatabaseSync | undefined;
    try {
      if (statSync(path).size === 0) throw new Damage('the file is empty');
      if (isLogDamaged(path)) throw new Damage('its log of the latest changes is garbled or cut short');
      db = connect(path);
      // What the user deletes is overwritten, not just unlinked.
      db.exec(`PRAGMA busy_timeout = ${busyTimeoutMs}; PRAGMA secure_delete = ON`);
      versionOf(db);
      // A commit then outlives any crash of the process, without a wait for the disk.
      db.exec('PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL');
      migrate(db);
      db.prepare('SELECT * FROM repairs').all();
      return db;
    } catch (error) {
      try {
        if (!mayRebuild || !isDamage(error)) throw error;
        this.#rebuild(db, error);
      } finally {
        // Once the file has moved, closing no longer writes the log into it.
        db?.close();
      }
      return this.#connect(false);
    }
  }

  /** Leaves the new store ready, and the old one aside. */
  #rebuild(old: DatabaseSync | undefined, damage: unknown): void {
    const { path } = this;
    try {
      // No other process may commit from the copy until the move, after which each sees that the file is replaced.
      old?.exec('BEGIN IMMEDIATE');
    } catch (error) {
      if (isBusy(error)) throw error;
    }
    let aside = '';
    try {
      this.#prepare((db, draft) => {
        salvage(path, db, draft);
        aside = placeAside(path);
        noteRepair(db, damage, aside);
      });
    } catch (error) {
      throw new Error(`it is damaged (${messageOf(damage)}), and stays as it is for now: ${messageOf(error)}`);
    }
    for (const suffix of ['', ...sideFiles]) if (existsSync(path + suffix)) renameSync(path + suffix, aside + suffix);
  }

  /** A store gets its name only when it is whole, so an empty file is always damage. */
  #prepare(fill: (db: DatabaseSync, path: string) => void): void {
    const draft = `${this.path}.draft`;
    // SQLite would make the file readable by everyone. Its side files copy this mode.
    writeFileSync(draft, '', { mode: 0o600 });
    const db = connect(draft);
    try {
      try {
        db.exec('PRAGMA journal_mode = MEMORY');
        migrate(db);
        fill(db, draft);
      } finally {
        db.close();
      }
      renameSync(draft, `${this.path}.ready`);
    } finally {
      rmSync(draft, { force: true });
    }
  }
}

function noteRepair(db: DatabaseSync, damage: unknown, path: string): void {
  const saved = db.prepare('SELECT count(*) AS count FROM threads WHERE archived < 2').get()?.count as number;
  const outcome =
    saved > 0
      ? `Reins saved ${counted(saved, 'thread')} from it, of which parts may be missing.`
      : 'No thread could be read from it.';
  const notice: DamageNotice = {
    summary: `The thread store was damaged (${messageOf(damage)}).`,
    details: `${outcome} Your project's files are not affected. The old file is kept as ${path}`,
    path,
  };
  const now = Date.now();
  db.exec('BEGIN');
  db.prepare('INSERT INTO repairs VALUES (?, ?)').run(now, JSON.stringify(notice));
  // A running turn may hold the keys of rows that were lost. This thread, which is on no list, puts new keys beyond them.
  db.exec(`
    INSERT OR IGNORE INTO threads (id, originator, cli_version, created_ms, updated_ms, revision, preview, archived, settings, usage)
      VALUES ('repairs', '', '', 0, 0, 0, '', 2, '{"cwd":""}', '{}');
    INSERT INTO turns (key, thread_id, id, status, started_ms) VALUES (${now}, 'repairs', '', 'completed', 0);
    INSERT INTO items VALUES (${now}, ${now}, '{}');
    COMMIT`);
}
