import type { HistoryItem } from '../model/history';
import type { Item } from '../protocol/items';
import { ActionTable } from './action-table';
import { Blobs } from './blobs';
import { BroughtTable } from './brought-table';
import { ChangeTable } from './change-table';
import { ContentTable } from './content-table';
import type { ReportDamage } from './damaged';
import { Database } from './database';
import { FindingTable } from './finding-table';
import type { TurnRecord } from './records';
import { ThreadSearch } from './thread-search';
import { ThreadTable } from './thread-table';
import { UndoTable } from './undo-table';

/** Rows in the order of their keys, from `start` on. */
export interface Range {
  start?: number | undefined;
  descending?: boolean;
  limit?: number;
}

export interface StoredItem {
  key: number;
  turnKey: number;
  turnId: string;
  item: Item;
}

type Row = Record<string, unknown>;
type EntryTable = 'items' | 'history' | 'queued_input';

/** Writing a larger store anew would hold up every window for too long. */
const mostRewrittenBytes = 64 * 1024 * 1024;

const turnColumns = 'key, id, status, error, started_ms AS startedMs, completed_ms AS completedMs, holder';

const parse = (json: unknown) => (json === null ? null : JSON.parse(json as string));
const stringify = (value: unknown) => (value ? JSON.stringify(value) : null);
const toTurn = (row: Row) => ({ ...row, error: parse(row.error), holder: parse(row.holder) }) as TurnRecord;

const bounds = ({ start, descending, limit = -1 }: Range) => ({
  start: start ?? (descending ? Number.MAX_SAFE_INTEGER : 0),
  limit,
});

/** Threads, their turns, and each turn's items and model history. Write inside `transaction`. */
export class Store {
  readonly threads: ThreadTable;
  readonly changes: ChangeTable;
  readonly contents: ContentTable;
  readonly undos: UndoTable;
  readonly actions: ActionTable;
  readonly brought: BroughtTable;
  readonly search: ThreadSearch;
  readonly findings: FindingTable;
  readonly #db: Database;
  readonly #blobs: Blobs;

