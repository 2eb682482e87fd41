import { attachmentsOf, wordsOf } from '../server/client/attachments';
import { threadAsMarkdown } from '../server/client/export';
import type { Host } from '../server/client/host';
import { wasPlanning } from '../server/client/planning';
import { runningTurn, withEarlier } from '../server/client/timeline';
import { messageOf } from '../server/protocol/errors';
import type { ItemOf } from '../server/protocol/items';
import { type Restore, Review } from './changes/review';
import {
  type ChatState,
  initialState,
  isRunning,
  type OpenThread,
  openThreadOf,
  savedMode,
  titleOf,
  withNotice,
} from './chat-state';
import { Drafts } from './drafts';
import { receive } from './host-events';
import { Queues } from './queues';
import { Sender } from './sender';
import { Store } from './store';

/** Enough to fill the view, so that a long thread opens as fast as a short one. */
const firstItems = 40;
const earlierItems = 200;

/** The open thread, and what the user can do with it. Views only read the store, and call the methods here and on the parts. */
export class Chat {
  readonly store: Store<ChatState>;
  readonly drafts: Drafts;
  readonly queues: Queues;
  readonly sender: Sender;
  readonly review: Review;
  /** The message that a rewind has put back in the composer. */
  #returned: string | undefined;

  constructor(readonly host: Host) {
    this.store = new Store(initialState(host));
    this.drafts = new Drafts(host, this.store);
    this.queues = new Queues(host, this.store);
    this.sender = new Sender(this);
    this.review = new Review(host, this.store, this.report);
    host.listen((event) => receive(this, event));
    this.announceView();
  }

  get #state() {
    return this.store.state;
  }

  /** With no id, opens an empty chat. Its thread is created by the first message. */
  open(threadId?: string): void {
    this.sender.leave();
    // Full Access is chosen anew for each thread.
    if (this.#state.pickedMode === 'fullAccess') this.store.set({ pickedMode: savedMode(this.host.saved) });
    this.#select(threadId);
    this.store.set({ dismissedFocus: null });
    this.show('chat');
    void this.resume();
  }

  /** Takes a thread that has just been made, or none when the open one has gone, and stays on its screen. */
  adopt(thread: OpenThread | undefined): void {
    this.#select(thread?.id, thread);
    this.announceView();
  }

  show(screen: ChatState['screen']): void {
    this.store.set({ screen, focusRequests: this.#state.focusRequests + 1 });
    this.announceView();
  }

  async loadEarlier(): Promise<void> {
    const { id: threadId, earlier: cursor } = this.#state.thread ?? {};
    if (!threadId || !cursor) return;
    const page = await this.host
      .request('reins/thread/timeline', { threadId, cursor, limit: earlierItems })
      .catch(this.report);
    const { thread } = this.#state;
    if (page && thread?.id === threadId && thread.earlier === cursor)
      this.store.set({ thread: { ...thread, turns: withEarlier(page.turns, thread.turns), earlier: page.earlier } });
  }

  /** Goes back to before a message. With `text`, that is then sent in its place. Otherwise it returns to the composer. */
  async rewind(message: ItemOf<'userMessage'>, restore: Restore, force: boolean, text?: string): Promise<void> {
    const { threadId } = this.#state;
    if (!(await this.review.rewind(message.id, restore, force)) || this.#state.threadId !== threadId) return;
    const attachments = attachmentsOf(message);
    if (text !== undefined) this.sender.send({ text, attachments });
    else if (restore !== 'code' && !this.drafts.get().text) {
      this.#returned = wordsOf(message);
      this.drafts.restore({ text: this.#returned, attachments });
    }
    this.show('chat');
  }

  redo(): void {
    if (this.drafts.get().text === this.#returned) this.drafts.take();
    this.review.redo();
  }

  stop(): void {
    const { thread } = this.#state;
    const turn = thread && runningTurn(thread.turns);
    if (!turn) return;
    this.host.request('turn/interrupt', { threadId: thread.id, turnId: turn.id }).catch((error) => {
      // The turn may have ended by itself meanwhile.
      if (isRunning(this.#state)) this.report(error);
    });
  }

  /** Opens a copy, which would look just like the original if nothing said so. */
  async fork(threadId: string, name: string | null | undefined): Promise<void> {
    const { id } = (await this.host.request('thread/fork', { threadId, excludeTurns: true })).thread;
    if (name) await this.host.request('thread/name/set', { threadId: id, name: `${name} (fork)` });
    this.open(id);
    const text = 'You are now in a fork. It shares your files with the original thread.';
    this.store.set(withNotice(this.#state, { threadId: id, severity: 'info', text }));
  }

  async export(): Promise<void> {
    const { threadId } = this.#state;
    if (!threadId) return this.report('There is no thread to export yet.');
    const read = await this.host.request('thread/read', { threadId, includeTurns: true }).catch(this.report);
    if (read) this.host.act({ type: 'openMarkdown', text: threadAsMarkdown(read.thread) });
  }

  dismiss(notice: ChatState['notices'][number]): void {
    this.store.set({ notices: this.#state.notices.filter((other) => other !== notice) });
  }

  openLink(target: string): void {
    const { thread, host } = this.#state;
    const cwd = thread?.cwd ?? (host.type === 'ready' && host.cwd);
    if (cwd) this.host.act({ type: 'openLink', target, cwd });
  }

  async refreshSetup(): Promise<void> {
    const { host } = this.#state;
    if (host.type !== 'ready') return;
    try {
      this.store.set({ setup: await this.host.request('reins/setup/read', { cwd: host.cwd }), setupError: undefined });
    } catch (error) {
      if (this.#state.host === host) this.store.set({ setupError: messageOf(error) });
    }
  }

  readonly report = (error: unknown): void =>
    this.store.set(
      withNotice(this.#state, { threadId: this.#state.threadId, severity: 'error', text: messageOf(error) }),
    );

  announceView(): void {
    const { screen, threadId, thread } = this.#state;
    this.host.act({
      type: 'viewing',
      threadId: (screen === 'chat' && threadId) || null,
      title: screen === 'chat' ? titleOf(thread) : undefined,
    });
  }

  #select(threadId: string | undefined, thread?: OpenThread): void {
    const perThread = {
      retry: undefined,
      changes: undefined,
      shortfall: undefined,
      rewinding: undefined,
      usage: undefined,
    };
    this.store.set({ threadId, thread, usesWorktree: false, ...perThread });
    this.host.save({ threadId });
  }

  /** The snapshot replaces the timeline. The server sends it before any later event, so nothing is missed or doubled. */
  async resume(): Promise<void> {
    const { threadId, host } = this.#state;
    if (!threadId || host.type !== 'ready') return;
    // The server repeats a warning that still holds.
    if (this.#state.thread)
      this.store.set({
        notices: this.#state.notices.filter((notice) => notice.threadId !== threadId || notice.severity === 'error'),
      });
    try {
      const opened = await this.host.request('thread/resume', { threadId, excludeTurns: true });
      const snapshot = await this.host.request('reins/thread/timeline', { threadId, limit: firstItems });
      if (this.#state.threadId !== threadId) return;
      // The thread may have been planning in another view.
      const lastTurn = snapshot.turns.at(-1);
      if (!this.#state.thread && lastTurn && wasPlanning(lastTurn)) this.sender.setPlanning(true);
      this.store.set({ thread: { ...openThreadOf(opened), ...snapshot } });
      this.announceView();
      void this.review.refresh();
      this.sender.resume();
    } catch (error) {
      if (this.#state.threadId !== threadId || this.#state.host !== host) return;
      if (!this.#state.thread) this.open();
      this.report(error);
    }
  }
}
