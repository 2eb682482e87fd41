import { hashOf } from '../changes/file-state';
import { limits } from '../protocol/limits';
import type { Database } from './database';
import { asBuffer } from './sqlite';

const dayMs = 24 * 60 * 60_000;

/** The bytes of the files in the ledger, each stored once under its hash. */
export class ContentTable {
  /** Starts full, so that each process prunes at its first write. */
  #bytesSincePruning = Number.POSITIVE_INFINITY;

  constructor(private readonly db: Database) {}

  put(hash: string, bytes: Uint8Array): void {
    if (this.db.sql('UPDATE contents SET used_ms = ? WHERE hash = ?').run(Date.now(), hash).changes > 0) return;
    if (this.#bytesSincePruning + bytes.length > limits.ledgerBytes / 16) this.#prune(bytes.length);
    const { lastInsertRowid } = this.db
      .sql('INSERT INTO contents (hash, size, used_ms) VALUES (?, ?, ?)')
      .run(hash, bytes.length, Date.now());
    // An empty array would be bound as NULL.
    this.db.sql(`INSERT INTO content_bytes VALUES (?, ifnull(?, x''))`).run(lastInsertRowid, bytes);
    this.#bytesSincePruning += bytes.length;
  }

  get(hash: string): Buffer | undefined {
    const row = this.db.sql('SELECT bytes FROM contents JOIN content_bytes USING (key) WHERE hash = ?').get(hash);
    const bytes = row && asBuffer(row.bytes as Uint8Array);
    // SQLite does not notice garbled bytes, and an undo would write them to the user's file.
    return bytes && hashOf(bytes) === hash ? bytes : undefined;
  }

  dropUnused(): void {
    this.db
      .sql(
        `DELETE FROM contents WHERE hash NOT IN (
           SELECT ifnull(json ->> '$.before.hash', '') FROM changes UNION SELECT ifnull(json ->> '$.after.hash', '') FROM changes)`,
      )
      .run();
  }

  /** What is too old goes, and then the least recently used until the rest fits. */
  #prune(roomBytes: number): void {
    this.#bytesSincePruning = 0;
    this.db.sql('DELETE FROM contents WHERE used_ms < ?').run(Date.now() - limits.ledgerDays * dayMs);
    const total = this.db.sql('SELECT total(size) AS total FROM contents').get()?.total as number;
    if (total + roomBytes <= limits.ledgerBytes) return;
    this.db
      .sql(
        `DELETE FROM contents WHERE key IN (
           SELECT key FROM (SELECT key, sum(size) OVER (ORDER BY used_ms DESC, key DESC) AS total FROM contents) WHERE total > ?)`,
      )
      .run(limits.ledgerBytes - roomBytes);
  }
}
