import type { Request } from '../../client/client';
import type { Connection } from '../../client/connection';
import { despiteCuts } from '../../client/despite-cuts';
import { FollowedThread, type ThreadListener } from '../../client/followed-thread';
import { type Mode, modeOf, modes } from '../../client/modes';
import { wasPlanning } from '../../client/planning';
import type { Responder } from '../../client/prompts';
import { runningTurn } from '../../client/timeline';
import type { UserInput } from '../../protocol/items';
import type { Result } from '../../protocol/methods';

export interface Message {
  text: string;
  attachments: UserInput[];
}

/** The open thread, its settings, and the messages on their way to it. */
export class Session {
  thread!: FollowedThread;
  isPlanning = false;
  isConnected = true;
  /** Messages that the server has not acknowledged yet. */
  sending: Message[] = [];
  readonly request: Request;
  #order: Promise<unknown> = Promise.resolve();
  #stopListening: (() => void) | undefined;
  /** We made the thread, and nothing has happened in it. */
  #isUnused = false;

  constructor(
    private readonly connection: Connection,
    private readonly responder: Responder,
    private readonly listener: ThreadListener,
    /** The other folders of the workspace. Without them, a thread keeps its own. */
    private readonly roots: string[] | undefined,
  ) {
    this.request = despiteCuts(connection);
    connection.listen({
      lost: () => void Object.assign(this, { isConnected: false }),
      restored: () => void Object.assign(this, { isConnected: true }),
      ended: () => void Object.assign(this, { isConnected: false }),
    });
  }

  get hasThread(): boolean {
    return this.thread !== undefined;
  }

  get settings(): Result<'thread/start'> {
    return this.thread.opened;
  }

  get inThread() {
    return { threadId: this.thread.id };
  }

  get mode(): Mode {
    return modeOf(this.settings);
  }

  get running() {
    return runningTurn(this.thread.turns);
  }

  /** Call it as soon as `opened` has arrived. */
  follow(opened: Result<'thread/start'>, isNew: boolean): void {
    void this.leave();
    this.thread = new FollowedThread(this.connection, opened, this.responder);
    this.#isUnused = isNew;
    const last = opened.thread.turns.at(-1);
    this.isPlanning = last !== undefined && wasPlanning(last);
    this.#stopListening = this.thread.listen({
      ...this.listener,
      notification: (notification) => {
        if (notification.method === 'turn/started') this.#isUnused = false;
        if (notification.method === 'thread/settings/updated')
          this.isPlanning = notification.params.threadSettings.collaborationMode.mode === 'plan';
        this.listener.notification?.(notification);
      },
    });
  }

  /** A thread that was only looked at does not stay in the list. */
  async leave(): Promise<void> {
    if (!this.hasThread) return;
    this.#stopListening?.();
    const isUnused = this.#isUnused && this.sending.length === 0;
    const work = [this.thread.leave(), isUnused && this.request('thread/delete', this.inThread).catch(() => {})];
    // A link that has gone silent must not keep the user from leaving.
    await Promise.race([Promise.all(work), new Promise((resolve) => setTimeout(resolve, 1000).unref())]);
  }

  /** `complete` may add to the attachments. */
  async send(message: Message, complete: () => Promise<UserInput[]>): Promise<void> {
    const { thread } = this;
    const collaborationMode = { mode: this.isPlanning ? 'plan' : 'default' } as const;
    this.sending.push(message);
    try {
      await this.#inOrder(async () => {
        const input = [{ type: 'text' as const, text: message.text }, ...message.attachments, ...(await complete())];
        await thread.send({ input, collaborationMode, 'reins/roots': this.roots });
      });
    } finally {
      this.sending = this.sending.filter((other) => other !== message);
    }
  }

  /** Also stops the turn that a message on its way is about to start. */
  interrupt(): Promise<void> {
    const { thread } = this;
    return this.#inOrder(async () => {
      // The news of that turn comes before any later response.
      if (!runningTurn(thread.turns)) await this.request('thread/loaded/list', { limit: 1 });
      await thread.interrupt();
    });
  }

  async setMode(mode: Mode): Promise<void> {
    const { approvalPolicy, sandbox } = modes[mode];
    const params = { ...this.inThread, approvalPolicy, sandbox };
    Object.assign(this.settings, await this.#inOrder(() => this.request('reins/thread/permissions/set', params)));
  }

  async setPlanning(isPlanning: boolean): Promise<void> {
    this.isPlanning = isPlanning;
    await this.#inOrder(() => this.request('reins/thread/planning/set', { ...this.inThread, isPlanning }));
  }

  async setModel(model: string, effort: string | undefined): Promise<void> {
    await this.#inOrder(() => this.request('thread/settings/update', { ...this.inThread, model, effort }));
    Object.assign(this.settings, { model, ...(effort && { reasoningEffort: effort }) });
  }

  #inOrder<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#order.then(work);
    this.#order = done.catch(() => {});
    return done;
  }
}
