import { setImmediate as nextEvent } from 'node:timers/promises';
import type { Database } from './database';
import type { ThreadRecord } from './records';
import { SearchIndex } from './search-index';
import { type Snippet, snippetOf, termsOf, wordsOf } from './search-words';
import { inDirectories, type ThreadQuery, threadColumns, toThreadRecord } from './thread-table';

export type SearchQuery = Pick<ThreadQuery, 'after' | 'limit' | 'archived' | 'directories'> & { text: string };

export interface Hit {
  record: ThreadRecord;
  /** Nothing if only the name matches. */
  snippet: Snippet | null;
}

/** Finds threads by what is in them. Rewound turns belong to a thread that is on no list, so they are not found. */
export class ThreadSearch {
  readonly index: SearchIndex;
  #catchingUp: Promise<void> = Promise.resolve();

  constructor(private readonly db: Database) {
    this.index = new SearchIndex(db);
    db.define('words_of', wordsOf);
  }

  /** Reads the turns that are new since the last time, and lets other work run in between. */
  catchUp(): Promise<void> {
    const run = async () => {
      for (let next = this.index.catchUp(); next !== undefined; next = this.index.catchUp(next)) await nextEvent();
    };
    this.#catchingUp = this.#catchingUp.then(run, run);
    return this.#catchingUp;
  }

  /** The threads that have all of the terms, the last used first. With no text, all that have a message or a name. */
  async find({ text, after, limit, archived, directories }: SearchQuery): Promise<Hit[]> {
    const terms = termsOf(text);
    if (terms.length === 0 && text.trim()) return [];
    if (terms.length > 0) await this.catchUp();
    return this.db.transaction(() => {
      const conditions = terms.map((term) => ({ term, ...this.index.condition(term) }));
      const matches = conditions.map(
        ({ sql }) => `AND (EXISTS (SELECT 1 FROM turns WHERE thread_id = threads.id AND ${sql})
                           OR name NOT NULL AND instr(words_of(name), ?))`,
      );
      return this.db
        .sql(
          `SELECT ${threadColumns} FROM threads INDEXED BY threads_by_update
           WHERE (updated_ms, id) < (:time, :id) AND archived = :archived AND (preview != '' OR name NOT NULL)
             AND ${inDirectories} ${matches.join(' ')}
           ORDER BY updated_ms DESC, id DESC LIMIT :limit`,
        )
        .all(
          {
            time: after?.time ?? Number.MAX_SAFE_INTEGER,
            id: after?.id ?? '',
            archived: Number(archived),
            directories: directories ? JSON.stringify(directories) : null,
            limit,
          },
          ...conditions.flatMap(({ term, values }) => [...values, term]),
        )
        .map(toThreadRecord)
        .map((record) => ({ record, snippet: this.#snippet(record.id, terms) }));
    }, 'DEFERRED');
  }

  /** Of the longest term, which is likely to be the most telling. */
  #snippet(threadId: string, terms: string[]): Snippet | null {
    for (const term of terms.toSorted((a, b) => b.length - a.length)) {
      const row = this.db
        .sql(
          `SELECT text, words FROM turns JOIN turn_texts ON turn_key = key
           WHERE thread_id = ? AND instr(words, ?) ORDER BY key DESC LIMIT 1`,
        )
        .get(threadId, term);
      if (row) return snippetOf(row.text as string, row.words as string, term);
    }
    return null;
  }
}
