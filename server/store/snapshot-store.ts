import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, statfsSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { crc32 } from 'node:zlib';
import { limits } from '../protocol/limits';
import { asBuffer, connect, Damage, isBusy, isDamage } from './sqlite';

export interface SnapshotEntry {
  name: string;
  /** Only a `file` and a `link` have their bytes stored, and only a `directory` its entries. */
  kind:
    | 'file'
    | 'link'
    | 'directory'
    | 'ignored'
    | 'ignoredDirectory'
    | 'denied'
    | 'deniedDirectory'
    | 'large'
    | 'unreadable'
    | 'full'
    | 'fullDirectory';
  mode: number;
  inode: number;
  bornMs: number;
  size: number;
  changedMs: number;
  /** 0 if it was read so soon after a change that its times could hide another. */
  isSure: number;
}

const columns = 'name, kind, mode, inode, born_ms AS bornMs, size, changed_ms AS changedMs, is_sure AS isSure';
/** Part of the file's name. A snapshot can always be made again, so a new layout needs no migration. */
const layout = 2;
const pageBytes = 16384;
const sparedBytes = 256 * 1024 * 1024;

const storedBytes = (entry: SnapshotEntry | undefined) =>
  entry?.kind === 'file' || entry?.kind === 'link' ? entry.size : 0;

/** A copy of a workspace's files as they were last seen. It outlasts the process, and belongs to one at a time. */
export class SnapshotStore {
  readonly name: string;
  readonly totals: { entries: number; bytes: number };
  /** False until a look at the whole tree has been saved. */
  isFilled: boolean;
  readonly #sql;

  /** Another process on the same folder gets a copy of its own, as each needs to know what *it* last saw. */
  static open(home: string, root: string): SnapshotStore {
    const directory = join(home, 'snapshots');
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    pruneUnused(directory);
    const stem = `${createHash('sha256').update(root).digest('hex').slice(0, 20)}-${layout}`;
    for (let slot = 0; ; slot++) {
      const store = SnapshotStore.named(home, `${stem}-${slot}.sqlite`);
      if (store) return store;
    }
  }

  /** Nothing if another process has it. One that is damaged starts empty. */
  static named(home: string, name: string, mayRemove = true): SnapshotStore | undefined {
    const path = join(home, 'snapshots', name);
    let db: DatabaseSync | undefined;
    try {
      db = claim(path);
      return new SnapshotStore(path, db);
    } catch (error) {
      db?.close();
      if (isBusy(error)) return undefined;
      if (!mayRemove || !isDamage(error)) throw error;
      removeDatabase(path);
      return SnapshotStore.named(home, name, false);
    }
  }

  private constructor(
    private readonly path: string,
    private readonly db: DatabaseSync,
  ) {
    this.name = basename(path);
    this.#sql = {
      all: db.prepare(`SELECT ${columns} FROM entries WHERE directory = ?`),
      one: db.prepare(`SELECT ${columns} FROM entries WHERE directory = ? AND name = ?`),
      bytes: db.prepare('SELECT bytes, checksum FROM entries WHERE directory = ? AND name = ?'),
      put: db.prepare('INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)'),
      remove: db.prepare('DELETE FROM entries WHERE directory = ? AND name = ?'),
      totals: db.prepare('UPDATE totals SET entries = :entries, bytes = :bytes'),
    };
    this.totals = { ...db.prepare('SELECT entries, bytes FROM totals').get() } as typeof this.totals;
    this.isFilled = db.prepare('PRAGMA user_version').get()?.user_version === 1;
  }

  entries(directory: string): SnapshotEntry[] {
    return this.#sql.all.all(directory) as unknown as SnapshotEntry[];
  }

  entry(directory: string, name: string): SnapshotEntry | undefined {
    return this.#sql.one.get(directory, name) as SnapshotEntry | undefined;
  }

  bytes(directory: string, name: string): Buffer {
    const row = this.#sql.bytes.get(directory, name);
    const bytes = asBuffer((row?.bytes as Uint8Array | null) ?? new Uint8Array());
    // Nothing here waits for the disk, so a power cut can garble it, and an undo would write that to the user's file.
    if (row && crc32(bytes) !== row.checksum) throw new Damage('its snapshot was damaged');
    return bytes;
  }

  replace(directory: string, old: SnapshotEntry | undefined, entry: SnapshotEntry | undefined, bytes?: Buffer): void {
    if (!this.db.isTransaction) this.db.exec('BEGIN');
    if (old) this.#sql.remove.run(directory, old.name);
    if (entry) {
      const { name, kind, mode, inode, bornMs, size, changedMs, isSure } = entry;
      this.#sql.put.run(
        directory,
        name,
        kind,
        mode,
        inode,
        bornMs,
        size,
        changedMs,
        isSure,
        crc32(bytes ?? ''),
        bytes ?? null,
      );
    }
    this.totals.entries += Number(!old) - Number(!entry);
    this.totals.bytes += storedBytes(entry) - storedBytes(old);
  }

  save(): void {
    if (!this.isFilled) this.db.exec('PRAGMA user_version = 1');
    this.isFilled = true;
    if (!this.db.isTransaction) return;
    this.#sql.totals.run(this.totals);
    this.db.exec('COMMIT');
  }

  /** What was not saved is forgotten. */
  close({ discard = false } = {}): void {
    this.db.close();
    if (discard) removeDatabase(this.path);
  }
}

function claim(path: string): DatabaseSync {
  // SQLite would make the file readable by everyone. To close an existing one would lift this process's lock on it.
  if (!statSync(path, { throwIfNoEntry: false })) writeFileSync(path, '', { flag: 'a', mode: 0o600 });
  const db = connect(path);
  try {
    db.exec(`
      PRAGMA page_size = ${pageBytes}; PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = OFF;
      PRAGMA secure_delete = ON; BEGIN EXCLUSIVE;
      CREATE TABLE IF NOT EXISTS entries (directory, name, kind, mode, inode REAL, born_ms REAL, size, changed_ms REAL, is_sure, checksum, bytes);
      CREATE UNIQUE INDEX IF NOT EXISTS entries_by_path ON entries (directory, name);
      CREATE TABLE IF NOT EXISTS totals AS SELECT 0 AS entries, 0 AS bytes;
      COMMIT`);
    // The threads are on the same disk, and matter more.
    const { bavail, bsize } = statfsSync(path);
    const free = bavail * bsize;
    const mostBytes = statSync(path).size + Math.max(free / 2, free - sparedBytes);
    db.exec(`PRAGMA max_page_count = ${Math.min(Math.ceil(mostBytes / pageBytes), 2 ** 30)}`);
    utimesSync(path, new Date(), new Date());
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

function removeDatabase(path: string): void {
  for (const suffix of ['', '-journal']) rmSync(path + suffix, { force: true });
}

function pruneUnused(directory: string): void {
  const oldest = Date.now() - limits.snapshotDays * 24 * 60 * 60_000;
  for (const name of readdirSync(directory).filter((each) => each.endsWith('.sqlite'))) {
    const path = join(directory, name);
    if ((statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? oldest) < oldest) removeDatabase(path);
  }
}
