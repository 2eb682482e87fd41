import type { Database } from './database';
import type { ThreadRecord } from './records';

export interface ThreadQuery {
  sortBy: 'createdMs' | 'updatedMs';
  ascending: boolean;
  /** The last thread of the page before. */
  after: { time: number; id: string } | undefined;
  limit: number;
  archived: boolean;
  directories: string[] | undefined;
  providers: string[] | undefined;
  search: string | undefined;
  /** Thread ids. */
  only: string[] | undefined;
  without: string[] | undefined;
}

export const threadColumns = `id, forked_from AS forkedFrom, originator, cli_version AS cliVersion, created_ms AS createdMs,
  updated_ms AS updatedMs, revision, preview, name, archived, settings, usage, worktree`;

/** A thread in a worktree belongs to the project too. */
export const inDirectories = `(:directories IS NULL OR cwd IN (SELECT value FROM json_each(:directories))
  OR worktree ->> 'project' IN (SELECT value FROM json_each(:directories)))`;

export const toThreadRecord = (row: Record<string, unknown>) =>
  ({
    ...row,
    archived: row.archived === 1,
    settings: JSON.parse(row.settings as string),
    usage: JSON.parse(row.usage as string),
    worktree: JSON.parse(row.worktree as string),
  }) as ThreadRecord;

export class ThreadTable {
  constructor(private readonly db: Database) {}

  add(thread: ThreadRecord): void {
    this.db
      .sql(
        `INSERT INTO threads (id, forked_from, originator, cli_version, created_ms, updated_ms, revision, preview, settings, usage,
           worktree)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      )
      .run(
        thread.id,
        thread.forkedFrom,
        thread.originator,
        thread.cliVersion,
        thread.createdMs,
        thread.updatedMs,
        thread.revision,
        thread.preview,
        JSON.stringify(thread.settings),
        JSON.stringify(thread.usage),
        thread.worktree && JSON.stringify(thread.worktree),
      );
  }

  /** Leaves the name alone, which any process may set while another runs a turn. */
  update({ id, updatedMs, revision, preview, archived, settings, usage }: ThreadRecord): void {
    this.db
      .sql(
        'UPDATE threads SET updated_ms = ?, revision = ?, preview = ?, archived = ?, settings = ?, usage = ? WHERE id = ?',
      )
      .run(updatedMs, revision, preview, Number(archived), JSON.stringify(settings), JSON.stringify(usage), id);
  }

  rename(id: string, name: string): void {
    this.db.sql('UPDATE threads SET name = ? WHERE id = ?').run(name, id);
  }

  get(id: string): ThreadRecord | undefined {
    const row = this.db.sql(`SELECT ${threadColumns} FROM threads WHERE id = ?`).get(id);
    return row && toThreadRecord(row);
  }

  usesWorktree(path: string): boolean {
    return this.db.sql(`SELECT 1 FROM threads WHERE worktree ->> 'path' = ?`).get(path) !== undefined;
  }

  list(query: ThreadQuery): ThreadRecord[] {
    const { sortBy, ascending, after, limit, archived, directories, providers, search, only, without } = query;
    const time = sortBy === 'createdMs' ? 'created_ms' : 'updated_ms';
    const [beyond, order, start] = ascending ? ['>', 'ASC', -1] : ['<', 'DESC', Number.MAX_SAFE_INTEGER];
    return this.db
      .sql(
        `SELECT ${threadColumns} FROM threads
         WHERE (${time}, id) ${beyond} (:time, :id) AND archived = :archived
           AND ${inDirectories}
           AND (:providers IS NULL OR settings ->> 'modelProvider' IN (SELECT value FROM json_each(:providers)))
           AND (:only IS NULL OR id IN (SELECT value FROM json_each(:only)))
           AND id NOT IN (SELECT value FROM json_each(:without))
           AND instr(lower(ifnull(name, '') || ' ' || preview), lower(:search)) > 0
         ORDER BY ${time} ${order}, id ${order} LIMIT :limit`,
      )
      .all({
        time: after?.time ?? start,
        id: after?.id ?? '',
        archived: Number(archived),
        directories: directories ? JSON.stringify(directories) : null,
        providers: providers ? JSON.stringify(providers) : null,
        only: only ? JSON.stringify(only) : null,
        without: JSON.stringify(without ?? []),
        search: search ?? '',
        limit,
      })
      .map(toThreadRecord);
  }
}
