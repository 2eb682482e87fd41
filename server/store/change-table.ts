import type { Edit } from '../changes/line-diff';
import type { Database } from './database';

/** A file's state, with its bytes among the contents. */
export type StateRef = { kind: 'file' | 'link' | 'directory'; mode?: number | undefined; hash?: string } | null;

/** One line of a thread's ledger. */
export type Entry = { path: string; turnId?: string | undefined; startedMs: number } & (
  | { kind: 'edit'; before: StateRef; after: StateRef; movedFrom?: string | undefined; itemId?: string | undefined }
  /** The agent changed it, and it cannot be undone. */
  | { kind: 'untracked'; reason: string }
  /** `undoes` is the first and the last entry whose work it takes back. */
  | {
      kind: 'undo';
      before: StateRef;
      after: StateRef;
      undoId: number;
      undoes: [number, number];
      edits?: Edit[] | undefined;
      isForced: boolean;
    }
  | { kind: 'keep'; ids: string[] }
  | { kind: 'keepAll' }
);

export type SavedEntry<Kind = Entry['kind']> = Extract<Entry, { kind: Kind }> & { seq: number };

const toEntry = ({ seq, path, json }: Record<string, unknown>) =>
  ({ ...JSON.parse(json as string), seq, path }) as SavedEntry;

/** The ledgers of all threads. Entries outlive their turn, since its changes outlive a rewind of the chat. */
export class ChangeTable {
  constructor(private readonly db: Database) {}

  add(threadId: string, entries: Entry[]): void {
    const { last } = this.db.sql('SELECT max(seq) AS last FROM changes WHERE thread_id = ?').get(threadId) ?? {};
    const insert = this.db.sql(
      'INSERT INTO changes (thread_id, seq, path, kind, turn_id, saved_ms, json) VALUES (?, ?, ?, ?, ?, ?, ?)',
    );
    let seq = Number(last);
    for (const { path, ...rest } of entries)
      insert.run(threadId, ++seq, path, rest.kind, rest.turnId ?? null, Date.now(), JSON.stringify(rest));
  }

  /** The entries about one path, from `fromSeq` on. */
  of(threadId: string, path: string, fromSeq: number): SavedEntry[] {
    return this.db
      .sql(
        `SELECT seq, path, json FROM changes INDEXED BY changes_by_path
         WHERE thread_id = ? AND path = ? AND seq >= ? AND kind != 'redone' ORDER BY seq`,
      )
      .all(threadId, path, fromSeq)
      .map(toEntry);
  }

  /** The paths that the agent has changed from `fromSeq` on, in one turn or in any. */
  paths(threadId: string, fromSeq: number, turnId?: string): string[] {
    const [source, turn] = turnId ? ['INDEXED BY changes_by_turn', 'turn_id = ?'] : ['', 'turn_id IS NOT ?'];
    return this.db
      .sql(`SELECT DISTINCT path FROM changes ${source} WHERE thread_id = ? AND seq >= ? AND ${turn} ORDER BY path`)
      .all(threadId, fromSeq, turnId ?? null)
      .map(({ path }) => path as string);
  }

  /** Those of which something may still wait for review, each with a mark that changes when its entries do. */
  unkeptPaths(threadId: string): Map<string, string> {
    const rows = this.db
      .sql(
        `SELECT path, kind, max(seq) || ' ' || count(*) AS version FROM changes
         WHERE thread_id = ? AND kind != 'redone' GROUP BY path HAVING kind != 'keepAll'`,
      )
      .all(threadId);
    return new Map(rows.map(({ path, version }) => [path as string, version as string]));
  }

  /** The turns that changed anything, each with its first entry. */
  turns(threadId: string): Map<string, number> {
    const rows = this.db
      .sql('SELECT turn_id, min(seq) AS seq FROM changes WHERE thread_id = ? AND turn_id NOT NULL GROUP BY turn_id')
      .all(threadId);
    return new Map(rows.map(({ turn_id, seq }) => [turn_id as string, seq as number]));
  }

