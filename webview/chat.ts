import type { Host, HostEvent } from '../server/client/host';
import { type Mode, modes } from '../server/client/modes';
import { runningTurn } from '../server/client/timeline';
import { messageOf } from '../server/protocol/errors';
import type { ItemOf, UserInput } from '../server/protocol/items';
import { type Restore, Review } from './changes/review';
import {
  type ChatState,
  currentModel,
  type OpenThread,
  openThreadOf,
  reduceChat,
  textOf,
  withNotice,
} from './chat-state';
import { Store } from './store';

const permissionsOf = (mode: Mode) => ({ approvalPolicy: modes[mode].approvalPolicy, sandbox: modes[mode].sandbox });

const savedMode = ({ saved: { mode } }: Host) => (mode && mode in modes ? (mode as Mode) : undefined);

/** What the user can do in the chat, carried out through the host. Views only read the store and call these methods. */
export class Chat {
  readonly store: Store<ChatState>;
  readonly review: Review;
  /** Messages and mode changes reach the server in the order in which they were made. */
  #queue: Promise<void> = Promise.resolve();
  /** The new thread that the first message is creating, for the messages that follow hard on it. */
  #creating: Promise<OpenThread> | undefined;

  /** The thread whose draft was sent before the server or the thread was there to take it. */
  #sendsWhenReady: string | undefined;

  /** The message that a rewind has put back in the composer. */
  #returned: string | undefined;

