import type { Database } from './database';
import type { TurnRecord } from './records';

/** Rows in the order of their keys, from `start` on. */
export interface Range {
  start?: number | undefined;
  descending?: boolean;
  limit?: number;
}

/** A range as SQL: the comparison with `:start`, the order, and the values of `:start` and `:limit`. */
export const rangeSql = ({ start, descending, limit = -1 }: Range) =>
  descending
    ? { from: '<=', order: 'DESC', bounds: { start: start ?? Number.MAX_SAFE_INTEGER, limit } }
    : { from: '>=', order: 'ASC', bounds: { start: start ?? 0, limit } };

const columns = 'key, id, status, error, started_ms AS startedMs, completed_ms AS completedMs, holder';

const parse = (json: unknown) => (json === null ? null : JSON.parse(json as string));
const stringify = (value: unknown) => (value ? JSON.stringify(value) : null);
const toTurn = (row: Record<string, unknown>) =>
  ({ ...row, error: parse(row.error), holder: parse(row.holder) }) as TurnRecord;

export class TurnTable {
  constructor(private readonly db: Database) {}

  add(threadId: string, turn: Omit<TurnRecord, 'key'>): TurnRecord {
    const { id, status, error, startedMs, completedMs, holder } = turn;
    const { lastInsertRowid } = this.db
      .sql(
        'INSERT INTO turns (thread_id, id, status, error, started_ms, completed_ms, holder) VALUES (?, ?, ?, ?, ?, ?, ?)',
      )
      .run(threadId, id, status, stringify(error), startedMs, completedMs, stringify(holder));
    return { ...turn, key: Number(lastInsertRowid) };
  }

  update({ key, status, error, completedMs, holder }: TurnRecord): void {
    this.db
      .sql('UPDATE turns SET status = ?, error = ?, completed_ms = ?, holder = ? WHERE key = ?')
      .run(status, stringify(error), completedMs, stringify(holder), key);
  }

  get(threadId: string, id: string): TurnRecord | undefined {
    const row = this.db.sql(`SELECT ${columns} FROM turns WHERE thread_id = ? AND id = ?`).get(threadId, id);
    return row && toTurn(row);
  }

  list(threadId: string, range: Range = {}): TurnRecord[] {
    const { from, order, bounds } = rangeSql(range);
    return this.db
      .sql(
        `SELECT ${columns} FROM turns WHERE thread_id = :threadId AND key ${from} :start ORDER BY key ${order} LIMIT :limit`,
      )
      .all({ threadId, ...bounds })
      .map(toTurn);
  }

  last(threadId: string): TurnRecord | undefined {
    return this.list(threadId, { descending: true, limit: 1 })[0];
  }
}
