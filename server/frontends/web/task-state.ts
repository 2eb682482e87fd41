import { reduceTimeline, runningTurn } from '../../client/timeline';
import type { Notification, Result } from '../../protocol/methods';
import type { Turn } from '../../protocol/threads';
import type { PendingMessage, TaskDetail, TaskEvent, TaskPrompt, TaskStatus, TaskSummary } from '../../protocol/web';
import { Feed } from './feed';
import type { TaskFiles, TaskRecord } from './task-files';

export type Phase = 'stopped' | 'queued' | 'preparing' | 'starting' | 'up';

const lasting: Notification['method'][] = ['thread/tokenUsage/updated', 'turn/plan/updated', 'warning'];
const logChars = 16_000;

export const isDue = ({ error, isQueued }: PendingMessage) => !error && !isQueued;

const kindOf = ({ method, params }: Notification) => (method === 'warning' ? params.message : method);
const withoutTurns = (opened: Result<'thread/start'>) => ({ ...opened, thread: { ...opened.thread, turns: [] } });

/** What is known of a task. Each change is saved, and then told to those who watch. */
export class TaskState {
  readonly feed = new Feed(() => this.#snapshot());
  readonly #prompts = new Map<string, TaskPrompt & { settle(answer: unknown): void }>();
  #phase: Phase = 'stopped';
  #turns: readonly Turn[] | undefined;
  #announced: TaskDetail | undefined;
  #logTimer: NodeJS.Timeout | undefined;
  /** The start of a turn clears the warnings, so those from between turns wait for it. */
  readonly #earlyWarnings = new Set<string>();

  constructor(
    readonly files: TaskFiles,
    public record: TaskRecord,
    readonly cwd: string,
  ) {}

  get turns(): readonly Turn[] {
    this.#turns ??= this.files.readTurns();
    return this.#turns;
  }

  get status(): TaskStatus {
    if (this.#phase === 'stopped' && this.record.error) return 'failed';
    if (this.#phase !== 'up') return this.#phase;
    if (this.#prompts.size > 0) return 'waiting';
    return runningTurn(this.turns) || this.record.pending.some(isDue) ? 'working' : 'idle';
  }

  get summary(): TaskSummary {
    const { id, title, error, lastTurn, repository, ref, branch, createdMs, updatedMs } = this.record;
    return { id, title, status: this.status, error, lastTurn, repository, ref, branch, createdMs, updatedMs };
  }

  get detail(): TaskDetail {
    const { commit, setup, permissions, log, pending } = this.record;
    return { ...this.summary, cwd: this.cwd, commit, setup, permissions, log, pending };
  }

  /** Changes nothing if it cannot be saved. */
  save(changes: Partial<TaskRecord>): void {
    this.files.saveRecord({ ...this.record, ...changes });
    this.#hold(changes);
  }

  /** For what is not a promise to anyone, and must go on even if the disk is full. */
  note(changes: Partial<TaskRecord>): void {
    this.#hold(changes);
    this.#tryTo(() => this.files.saveRecord(this.record));
  }

  enter(phase: Phase): void {
    this.#phase = phase;
    this.#announce();
  }

  addToLog(text: string): void {
    this.record = { ...this.record, log: (this.record.log + text).slice(-logChars) };
    this.#logTimer ??= setTimeout(() => this.#announce(), 250);
  }

  /** Takes the word of the task's server for what the thread holds. */
  adopt(opened: Result<'thread/start'>, turns: readonly Turn[]): void {
    const isNews = !this.record.opened || JSON.stringify(turns) !== JSON.stringify(this.turns);
    this.#turns = turns;
    this.note({ opened: withoutTurns(opened), lastTurn: turns.at(-1)?.status ?? null });
    if (!isNews) return;
    this.#tryTo(() => this.files.replaceTurns(turns.filter(({ status }) => status !== 'inProgress')));
    this.feed.publish(this.#snapshot());
  }

  receive(notification: Notification, opened: Result<'thread/start'>): void {
    const { method, params } = notification;
    this.#turns = reduceTimeline(this.turns, notification);
    const last = this.#turns.at(-1);
    if (method === 'turn/completed' && last) this.#tryTo(() => this.files.addTurn(last));
    this.#pass(notification);
    if (method === 'turn/started') {
      const stillTrue = this.record.lasting.filter((other) => other.method !== 'warning');
      this.#hold({ lastTurn: 'inProgress', updatedMs: Date.now(), lasting: stillTrue });
      for (const message of this.#earlyWarnings) this.warn(message);
      this.#earlyWarnings.clear();
    }
    if (method === 'turn/completed') this.#hold({ lastTurn: params.turn.status, updatedMs: Date.now() });
    if (method === 'thread/settings/updated') {
      this.note({ opened: withoutTurns(opened) });
      this.feed.publish({ type: 'settings', opened: withoutTurns(opened) });
    }
  }

  warn(message: string): void {
    if (runningTurn(this.turns)) this.#pass({ method: 'warning', params: { threadId: this.record.id, message } });
    else this.#earlyWarnings.add(message);
  }

  /** The server has gone, and with it the turn. */
  abandonTurn(): void {
    const turn = runningTurn(this.turns);
    if (!turn) return;
    this.#turns = this.turns.with(-1, { ...turn, status: 'interrupted' });
    this.#hold({ lastTurn: 'interrupted' });
    this.feed.publish(this.#snapshot());
  }

  /** Waits for the first answer from any page. */
  ask<Answer>(prompt: TaskPrompt, signal: AbortSignal): Promise<Answer> {
    return new Promise((resolve) => {
      const settle = (answer: unknown) => {
        if (this.#prompts.get(prompt.key)?.settle !== settle) return;
        this.#prompts.delete(prompt.key);
        this.#announcePrompts();
        resolve(answer as Answer);
      };
      if (signal.aborted) return;
      signal.addEventListener('abort', () => settle(undefined));
      this.#prompts.set(prompt.key, { ...prompt, settle });
      this.#announcePrompts();
    });
  }

  prompt(key: string) {
    return this.#prompts.get(key);
  }

  /** Frees the memory of a task that nobody is using. */
  unload(): void {
    if (this.#phase !== 'stopped' || this.feed.isWatched || this.record.isAhead) return;
    this.#turns = undefined;
    this.feed.forget();
  }

  #pass(notification: Notification): void {
    if (lasting.includes(notification.method)) {
      const others = this.record.lasting.filter((other) => kindOf(other) !== kindOf(notification));
      this.record = { ...this.record, lasting: [...others, notification] };
    }
    this.feed.publish({ type: 'notification', notification });
  }

  #hold(changes: Partial<TaskRecord>): void {
    this.record = { ...this.record, ...changes };
    this.#announce();
  }

  #announce(): void {
    clearTimeout(this.#logTimer);
    this.#logTimer = undefined;
    const [before, now] = [this.#announced, this.detail];
    const changed = Object.entries(now).filter(([key, value]) => before?.[key as keyof TaskDetail] !== value);
    this.#announced = now;
    if (changed.length > 0) this.feed.publish({ type: 'task', changes: Object.fromEntries(changed) });
  }

  #announcePrompts(): void {
    this.feed.publish({ type: 'prompts', prompts: [...this.#prompts.values()] });
    this.#announce();
  }

  #snapshot(): TaskEvent {
    const { opened, lasting } = this.record;
    return {
      type: 'snapshot',
      task: this.detail,
      opened,
      turns: this.turns,
      prompts: [...this.#prompts.values()],
      lasting,
    };
  }

  #tryTo(write: () => void): void {
    try {
      write();
    } catch (error) {
      console.error(`Task ${this.record.id}:`, error);
    }
  }
}