  constructor(readonly host: Host) {
    const { threadId, drafts = {} } = host.saved;
    this.store = new Store<ChatState>({
      host: { type: 'starting' },
      setup: undefined,
      setupError: undefined,
      screen: 'chat',
      threadId,
      thread: undefined,
      pickedMode: savedMode(host),
      approvals: [],
      retry: undefined,
      lastSignIn: undefined,
      plan: undefined,
      changes: undefined,
      shortfall: undefined,
      rewinding: undefined,
      leftOut: {},
      notices: [],
      drafts,
      focusRequests: 0,
      messagesSent: 0,
      threadListVersion: 0,
    });
    this.review = new Review(host, this.store, (error) => this.#report(error));
    host.listen((event) => this.#receive(event));
    host.act({ type: 'viewing', threadId: threadId ?? null });
  }

  get #state() {
    return this.store.state;
  }

  /** With no id, opens an empty chat. Its thread is created by the first message. */
  open(threadId?: string): void {
    this.#creating = undefined;
    this.#sendsWhenReady = undefined;
    // Full Access is chosen anew for each thread.
    if (this.#state.pickedMode === 'fullAccess') this.store.set({ pickedMode: savedMode(this.host) });
    this.#select(threadId);
    this.show('chat');
    void this.#resume();
  }

  show(screen: ChatState['screen']): void {
    this.store.set({ screen, focusRequests: this.#state.focusRequests + 1 });
    this.host.act({ type: 'viewing', threadId: (screen === 'chat' && this.#state.threadId) || null });
  }

  setDraft(text: string, key = this.#state.threadId ?? ''): void {
    const { [key]: _, ...others } = this.#state.drafts;
    this.#sendsWhenReady = undefined;
    const drafts = text ? { ...others, [key]: text } : others;
    this.store.set({ drafts });
    this.host.save({ drafts });
  }

  /** Sends the draft. During a turn, it steers that turn. If it cannot be sent, it returns to the composer. */
  send(): void {
    const { threadId, thread, drafts, host } = this.#state;
    const text = drafts[threadId ?? ''];
    if (!text?.trim()) return;
    if (host.type !== 'ready' || (threadId && !thread)) {
      if (host.type === 'ready' || host.type === 'starting') this.#sendsWhenReady = threadId ?? '';
      return;
    }
    this.setDraft('');
    this.#creating = thread ? undefined : (this.#creating ?? this.#create(host.cwd));
    this.#submit(thread ?? this.#creating, text);
  }

  /** Goes back to before a message. With `text`, that is then sent in its place. Otherwise it returns to the composer. */
  async rewind(message: ItemOf<'userMessage'>, restore: Restore, force: boolean, text?: string): Promise<void> {
    const { thread } = this.#state;
    if (!thread || !(await this.review.rewind(message.id, restore, force))) return;
    if (text !== undefined)
      this.#submit(
        thread,
        text,
        message.content.filter(({ type }) => type !== 'text'),
      );
    else if (restore !== 'code' && !this.#state.drafts[thread.id]) {
      this.#returned = textOf(message);
      this.setDraft(this.#returned, thread.id);
    }
    this.show('chat');
  }

  redo(): void {
    if (this.#state.drafts[this.#state.threadId ?? ''] === this.#returned) this.setDraft('');
    this.review.redo();
  }

  #submit(target: OpenThread | Promise<OpenThread> | undefined, text: string, attachments: UserInput[] = []): void {
    const { threadId, notices, messagesSent } = this.#state;
    this.store.set({
      notices: notices.filter((notice) => notice.threadId !== threadId),
      messagesSent: messagesSent + 1,
    });
    this.#enqueue(async () => {
      let to: OpenThread | undefined;
      try {
        to = (await target) as OpenThread;
        const model = currentModel({ thread: to, setup: this.#state.setup });
        await this.host.request('turn/start', {
          threadId: to.id,
          input: [{ type: 'text', text }, ...attachments],
          model,
        });
      } catch (error) {
        const key = to?.id ?? '';
        this.setDraft([text, this.#state.drafts[key]].filter(Boolean).join('\n\n'), key);
        throw error;
      }
    });
  }

  stop(): void {
    const { thread } = this.#state;
    const turn = thread && runningTurn(thread.turns);
    if (!turn) return;
    this.host.request('turn/interrupt', { threadId: thread.id, turnId: turn.id }).catch((error) => {
      // The turn may have ended by itself meanwhile.
      if (runningTurn(this.#state.thread?.turns ?? [])) this.#report(error);
    });
  }

  setMode(mode: Mode): void {
    const target = this.#state.thread ?? this.#creating;
    if (mode !== 'fullAccess') this.host.save({ mode });
    if (mode !== 'fullAccess' || !target) this.store.set({ pickedMode: mode });
    if (!target) return;
    this.#enqueue(async () => {
      const { id } = await target;
      await this.host.request('reins/thread/permissions/set', { threadId: id, ...permissionsOf(mode) });
      const { thread } = this.#state;
      if (thread?.id === id) this.store.set({ thread: { ...thread, mode } });
    });
  }

  dismiss(notice: ChatState['notices'][number]): void {
    this.store.set({ notices: this.#state.notices.filter((other) => other !== notice) });
  }

  openLink(target: string): void {
    const { thread } = this.#state;
    if (thread) this.host.act({ type: 'openLink', target, cwd: thread.cwd });
  }

  async refreshSetup(): Promise<void> {
    const { host } = this.#state;
    if (host.type !== 'ready') return;
    try {
      this.store.set({ setup: await this.host.request('reins/setup/read', { cwd: host.cwd }), setupError: undefined });
    } catch (error) {
      this.store.set({ setupError: messageOf(error) });
    }
  }

  #receive(event: HostEvent): void {
    switch (event.type) {
      case 'state':
        this.store.set({ host: event.state, retry: undefined });
        void this.refreshSetup();
        void this.#resume();
        this.#sendHeldDraft();
        break;
      case 'notification': {
        const { method, params } = event.notification;
        this.store.setLazily(reduceChat(this.#state, event.notification));
        if (method === 'account/updated') void this.refreshSetup();
        if (!('threadId' in params) || params.threadId !== this.#state.threadId) break;
        if (method === 'reins/thread/outdated' || method === 'thread/reverted') void this.#resume();
        if (method === 'reins/changes/updated' || (method === 'turn/started' && this.#state.changes?.redo))
          void this.review.refresh();
        break;
      }
      case 'approvals':
        this.store.set({ approvals: event.waiting });
        break;
      case 'leftOut':
        this.store.set({ leftOut: event.parts });
        break;
      case 'changesOutdated':
        void this.review.refresh();
        break;
      case 'openThread':
        this.open(event.threadId);
        break;
      case 'newThread':
        this.open();
        break;
      case 'toggleThreads':
      case 'toggleSetup': {
        const screen = event.type === 'toggleThreads' ? 'threads' : 'setup';
        this.show(this.#state.screen === screen ? 'chat' : screen);
        break;
      }
      case 'focusComposer':
        this.show('chat');
        break;
      case 'configSaved':
        void this.refreshSetup();
        break;
    }
  }

  #sendHeldDraft(): void {
    const held = this.#sendsWhenReady;
    this.#sendsWhenReady = undefined;
    if (held === (this.#state.threadId ?? '')) this.send();
  }

  #select(threadId: string | undefined, thread?: OpenThread): void {
    this.store.set({
      threadId,
      thread,
      retry: undefined,
      changes: undefined,
      shortfall: undefined,
      rewinding: undefined,
    });
    this.host.save({ threadId });
  }

  /** The snapshot replaces the timeline. The server sends it before any later event, so nothing is missed or doubled. */
  async #resume(): Promise<void> {
    const { threadId, host } = this.#state;
    if (!threadId || host.type !== 'ready') return;
    try {
      const snapshot = await this.host.request('thread/resume', { threadId });
      if (this.#state.threadId !== threadId) return;
      // The server repeats a warning that still holds.
      const notices = this.#state.thread
        ? this.#state.notices.filter((notice) => notice.threadId !== threadId)
        : this.#state.notices;
      this.store.set({ thread: openThreadOf(snapshot), notices });
      void this.review.refresh();
      this.#sendHeldDraft();
    } catch (error) {
      if (this.#state.threadId !== threadId || this.#state.host.type !== 'ready') return;
      if (!this.#state.thread) this.open();
      this.#report(error);
    }
  }

  #create(cwd: string): Promise<OpenThread> {
    const { pickedMode } = this.#state;
    const creating = this.host
      .request('thread/start', { cwd, ...(pickedMode && permissionsOf(pickedMode)) })
      .then(openThreadOf);
    creating.then(
      (thread) => {
        if (this.#creating !== creating) return;
        // What was typed since belongs to the new thread.
        const draft = this.#state.drafts[''] ?? '';
        this.setDraft('');
        this.setDraft(draft, thread.id);
        this.#select(thread.id, thread);
        if (this.#state.screen === 'chat') this.host.act({ type: 'viewing', threadId: thread.id });
      },
      () => {
        if (this.#creating === creating) this.#creating = undefined;
      },
    );
    return creating;
  }

  #enqueue(work: () => Promise<void>): void {
    this.#queue = this.#queue.then(work).catch((error) => this.#report(error));
  }

  #report(error: unknown): void {
    this.store.set(
      withNotice(this.#state, { threadId: this.#state.threadId, severity: 'error', text: messageOf(error) }),
    );
  }
}
