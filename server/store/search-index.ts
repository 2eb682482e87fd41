import { relative } from 'node:path';
import { messageOf } from '../protocol/errors';
import { isWithin } from '../sandbox/paths';
import type { Database } from './database';
import { wordsOf } from './search-words';

/** How far a row of `turn_texts` has come. The text of a running turn stays unread, and is read for each search. */
const [unread, read, indexed] = [0, 1, 2];
const batchMs = 8;
const mostPaths = 500;

/**
 * The text of each turn, and an FTS5 index of it. Both are filled after the turn, so that it never waits for them. The
 * index is no part of the migrations, and no trigger names it, since a build of SQLite without FTS5 may share the store.
 */
export class SearchIndex {
  #hasFts = false;
  /** A store that has been rebuilt has no index yet. */
  #checkedGeneration = 0;

  constructor(private readonly db: Database) {}

  /** Does a moment's worth of the backlog, below the turn `before`. Returns where to go on, if there is more. */
  catchUp(before = Number.MAX_SAFE_INTEGER): number | undefined {
    const next = (key: number) =>
      this.db
        .sql(
          `SELECT turn_key AS key, state FROM turn_texts INDEXED BY turn_texts_backlog
           WHERE state < ${indexed} AND state < ? AND turn_key < ? ORDER BY turn_key DESC LIMIT 1`,
        )
        .get(this.#isSupported() ? indexed : read, key) as { key: number; state: number } | undefined;
    if (!next(before) && !(this.#isSupported() && this.#hasDropped())) return undefined;
    return this.db.transaction(() => {
      // The key of a dropped turn may be in use again.
      this.forgetDropped();
      const ready: number[] = [];
      let row = next(before);
      let reached = before;
      for (const end = performance.now() + batchMs; row && ready.length < 50; row = next(reached)) {
        if (row.state === read || this.#read(row.key)) ready.push(row.key);
        reached = row.key;
        if (performance.now() > end) break;
      }
      if (this.#isSupported()) this.#index(ready);
      return row && reached;
    });
  }

  /** Takes the words of deleted turns out of the index. Call it inside a transaction. */
  forgetDropped(): void {
    if (!this.#hasDropped()) return;
    if (this.isUsable())
      this.db.exec(`INSERT INTO search_index (search_index, rowid, words) SELECT 'delete', * FROM dropped_texts`);
    // Without FTS5 no word can be picked out, so all of them go. A build that has it makes the index again.
    else
      this.db.exec(
        `DELETE FROM search_index_data; DELETE FROM search_index_idx;
         UPDATE turn_texts SET state = ${read} WHERE state = ${indexed}`,
      );
    this.db.exec('DELETE FROM dropped_texts');
  }

  isUsable(): boolean {
    return this.#isSupported() && this.db.sql('SELECT 1 FROM search_index_data').get() !== undefined;
  }

  /** SQL that tells whether the turn `turns.key` has a term, with the values of its parameters. */
  condition(term: string): { sql: string; values: string[] } {
    if (!this.isUsable())
      return { sql: '(SELECT instr(words, ?) FROM turn_texts WHERE turn_key = turns.key)', values: [term] };
    return {
      // The plus keeps SQLite from trying every match for every thread.
      sql: `+turns.key IN (SELECT rowid FROM search_index(?)
              UNION ALL SELECT turn_key FROM turn_texts WHERE state < ${indexed} AND instr(words, ?))`,
      // A term holds only letters, digits and spaces, so nothing in it can end the quotes.
      values: [`"${term}"${term.endsWith(' ') ? '' : '*'}`, term],
    };
  }

  #hasDropped(): boolean {
    return this.db.sql('SELECT 1 FROM dropped_texts').get() !== undefined;
  }

  #isSupported(): boolean {
    if (this.#checkedGeneration === this.db.generation) return this.#hasFts;
    try {
      this.db.transaction(() => this.#create(), 'IMMEDIATE');
      this.db.exec('SELECT 1 FROM search_index WHERE 0');
      this.#hasFts = true;
    } catch (error) {
      if (!messageOf(error).includes('no such module')) throw error;
      this.#hasFts = false;
    }
    this.#checkedGeneration = this.db.generation;
    return this.#hasFts;
  }

  #create(): void {
    if (this.db.sql(`SELECT 1 FROM sqlite_schema WHERE name = 'search_index'`).get()) return;
    this.db.exec(
      `CREATE VIRTUAL TABLE search_index USING fts5 (words, content = '', columnsize = 0, tokenize = ascii);
       INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 1)`,
    );
  }

  #index(turnKeys: number[]): void {
    if (!this.isUsable()) {
      this.db.exec('DROP TABLE search_index');
      this.#create();
    }
    const chosen = 'turn_key IN (SELECT value FROM json_each(?))';
    const keys = JSON.stringify(turnKeys);
    this.db
      .sql(`INSERT INTO search_index (rowid, words) SELECT turn_key, words FROM turn_texts WHERE ${chosen}`)
      .run(keys);
    this.db.sql(`UPDATE turn_texts SET state = ${indexed} WHERE ${chosen}`).run(keys);
  }

  /** Saves a turn's messages, commands and changed paths. Returns whether the turn has ended. */
  #read(key: number): boolean {
    const { status, cwd } = this.db
      .sql('SELECT status, cwd FROM turns JOIN threads ON threads.id = thread_id WHERE key = ?')
      .get(key) as { status: string; cwd: string };
    const texts = (sql: string) =>
      this.db
        .sql(sql)
        .all(key)
        .flatMap(({ text }) => (typeof text === 'string' ? text : []));
    const said = texts(
      `SELECT CASE json ->> 'type'
         WHEN 'userMessage' THEN (SELECT group_concat(ifnull(value ->> 'text', value ->> 'name'), char(10))
                                  FROM json_each(items.json, '$.content'))
         WHEN 'agentMessage' THEN json ->> 'text'
         WHEN 'commandExecution' THEN json ->> 'command'
       END AS text FROM items WHERE turn_key = ? ORDER BY key`,
    );
    const paths = texts(
      `SELECT DISTINCT path AS text FROM turns JOIN changes INDEXED BY changes_by_turn
         ON changes.thread_id = turns.thread_id AND turn_id = turns.id
       WHERE key = ? AND kind = 'edit' LIMIT ${mostPaths}`,
    );
    const text = [...said, ...paths.map((path) => (isWithin(cwd, path) ? relative(cwd, path) : path))].join('\n');
    const hasEnded = status !== 'inProgress';
    this.db
      .sql('UPDATE turn_texts SET state = ?, words = ?, text = ? WHERE turn_key = ?')
      .run(hasEnded ? read : unread, wordsOf(text), text, key);
    return hasEnded;
  }
}
