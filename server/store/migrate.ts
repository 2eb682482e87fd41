import type { DatabaseSync } from 'node:sqlite';
import { migrations } from './migrations';

export class NewerStore extends Error {
  constructor(version: number) {
    super(
      `it was written by a newer Reins (format ${version}, and this one reads up to ${migrations.length}). Update Reins, or restart it if you have. The store is left as it is.`,
    );
  }
}

/** Throws if it is beyond ours. */
export function versionOf(db: DatabaseSync): number {
  const version = db.prepare('PRAGMA user_version').get()?.user_version as number;
  if (version > migrations.length) throw new NewerStore(version);
  return version;
}

/** All the way, or not at all. The caller keeps other processes from doing the same. */
export function migrate(db: DatabaseSync): void {
  const pending = migrations.slice(versionOf(db));
  if (pending.length === 0) return;
  try {
    db.exec(`BEGIN IMMEDIATE; ${pending.join('')} PRAGMA user_version = ${migrations.length}; COMMIT`);
  } finally {
    if (db.isTransaction) db.exec('ROLLBACK');
  }
}