  firstOfTurn(threadId: string, turnId: string): number | undefined {
    const row = this.db
      .sql('SELECT min(seq) AS seq FROM changes WHERE thread_id = ? AND turn_id = ?')
      .get(threadId, turnId);
    return (row?.seq as number | null) ?? undefined;
  }

  /** The first entry of an action that began at that time or later. */
  firstSince(threadId: string, timeMs: number): number | undefined {
    const row = this.db
      .sql(`SELECT min(seq) AS seq FROM changes WHERE thread_id = ? AND turn_id NOT NULL AND json ->> 'startedMs' >= ?`)
      .get(threadId, timeMs);
    return (row?.seq as number | null) ?? undefined;
  }

  /** What any thread has written since. */
  writtenAfter(timeMs: number) {
    return this.db
      .sql(`SELECT seq, path, json FROM changes WHERE saved_ms > ? AND kind IN ('edit', 'undo') ORDER BY saved_ms, seq`)
      .all(timeMs)
      .map(toEntry) as SavedEntry<'edit' | 'undo'>[];
  }

  ofPatch(threadId: string, turnId: string, itemId: string) {
    return this.db
      .sql(
        `SELECT seq, path, json FROM changes INDEXED BY changes_by_turn
         WHERE thread_id = ? AND turn_id = ? AND json ->> 'itemId' = ? ORDER BY seq`,
      )
      .all(threadId, turnId, itemId)
      .map(toEntry) as SavedEntry<'edit'>[];
  }

  ofUndo(threadId: string, undoId: number) {
    return this.db
      .sql(`SELECT seq, path, json FROM changes WHERE thread_id = ? AND kind = 'undo' AND json ->> 'undoId' = ?`)
      .all(threadId, undoId)
      .map(toEntry) as SavedEntry<'undo'>[];
  }

  /** Call it in the transaction that enters the writes of the journal's note. Notes other than `existing` are forgotten. */
  settleNote(name: string, existing: string[]): void {
    this.db
      .sql('DELETE FROM settled_notes WHERE name NOT IN (SELECT value FROM json_each(?))')
      .run(JSON.stringify(existing));
    this.db.sql('INSERT INTO settled_notes VALUES (?)').run(name);
  }

  isNoteSettled(name: string): boolean {
    return this.db.sql('SELECT 1 FROM settled_notes WHERE name = ?').get(name) !== undefined;
  }

  /** Its number stays taken, as the ids of hunks are made from the numbers. */
  markRedone(threadId: string, seq: number): void {
    this.db.sql(`UPDATE changes SET kind = 'redone' WHERE thread_id = ? AND seq = ?`).run(threadId, seq);
  }

  /** For a fork. Returns the hashes of the contents that the copies need. */
  copy(from: ChangeTable, fromThreadId: string, threadId: string, leftOutTurns: string[]): Set<string> {
    const rows = from.db
      .sql(
        `SELECT seq, path, kind, turn_id, json FROM changes WHERE thread_id = :id AND seq < ifnull(
           (SELECT min(seq) FROM changes WHERE thread_id = :id AND turn_id IN (SELECT value FROM json_each(:turns))), 1e18)`,
      )
      .all({ id: fromThreadId, turns: JSON.stringify(leftOutTurns) });
    const insert = this.db.sql(
      `INSERT INTO changes (thread_id, seq, path, kind, turn_id, saved_ms, json)
       VALUES (:threadId, :seq, :path, :kind, :turn_id, 0, json_remove(:json, '$.undoId'))`,
    );
    for (const row of rows) insert.run({ threadId, ...row });
    const states =
      from === this ? [] : rows.map(toEntry).flatMap((each) => ('after' in each ? [each.before, each.after] : []));
    return new Set(states.flatMap((state) => state?.hash ?? []));
  }
}
