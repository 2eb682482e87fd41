import type { Database } from './database';

/** A command or an outside tool that is running, and may be changing the files under `root`. */
export interface ActionRecord {
  key: number;
  threadId: string;
  turnId: string;
  /** The process that runs it, and that process's snapshot of `root`. */
  holder: string;
  snapshot: string;
  root: string;
  label: string;
  startedMs: number;
  /** When it was last known to run. */
  seenMs: number;
}

/** Tells other processes what runs, and a later one what was running at a crash. */
export class ActionTable {
  constructor(private readonly db: Database) {}

  add(action: Omit<ActionRecord, 'key' | 'seenMs'>): number {
    const { lastInsertRowid } = this.db
      .sql(
        `INSERT INTO actions (thread_id, turn_id, holder, snapshot, root, label, started_ms, seen_ms)
         VALUES (:threadId, :turnId, :holder, :snapshot, :root, :label, :startedMs, :startedMs)`,
      )
      .run(action);
    return Number(lastInsertRowid);
  }

  all(): ActionRecord[] {
    return this.db
      .sql(
        `SELECT key, thread_id AS threadId, turn_id AS turnId, holder, snapshot, root, label, started_ms AS startedMs,
           seen_ms AS seenMs FROM actions`,
      )
      .all() as unknown as ActionRecord[];
  }

  markSeen(holder: string): void {
    this.db.sql('UPDATE actions SET seen_ms = ? WHERE holder = ?').run(Date.now(), holder);
  }

  remove(key: number): void {
    this.db.sql('DELETE FROM actions WHERE key = ?').run(key);
  }
}
