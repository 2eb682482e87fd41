// The three lists that a turn has: its items, what the model is sent of it, and input that the model has yet to read.
import type { HistoryItem } from '../model/history';
import type { Item } from '../protocol/items';
import type { Blobs } from './blobs';
import type { Database } from './database';
import { type Range, rangeSql } from './turn-table';

interface StoredItem {
  key: number;
  turnKey: number;
  turnId: string;
  item: Item;
}

abstract class TurnEntries<Entry extends object> {
  protected abstract readonly table: string;

  constructor(
    protected readonly db: Database,
    protected readonly blobs: Blobs,
  ) {}

  /** Returns the entry's key. */
  add(turnKey: number, entry: Entry): number {
    return this.#insert(turnKey, this.blobs.stringify(turnKey, entry));
  }

  ofTurn(turnKey: number): Entry[] {
    return this.#texts(turnKey).map((json) => this.blobs.parse<Entry>(json));
  }

  /** All of a turn's entries, or its first `count`. Their blobs are the caller's to copy. */
  copy(from: this, fromTurnKey: number, turnKey: number, count?: number): void {
    const { table } = this;
    if (from === this)
      this.db
        .sql(
          `INSERT INTO ${table} (turn_key, json) SELECT ?, json FROM ${table} WHERE turn_key = ? ORDER BY key LIMIT ?`,
        )
        .run(turnKey, fromTurnKey, count ?? -1);
    else for (const json of from.#texts(fromTurnKey).slice(0, count)) this.#insert(turnKey, json);
  }

  #texts(turnKey: number): string[] {
    return this.db
      .sql(`SELECT json FROM ${this.table} WHERE turn_key = ? ORDER BY key`)
      .all(turnKey)
      .map(({ json }) => json as string);
  }

  #insert(turnKey: number, json: string): number {
    const insert = this.db.sql(`INSERT INTO ${this.table} (turn_key, json) VALUES (?, ?)`);
    return Number(insert.run(turnKey, json).lastInsertRowid);
  }
}

export class ItemTable extends TurnEntries<Item> {
  protected readonly table = 'items';

  update(turnKey: number, key: number, item: Item): void {
    this.db.sql('UPDATE items SET json = ? WHERE key = ?').run(this.blobs.stringify(turnKey, item), key);
  }

  /** The items of a thread, or of one of its turns. */
  list(threadId: string, { turnKey, ...range }: Range & { turnKey?: number | undefined } = {}): StoredItem[] {
    const { from, order, bounds } = rangeSql(range);
    return this.db
      .sql(
        `SELECT items.key, turn_key, turns.id, json FROM turns JOIN items ON turn_key = turns.key
         WHERE thread_id = :threadId AND turns.key BETWEEN :first AND :last AND items.key ${from} :start
         ORDER BY turns.key ${order}, items.key ${order} LIMIT :limit`,
      )
      .all({ threadId, first: turnKey ?? 0, last: turnKey ?? Number.MAX_SAFE_INTEGER, ...bounds })
      .map(
        (row) =>
          ({
            key: row.key,
            turnKey: row.turn_key,
            turnId: row.id,
            item: this.blobs.parse(row.json as string),
          }) as StoredItem,
      );
  }

  userMessages(threadId: string): { id: string; turnKey: number; startedAtMs: number }[] {
    return this.db
      .sql(
        `SELECT json ->> 'id' AS id, turn_key AS turnKey, json ->> 'startedAtMs' AS startedAtMs
         FROM turns JOIN items ON turn_key = turns.key
         WHERE thread_id = ? AND json LIKE '{"type":"userMessage"%' ORDER BY turns.key, items.key`,
      )
      .all(threadId) as never;
  }
}

export class HistoryTable extends TurnEntries<HistoryItem> {
  protected readonly table = 'history';

  extend(turnKey: number, entries: readonly HistoryItem[]): void {
    for (const entry of entries) this.add(turnKey, entry);
  }

  ofThread(threadId: string): HistoryItem[] {
    return this.db
      .sql(
        `SELECT json FROM turns JOIN history ON turn_key = turns.key
         WHERE thread_id = ? ORDER BY turns.key, history.key`,
      )
      .all(threadId)
      .map((row) => this.blobs.parse(row.json as string));
  }
}

export class QueuedInputTable extends TurnEntries<HistoryItem> {
  protected readonly table = 'queued_input';

  /** Removes the turn's entries and returns them, oldest first. */
  take(turnKey: number): HistoryItem[] {
    const entries = this.ofTurn(turnKey);
    this.db.sql('DELETE FROM queued_input WHERE turn_key = ?').run(turnKey);
    return entries;
  }
}
