import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Notification, Result } from '../../protocol/methods';
import type { Turn } from '../../protocol/threads';
import type { TaskDetail } from '../../protocol/web';
import { replaceFile } from '../../store/files';

export interface TaskRecord extends Omit<TaskDetail, 'status' | 'cwd'> {
  format: 1;
  isPrepared: boolean;
  /** Its server may know of more than the saved turns. After a crash it is brought back, to tell. */
  isAhead: boolean;
  /** The commit that the task has pushed to each branch. */
  pushed: Record<string, string>;
  /** What a page needs to show the task while it has no server. */
  opened: Result<'thread/start'> | null;
  lasting: Notification[];
  changes: Result<'reins/changes/list'> | null;
  /** By the id of the turn. */
  turnChanges: Record<string, Result<'reins/changes/list'>>;
}

/** What the backend keeps of one task. The thread itself is in the task's own store, of which the turns here are a copy. */
export class TaskFiles {
  readonly #record: string;
  readonly #turns: string;

  constructor(readonly directory: string) {
    this.#record = join(directory, 'task.json');
    this.#turns = join(directory, 'turns.jsonl');
  }

  readRecord(): TaskRecord {
    const record: TaskRecord = JSON.parse(readFileSync(this.#record, 'utf8'));
    if (record.format !== 1) throw new Error('It is from a newer version of Reins.');
    return record;
  }

  saveRecord(record: TaskRecord): void {
    replaceFile(this.#record, JSON.stringify(record));
  }

  /** A line that a crash has cut short ends the list. The task's server has the rest. */
  readTurns(): Turn[] {
    const turns: Turn[] = [];
    for (const line of existsSync(this.#turns) ? readFileSync(this.#turns, 'utf8').split('\n') : []) {
      try {
        turns.push(JSON.parse(line));
      } catch {
        break;
      }
    }
    return turns;
  }

  addTurn(turn: Turn): void {
    appendFileSync(this.#turns, lineOf(turn), { mode: 0o600 });
  }

  replaceTurns(turns: readonly Turn[]): void {
    replaceFile(this.#turns, turns.map(lineOf).join(''));
  }
}

const lineOf = (turn: Turn) => `${JSON.stringify(turn)}\n`;
