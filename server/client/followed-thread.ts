import { ConnectionClosed } from '../protocol/errors';
import type { Notification, Params, Result } from '../protocol/methods';
import type { Turn } from '../protocol/threads';
import { missedNotifications } from './catch-up';
import type { Connection } from './connection';
import { Prompts, type Responder } from './prompts';
import { reduceTimeline, runningTurn } from './timeline';

export type TurnParams = Omit<Params<'turn/start'>, 'threadId' | 'clientUserMessageId'>;

export interface ThreadListener {
  /** One of the thread's, after `turns` has taken it in. Those missed in a cut are made up for. */
  notification?(notification: Notification): void;
  /** `turns` is no longer a continuation of what it was, as after a rewind. */
  replaced?(): void;
  /** The thread or the connection is gone. */
  ended?(error: Error): void;
}

/** A thread as one client follows it: its timeline stays whole through cuts, rewinds and other clients' turns. */
export class FollowedThread {
  readonly id: string;
  turns: readonly Turn[];
  usage: Notification<'thread/tokenUsage/updated'>['params']['tokenUsage'] | undefined;
  readonly #listeners = new Set<ThreadListener>();
  readonly #prompts: Prompts;
  readonly #stopListening: () => void;
  #caughtUp: Promise<void> = Promise.resolve();
  #ending: Error | undefined;

  /** Make it as soon as `opened` has arrived from `thread/start`, `resume` or `fork`, with the turns included. */
  constructor(
    readonly connection: Connection,
    /** Its settings are kept up to date. Its turns are those of the latest snapshot. */
    public opened: Result<'thread/start'>,
    responder: Responder = {},
  ) {
    this.id = opened.thread.id;
    this.turns = opened.thread.turns;
    this.#prompts = new Prompts(responder);
    const isOurs = ({ params }: { params: object }) => params && 'threadId' in params && params.threadId === this.id;
    this.#stopListening = connection.listen({
      notification: (notification) => isOurs(notification) && this.#receive(notification),
      request: (request, id) => (isOurs(request) ? this.#prompts.receive(request, id) : undefined),
      lost: () => this.#prompts.forgetIds(),
      restored: () => this.#catchUp(),
      ended: (error) => this.#end(error),
    });
  }

  /** Returns the means to stop listening. */
  listen(listener: ThreadListener): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Starts a turn, or steers the running one, and returns its id. The message arrives once, even if the link is cut. */
  send(params: TurnParams, clientUserMessageId: string = crypto.randomUUID()): Promise<string> {
    const hasMessage = ({ items }: Turn) =>
      items.some((item) => item.type === 'userMessage' && item.clientId === clientUserMessageId);
    return this.connection.retrying(async () => {
      // After a cut, this waits for the new link, whose snapshot tells whether the message got through.
      await this.connection.ready;
      await this.#caughtUp;
      if (this.#ending) throw new Error(this.#ending.message);
      const arrived = this.turns.findLast(hasMessage);
      if (arrived) return arrived.id;
      return (await this.connection.request('turn/start', { ...params, threadId: this.id, clientUserMessageId })).turn
        .id;
    });
  }

  /** The whole turn, once it has ended in whatever way. The signal interrupts it. */
  async outcome(turnId: string, signal?: AbortSignal): Promise<Turn> {
    const { promise, resolve, reject } = Promise.withResolvers<Turn>();
    const find = () => this.turns.findLast(({ id }) => id === turnId);
    const look = () => {
      const turn = find();
      if (turn && turn.status !== 'inProgress') resolve(turn);
    };
    const stopListening = this.listen({
      notification: ({ method }) => method === 'turn/completed' && look(),
      replaced: () => (find() ? look() : reject(new Error('The turn has been rewound.'))),
      ended: reject,
    });
    const interrupt = () => void this.interrupt(turnId).catch(() => {});
    look();
    if (this.#ending) reject(this.#ending);
    if (signal?.aborted) interrupt();
    signal?.addEventListener('abort', interrupt);
    try {
      const turn = await promise;
      // After a cut, the count of tokens follows the snapshot.
      await this.#caughtUp;
      return turn;
    } finally {
      stopListening();
      signal?.removeEventListener('abort', interrupt);
    }
  }

  async run(params: TurnParams, signal?: AbortSignal): Promise<Turn> {
    signal?.throwIfAborted();
    return this.outcome(await this.send(params), signal);
  }

  async interrupt(turnId = runningTurn(this.turns)?.id): Promise<void> {
    if (!turnId) return;
    await this.connection.requestSurely('turn/interrupt', { threadId: this.id, turnId }).catch((error) => {
      // The turn may have ended by itself meanwhile.
      if (runningTurn(this.turns)?.id === turnId) throw error;
    });
  }

  /** Stops following. A running turn goes on. */
  async leave(): Promise<void> {
    if (this.#ending) return;
    this.#end(new Error('The thread is no longer followed.'));
    await this.connection.request('thread/unsubscribe', { threadId: this.id }).catch(() => {});
  }

  #receive(notification: Notification): void {
    const { method, params } = notification;
    this.turns = reduceTimeline(this.turns, notification);
    if (method === 'thread/tokenUsage/updated') this.usage = params.tokenUsage;
    if (method === 'thread/settings/updated') {
      const { cwd, model, modelProvider, approvalPolicy, sandboxPolicy: sandbox, effort } = params.threadSettings;
      this.opened = { ...this.opened, cwd, model, modelProvider, approvalPolicy, sandbox, reasoningEffort: effort };
    }
    if (method === 'serverRequest/resolved') this.#prompts.withdraw(params.requestId);
    if (method === 'turn/completed') this.#prompts.withdrawAll();
    if (method === 'thread/reverted' || method === 'reins/thread/outdated') this.#catchUp();
    for (const listener of [...this.#listeners]) listener.notification?.(notification);
    if (method === 'thread/deleted' || method === 'thread/archived')
      this.#end(new Error(`The thread has been ${method.slice('thread/'.length)}.`));
  }

  #catchUp(): void {
    const { connection, id: threadId } = this;
    const work = async () => {
      this.opened = await connection.request('thread/resume', { threadId });
      const { turns } = this.opened.thread;
      const missed = missedNotifications(threadId, this.turns, turns);
      for (const notification of missed ?? []) this.#receive(notification);
      this.turns = turns;
      if (!missed) for (const listener of [...this.#listeners]) listener.replaced?.();
      // The waiting requests follow the snapshot, so all have come by the time of any later response.
      await connection.request('thread/loaded/list', { limit: 1 });
      this.#prompts.withdraw();
    };
    // Another cut brings another try.
    this.#caughtUp = work().catch((error) => (error instanceof ConnectionClosed ? undefined : this.#end(error)));
  }

  #end(error: Error): void {
    if (this.#ending) return;
    this.#ending = error;
    this.#stopListening();
    this.#prompts.withdrawAll();
    for (const listener of [...this.#listeners]) listener.ended?.(error);
  }
}