  constructor(path: string, report: ReportDamage) {
    this.#db = new Database(path, report);
    this.#blobs = new Blobs(this.#db);
    this.threads = new ThreadTable(this.#db);
    this.changes = new ChangeTable(this.#db);
    this.contents = new ContentTable(this.#db);
    this.undos = new UndoTable(this.#db);
    this.actions = new ActionTable(this.#db);
    this.brought = new BroughtTable(this.#db);
    this.search = new ThreadSearch(this.#db);
    this.findings = new FindingTable(this.#db);
  }

  close(): void {
    this.#db.close();
  }

  transaction<T>(work: () => T): T {
    return this.#db.transaction(work);
  }

  /** Several reads that see one state, whatever other processes write meanwhile. */
  snapshot<T>(read: () => T): T {
    return this.#db.transaction(read, 'DEFERRED');
  }

  deleteThread(id: string): void {
    this.undos.moveOn(id);
    this.#db.sql('DELETE FROM threads WHERE id = ?').run(id);
    this.#blobs.dropUnused();
    this.contents.dropUnused();
    this.brought.dropUnused();
    this.search.index.forgetDropped();
  }

  /** Call it when the chat goes another way than the turns that were rewound. */
  dropRewound(threadId: string): void {
    if (this.undos.moveOn(threadId)) this.#blobs.dropUnused();
  }

  /** Deleted text lingers in the write-ahead log, and now and then in the slack of a page from which its row had moved. */
  scrub(): void {
    const size = this.#db.sql('SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size').get();
    try {
      if (Number(size?.bytes) <= mostRewrittenBytes) this.#db.exec('VACUUM');
    } catch (error) {
      // The thread is gone all the same, and a full disk is a likely reason for deleting it.
      console.error(error);
    }
    this.#db.sql('PRAGMA wal_checkpoint(TRUNCATE)').get();
  }

  addTurn(threadId: string, turn: Omit<TurnRecord, 'key'>): TurnRecord {
    const { lastInsertRowid } = this.#db
      .sql(
        'INSERT INTO turns (thread_id, id, status, error, started_ms, completed_ms, holder) VALUES (?, ?, ?, ?, ?, ?, ?)',
      )
      .run(
        threadId,
        turn.id,
        turn.status,
        stringify(turn.error),
        turn.startedMs,
        turn.completedMs,
        stringify(turn.holder),
      );
    return { ...turn, key: Number(lastInsertRowid) };
  }

  updateTurn({ key, status, error, completedMs, holder }: TurnRecord): void {
    this.#db
      .sql('UPDATE turns SET status = ?, error = ?, completed_ms = ?, holder = ? WHERE key = ?')
      .run(status, stringify(error), completedMs, stringify(holder), key);
  }

  /** Copies a turn from this store or another, whole or its first so many items and history entries. Returns the new key. */
  copyTurn(from: Store, turn: TurnRecord, threadId: string, counts?: { items: number; history: number }): number {
    const { key } = this.addTurn(threadId, turn);
    for (const table of ['items', 'history'] as const) {
      const insert = `INSERT INTO ${table} (turn_key, json)`;
      if (from === this)
        this.#db
          .sql(`${insert} SELECT ?, json FROM ${table} WHERE turn_key = ? ORDER BY key LIMIT ?`)
          .run(key, turn.key, counts?.[table] ?? -1);
      else
        for (const json of from.#entries(table, turn.key).slice(0, counts?.[table]))
          this.#db.sql(`${insert} VALUES (?, ?)`).run(key, json);
    }
    this.#blobs.copy(from.#blobs, turn.key, key);
    return key;
  }

  /** Copies a thread's ledger up to the first of the turns that are left out. */
  copyLedger(from: Store, fromThreadId: string, threadId: string, leftOutTurns: string[]): void {
    for (const hash of this.changes.copy(from.changes, fromThreadId, threadId, leftOutTurns)) {
      const bytes = from.contents.get(hash);
      if (bytes) this.contents.put(hash, bytes);
    }
  }

  deleteTurnsFrom(threadId: string, key: number): void {
    this.undos.moveOn(threadId);
    this.#db.sql('DELETE FROM turns WHERE thread_id = ? AND key >= ?').run(threadId, key);
    this.#blobs.dropUnused();
  }

  turn(threadId: string, id: string): TurnRecord | undefined {
    const row = this.#db.sql(`SELECT ${turnColumns} FROM turns WHERE thread_id = ? AND id = ?`).get(threadId, id);
    return row && toTurn(row);
  }

  turns(threadId: string, range: Range = {}): TurnRecord[] {
    const [from, order] = range.descending ? ['<=', 'DESC'] : ['>=', 'ASC'];
    return this.#db
      .sql(
        `SELECT ${turnColumns} FROM turns WHERE thread_id = :threadId AND key ${from} :start ORDER BY key ${order} LIMIT :limit`,
      )
      .all({ threadId, ...bounds(range) })
      .map(toTurn);
  }

  lastTurn(threadId: string): TurnRecord | undefined {
    return this.turns(threadId, { descending: true, limit: 1 })[0];
  }

  addItem(turnKey: number, item: Item): number {
    return Number(this.#insert('items', turnKey, item).lastInsertRowid);
  }

  updateItem(turnKey: number, key: number, item: Item): void {
    this.#db.sql('UPDATE items SET json = ? WHERE key = ?').run(this.#blobs.stringify(turnKey, item), key);
  }

  /** The items of a thread, or of one of its turns. */
  items(threadId: string, { turnKey, ...range }: Range & { turnKey?: number | undefined } = {}): StoredItem[] {
    const [from, order] = range.descending ? ['<=', 'DESC'] : ['>=', 'ASC'];
    return this.#db
      .sql(
        `SELECT items.key, turn_key, turns.id, json FROM turns JOIN items ON turn_key = turns.key
         WHERE thread_id = :threadId AND turns.key BETWEEN :first AND :last AND items.key ${from} :start
         ORDER BY turns.key ${order}, items.key ${order} LIMIT :limit`,
      )
      .all({ threadId, first: turnKey ?? 0, last: turnKey ?? Number.MAX_SAFE_INTEGER, ...bounds(range) })
      .map(
        (row) =>
          ({
            key: row.key,
            turnKey: row.turn_key,
            turnId: row.id,
            item: this.#blobs.parse(row.json as string),
          }) as StoredItem,
      );
  }

  userMessages(threadId: string): { id: string; turnKey: number; startedAtMs: number }[] {
    return this.#db
      .sql(
        `SELECT json ->> 'id' AS id, turn_key AS turnKey, json ->> 'startedAtMs' AS startedAtMs
         FROM turns JOIN items ON turn_key = turns.key
         WHERE thread_id = ? AND json LIKE '{"type":"userMessage"%' ORDER BY turns.key, items.key`,
      )
      .all(threadId) as never;
  }

  addHistory(turnKey: number, entries: readonly HistoryItem[]): void {
    for (const entry of entries) this.#insert('history', turnKey, entry);
  }

  history(threadId: string): HistoryItem[] {
    return this.#db
      .sql(
        `SELECT json FROM turns JOIN history ON turn_key = turns.key
         WHERE thread_id = ? ORDER BY turns.key, history.key`,
      )
      .all(threadId)
      .map((row) => this.#blobs.parse(row.json as string));
  }

  historyOfTurn(turnKey: number): HistoryItem[] {
    return this.#entries('history', turnKey).map((json) => this.#blobs.parse<HistoryItem>(json));
  }

  queueInput(turnKey: number, entry: HistoryItem): void {
    this.#insert('queued_input', turnKey, entry);
  }

  /** Removes the turn's queued input and returns it, oldest first. */
  takeQueuedInput(turnKey: number): HistoryItem[] {
    const entries = this.#entries('queued_input', turnKey).map((json) => this.#blobs.parse<HistoryItem>(json));
    this.#db.sql('DELETE FROM queued_input WHERE turn_key = ?').run(turnKey);
    return entries;
  }

  #entries(table: EntryTable, turnKey: number): string[] {
    return this.#db
      .sql(`SELECT json FROM ${table} WHERE turn_key = ? ORDER BY key`)
      .all(turnKey)
      .map(({ json }) => json as string);
  }

  #insert(table: EntryTable, turnKey: number, value: object) {
    return this.#db
      .sql(`INSERT INTO ${table} (turn_key, json) VALUES (?, ?)`)
      .run(turnKey, this.#blobs.stringify(turnKey, value));
  }
}
