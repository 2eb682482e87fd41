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
import { HistoryTable, ItemTable, QueuedInputTable } from './turn-entries';
import { TurnTable } from './turn-table';
import { UndoTable } from './undo-table';

/** Writing a larger store anew would hold up every window for too long. */
const mostRewrittenBytes = 64 * 1024 * 1024;

/** One database's tables, and the work that spans several of them. Write inside `transaction`. */
export class Store {
  readonly threads: ThreadTable;
  readonly turns: TurnTable;
  readonly items: ItemTable;
  readonly history: HistoryTable;
  readonly queuedInput: QueuedInputTable;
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
    this.turns = new TurnTable(this.#db);
    this.items = new ItemTable(this.#db, this.#blobs);
    this.history = new HistoryTable(this.#db, this.#blobs);
    this.queuedInput = new QueuedInputTable(this.#db, this.#blobs);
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

  /** Copies a turn from this store or another, whole or its first so many items and history entries. Returns the new key. */
  copyTurn(from: Store, turn: TurnRecord, threadId: string, counts?: { items: number; history: number }): number {
    const { key } = this.turns.add(threadId, turn);
    this.items.copy(from.items, turn.key, key, counts?.items);
    this.history.copy(from.history, turn.key, key, counts?.history);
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
}
