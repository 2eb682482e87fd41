import type { FileState } from '../changes/file-state';
import type { Database } from './database';
import { asBuffer } from './sqlite';

/** A version of a worktree's file that was merged into the project. */
export interface Brought {
  key: number;
  state: FileState;
  /** Tells the project's file as it was before. Null if the merge left it as it was. */
  replaced: string | null;
}

/** What has been brought back from each worktree. The next merge starts from there, so it is never pruned. */
export class BroughtTable {
  constructor(private readonly db: Database) {}

  names(worktree: string): string[] {
    const rows = this.db.sql('SELECT DISTINCT name FROM brought_files WHERE worktree = ?').all(worktree);
    return rows.map(({ name }) => name as string);
  }

  /** The oldest first. */
  of(worktree: string, name: string): Brought[] {
    return this.db
      .sql('SELECT key, replaced, kind, mode, bytes FROM brought_files WHERE worktree = ? AND name = ? ORDER BY key')
      .all(worktree, name)
      .map(({ key, replaced, kind, mode, bytes }) => {
        const state = kind && { kind, mode: mode ?? undefined, bytes: asBuffer(bytes as Uint8Array) };
        return { key, replaced, state } as Brought;
      });
  }

  add(worktree: string, name: string, { state, replaced }: Omit<Brought, 'key'>): void {
    this.db
      .sql(
        `INSERT INTO brought_files (worktree, name, replaced, kind, mode, bytes) VALUES (?, ?, ?, ?, ?, ifnull(?, x''))`,
      )
      .run(worktree, name, replaced, state?.kind ?? null, state?.mode ?? null, state?.bytes ?? null);
  }

  dropFrom(worktree: string, name: string, key: number): void {
    this.db.sql('DELETE FROM brought_files WHERE worktree = ? AND name = ? AND key >= ?').run(worktree, name, key);
  }

  dropUnused(): void {
    this.db
      .sql(
        `DELETE FROM brought_files WHERE worktree NOT IN (SELECT worktree ->> 'path' FROM threads WHERE worktree NOT NULL)`,
      )
      .run();
  }
}
