import { type HostEvent, isDelta } from '../../server/client/host';
import { modeOf } from '../../server/client/modes';
import { reduceTimeline } from '../../server/client/timeline';
import type { ApprovalRequest, Result } from '../../server/protocol/methods';
import type { Turn } from '../../server/protocol/threads';
import type { TaskDetail, TaskEvent, TaskPrompt } from '../../server/protocol/web';
import { paceAroundTyping } from '../stream-pacing';
import type { Api } from './api';
import { followEvents } from './task-events';

interface Watcher {
  emit(event: HostEvent): void;
  changed(task: TaskDetail): void;
  gone(): void;
}

const pace = paceAroundTyping<{ apply(): void; canWait: boolean }>(
  ({ apply }) => apply(),
  ({ canWait }) => canWait,
);

const isApproval = (request: TaskPrompt['request']): request is ApprovalRequest =>
  request.method.endsWith('/requestApproval');

/** The open task, as its events tell. `turns` hold exactly the notifications that the chat has been given. */
export class WatchedTask {
  opened: Result<'thread/start'> | null = null;
  turns: readonly Turn[] = [];
  #detail: TaskDetail | undefined;
  readonly #known = Promise.withResolvers<void>();
  readonly #stop = new AbortController();
  readonly #arrived: TaskEvent[] = [];

  constructor(
    readonly id: string,
    api: Api,
    private readonly watcher: Watcher,
  ) {
    this.#known.promise.catch(() => {});
    const receive = (event: TaskEvent) => {
      // In a task of their own, so that none comes between a snapshot's being taken here and its being shown.
      if (this.#arrived.push(event) === 1) setTimeout(() => this.#applyArrived());
    };
    followEvents(api, id, receive, this.#stop.signal).catch(() => receive({ type: 'deleted' }));
  }

  /** Waits for the first snapshot. */
  async detail(): Promise<TaskDetail> {
    await this.#known.promise;
    return this.#detail as TaskDetail;
  }

  close(): void {
    this.#stop.abort();
    this.#showPrompts([]);
  }

  #applyArrived(): void {
    for (const event of this.#arrived.splice(0))
      pace({
        apply: () => this.#stop.signal.aborted || this.#apply(event),
        canWait: event.type === 'notification' && isDelta(event),
      });
  }

  #apply(event: TaskEvent): void {
    const { watcher } = this;
    switch (event.type) {
      case 'snapshot':
        [this.#detail, this.opened, this.turns] = [event.task, event.opened, event.turns];
        this.#known.resolve();
        watcher.changed(event.task);
        this.#outdate();
        for (const notification of event.lasting) watcher.emit({ type: 'notification', notification });
        this.#showPrompts(event.prompts);
        break;
      case 'task':
        this.#detail = { ...(this.#detail as TaskDetail), ...event.changes };
        watcher.changed(this.#detail);
        break;
      case 'settings': {
        const isSameMode = this.opened && modeOf(this.opened) === modeOf(event.opened);
        this.opened = event.opened;
        if (!isSameMode) this.#outdate();
        break;
      }
      case 'notification':
        this.turns = reduceTimeline(this.turns, event.notification);
        watcher.emit(event);
        break;
      case 'prompts':
        this.#showPrompts(event.prompts);
        break;
      case 'deleted':
        watcher.gone();
    }
  }

  #outdate(): void {
    const notification = { method: 'reins/thread/outdated', params: { threadId: this.id } } as const;
    this.watcher.emit({ type: 'notification', notification });
  }

  #showPrompts(prompts: TaskPrompt[]): void {
    this.watcher.emit({ type: 'approvals', waiting: prompts.map(({ request }) => request).filter(isApproval) });
    this.watcher.emit({
      type: 'questions',
      waiting: prompts.flatMap(({ key, request }) => (isApproval(request) ? [] : { key, request })),
    });
  }
}
