// Copies what can still be read of a damaged store into a new one.
import { closeSync, copyFileSync, existsSync, openSync, readFileSync, readSync, rmSync, writeSync } from 'node:fs';
import type { DatabaseSync, SQLInputValue } from 'node:sqlite';
import { connect } from './sqlite';

type Row = Record<string, SQLInputValue>;

/** The first two are made again from the rest. */
const leftOut = ['turn_texts', 'dropped_texts', 'repairs', 'sqlite_sequence'];
const jsonColumns = ['json', 'settings', 'usage', 'worktree', 'error', 'holder'];
const headerBytes = 100;
const SQLITE_CONSTRAINT = 19;
const SQLITE_MISMATCH = 20;

/** `target` is an empty store, at `targetPath`. The damaged files are only read. */
export function salvage(damagedPath: string, target: DatabaseSync, targetPath: string): void {
  const scratch = `${damagedPath}.scratch`;
  const clear = () => {
    for (const suffix of ['', '-wal', '-shm']) rmSync(scratch + suffix, { force: true });
  };
  clear();
  try {
    for (const suffix of ['', '-wal'])
      if (existsSync(damagedPath + suffix)) copyFileSync(damagedPath + suffix, scratch + suffix);
    mendHeader(scratch, targetPath);
    const source = connect(scratch);
    try {
      // SQLite then reads on in a file that is too short, or whose schema is damaged in part.
      source.exec('PRAGMA writable_schema = ON');
      copyTables(source, target);
    } finally {
      source.close();
    }
  } finally {
    clear();
  }
}

/** Puts back what any store has: the header, less its count of pages, and if need be the way to the tables. */
function mendHeader(path: string, soundPath: string): void {
  const sound = readFileSync(soundPath).fill(0, 28, 32);
  const file = openSync(path, 'r+');
  try {
    const pageType = Buffer.alloc(1);
    const isEmpty = readSync(file, pageType, 0, 1, headerBytes) === 0;
    // Under an empty file goes all of a new store, for the log to be laid over.
    const length = isEmpty ? sound.length : pageType[0] === sound[headerBytes] ? headerBytes : sound.readUInt16BE(16);
    writeSync(file, sound, 0, length, 0);
  } finally {
    closeSync(file);
  }
}

function copyTables(source: DatabaseSync, target: DatabaseSync): void {
  target.exec('BEGIN');
  // In the order of their making, which has each after those that it refers to.
  for (const table of target.prepare(`SELECT name, sql FROM sqlite_schema WHERE type = 'table' ORDER BY rowid`).all()) {
    const name = table.name as string;
    if (leftOut.includes(name)) continue;
    const known = columnsOf(source, name);
    const columns = columnsOf(target, name).filter((column) => known.includes(column));
    if (columns.length === 0) continue;
    const insert = target.prepare(`INSERT INTO ${name} (${columns}) VALUES (${columns.map(() => '?')})`);
    // An action's holder is a plain id.
    const json = name === 'actions' ? [] : columns.filter((column) => jsonColumns.includes(column));
    const hasRowid = !(table.sql as string).includes('WITHOUT ROWID');
    for (const row of hasRowid ? aroundDamage(source, name) : fromBothEnds(source, name, columns)) {
      if (!json.every((column) => isJson(row[column]))) continue;
      try {
        // An empty array would be bound as NULL.
        insert.run(...columns.map((column) => withBytes(row[column] ?? null)));
      } catch (error) {
        // The row is garbled, was met before, or belongs to one that is lost. A full disk is another matter.
        if (![SQLITE_CONSTRAINT, SQLITE_MISMATCH].includes((error as { errcode: number }).errcode & 0xff)) throw error;
      }
    }
  }
  target.exec(`
    DELETE FROM contents WHERE key NOT IN (SELECT key FROM content_bytes);
    UPDATE threads SET revision = revision + 1;
    COMMIT`);
}

const withBytes = (value: SQLInputValue) =>
  value instanceof Uint8Array && value.length === 0 ? new Uint8Array(new ArrayBuffer(1), 0, 0) : value;

function isJson(text: unknown): boolean {
  try {
    return typeof JSON.parse(text as string) === 'object';
  } catch {
    return false;
  }
}

const columnsOf = (db: DatabaseSync, table: string) =>
  [...untilDamage(db, `PRAGMA table_info(${table})`)].map(({ name }) => name as string);

/** Returns whether it got to the end. */
function* untilDamage(db: DatabaseSync, sql: string): Generator<Row, boolean> {
  try {
    const statement = db.prepare(sql);
    yield* statement.iterate() as Iterable<Row>;
    // Node's iterator does not keep its statement from being collected, but this use of it does.
    return statement.sourceSQL === sql;
  } catch {
    return false;
  }
}

/** At a bad page it leaps ahead, ever further, and from where it lands reads back to the damage and on. */
function* aroundDamage(db: DatabaseSync, table: string): Generator<Row> {
  const select = `SELECT rowid AS place, * FROM ${table} WHERE rowid`;
  let reached = 0;
  for (let leap = 0; leap < Number.MAX_SAFE_INTEGER / 2; leap = 2 * leap + 1) {
    const start = reached + leap;
    if (leap > 0) yield* untilDamage(db, `${select} BETWEEN ${reached + 1} AND ${start} ORDER BY rowid DESC`);
    const rows = untilDamage(db, `${select} > ${start} ORDER BY rowid`);
    let next = rows.next();
    for (; !next.done; next = rows.next()) {
      yield next.value;
      if ((next.value.place as number) > reached) [reached, leap] = [next.value.place as number, 0];
    }
    if (next.value) return;
  }
}

/** Such a table's key is its first one or two columns. */
function* fromBothEnds(db: DatabaseSync, table: string, columns: string[]): Generator<Row> {
  const key = columns.slice(0, 2);
  if (!(yield* untilDamage(db, `SELECT * FROM ${table} ORDER BY ${key}`)))
    yield* untilDamage(db, `SELECT * FROM ${table} ORDER BY ${key.map((column) => `${column} DESC`)}`);
}
