import type { DatabaseSync } from 'node:sqlite';

export function connect(path: string): DatabaseSync {
  return new (process.getBuiltinModule('node:sqlite').DatabaseSync)(path);
}

export const asBuffer = (blob: Uint8Array) => Buffer.from(blob.buffer, blob.byteOffset, blob.length);

/** Damage that SQLite itself does not notice. */
export class Damage extends Error {}

const [SQLITE_BUSY, SQLITE_CORRUPT, SQLITE_NOTADB] = [5, 11, 26];
const codeOf = (error: unknown) => ((error as { errcode?: number }).errcode ?? 0) & 0xff;

export const isBusy = (error: unknown) => codeOf(error) === SQLITE_BUSY;

export const isDamage = (error: unknown) =>
  error instanceof Damage ||
  [SQLITE_CORRUPT, SQLITE_NOTADB].includes(codeOf(error)) ||
  // One wrong byte in the header, which has no code of its own.
  (error as Error).message === 'unsupported file format';
