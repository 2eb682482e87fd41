import type { Database } from './database';

export interface UndoRecord {
  id: number;
  fileCount: number;
  /** How many of the user's messages it took out of the chat, for as long as they can be brought back. */
  messageCount: number;
  /** The copy that stands in for a turn which was cut in the middle. */
  stubTurnKey: number | null;
  /** No turn has started since. */
  isRecent: boolean;
}

/** Rewound turns wait in a thread of their own, which this value of `archived` keeps off both lists. */
const hidden = 2;
const holderOf = (threadId: string, undoId: number) => `${threadId}/rewound/${undoId}`;

/** The undos and rewinds that can be redone. */
export class UndoTable {
  constructor(private readonly db: Database) {}

  add(threadId: string, fileCount: number): number {
    const insert = this.db.sql('INSERT INTO undos (thread_id, file_count) VALUES (?, ?)');
    return Number(insert.run(threadId, fileCount).lastInsertRowid);
  }

  latest(threadId: string): UndoRecord | undefined {
    const row = this.db
      .sql(
        `SELECT id, file_count AS fileCount, message_count AS messageCount, stub_turn_key AS stubTurnKey, is_recent
         FROM undos WHERE thread_id = ? ORDER BY id DESC LIMIT 1`,
      )
      .get(threadId);
    return row && ({ ...row, isRecent: row.is_recent === 1 } as unknown as UndoRecord);
  }

  /** Takes the turns from `turnKey` on out of the thread. `makeStub` may then add one in their place. */
  setTurnsAside(
    threadId: string,
    undoId: number,
    turnKey: number,
    messageCount: number,
    makeStub: () => number | null,
  ): void {
    const holder = holderOf(threadId, undoId);
    this.db
      .sql(
        `INSERT INTO threads (id, originator, cli_version, created_ms, updated_ms, revision, preview, archived, settings, usage)
         SELECT ?, originator, cli_version, 0, 0, 0, preview, ${hidden}, settings, usage FROM threads WHERE id = ?`,
      )
      .run(holder, threadId);
    this.db.sql('UPDATE turns SET thread_id = ? WHERE thread_id = ? AND key >= ?').run(holder, threadId, turnKey);
    this.db
      .sql('UPDATE undos SET message_count = ?, stub_turn_key = ? WHERE id = ?')
      .run(messageCount, makeStub(), undoId);
  }

  /** Brings its turns back, if it has any. Returns the thread's preview as it then was. */
  remove(threadId: string, { id, stubTurnKey }: UndoRecord): string | undefined {
    const holder = holderOf(threadId, id);
    this.db.sql('DELETE FROM undos WHERE id = ?').run(id);
    this.db.sql('DELETE FROM turns WHERE key = ?').run(stubTurnKey);
    this.db.sql('UPDATE turns SET thread_id = ? WHERE thread_id = ?').run(threadId, holder);
    return this.db.sql('DELETE FROM threads WHERE id = ? RETURNING preview').get(holder)?.preview as string | undefined;
  }

  /** The chat goes another way, so rewound turns can no longer come back. Returns whether there were recent undos. */
  moveOn(threadId: string): boolean {
    if (!this.latest(threadId)?.isRecent) return false;
    const recent = this.db
      .sql(
        'UPDATE undos SET is_recent = 0, message_count = 0, stub_turn_key = NULL WHERE thread_id = ? AND is_recent RETURNING id',
      )
      .all(threadId);
    for (const { id } of recent) this.db.sql('DELETE FROM threads WHERE id = ?').run(holderOf(threadId, id as number));
    this.db.sql('DELETE FROM undos WHERE thread_id = ? AND file_count = 0').run(threadId);
    return true;
  }
}
