import type { Host, Message } from '../server/client/host';
import { type Mode, modes } from '../server/client/modes';
import { runningTurn } from '../server/client/timeline';
import { type ChatState, currentModel, focusAttachment, isRunning, type OpenThread, openThreadOf } from './chat-state';
import type { Drafts } from './drafts';
import type { Queues } from './queues';
import type { Store } from './store';

const permissionsOf = (mode: Mode) => ({ approvalPolicy: modes[mode].approvalPolicy, sandbox: modes[mode].sandbox });

/** After a longer absence, a message that went out by itself would be a surprise. */
const queueLapsesSeconds = 600;
const serverIsComing = ['starting', 'connecting', 'reconnecting'];

interface Surroundings {
  host: Host;
  store: Store<ChatState>;
  drafts: Drafts;
  queues: Queues;
  report(error: unknown): void;
  /** Shows a thread that has just been made. */
  adopt(thread: OpenThread): void;
}

/** Gets messages, and all else that needs a thread, to the server in the order in which the user gave them. */
export class Sender {
  #order: Promise<void> = Promise.resolve();
  /** The new thread that the first message is creating, for the messages that follow hard on it. */
  #creating: Promise<OpenThread> | undefined;
  /** What the user did before the server or the thread was there to take it. */
  #held: (() => void) | undefined;
  /** Requests that will start a turn, or have and are yet to be heard of. */
  #starting = 0;
  /** For the queue of a thread that is no longer open. */
  readonly #threads = new Map<string, OpenThread>();
  /** The turns whose end has been dealt with, as a notification and a snapshot may both tell of it. */
  readonly #endedTurns = new Set<string>();

  constructor(private readonly chat: Surroundings) {}

  get #state() {
    return this.chat.store.state;
  }

  /** Another thread is being opened. */
  leave(): void {
    this.#creating = undefined;
    this.#held = undefined;
  }

  /** The server or the thread has arrived. */
  resume(): void {
    const held = this.#held;
    this.#held = undefined;
    held?.();
  }

  /** During a turn, the draft steers that turn or joins the queue. If it cannot be sent, it returns to the composer. */
  sendDraft({ queued = false } = {}): void {
    const { host, drafts, queues, store } = this.chat;
    const { text, attachments } = drafts.get();
    if (!text.trim() && attachments.length === 0) return;
    if (this.#holds(() => drafts.get().text === text && this.sendDraft({ queued }))) return;
    const { thread, editorFocus } = this.#state;
    const seen = focusAttachment(this.#state, attachments);
    const message = drafts.take();
    drafts.remember(text);
    // The model need not be told again until the user looks at something else.
    if (seen) store.set({ dismissedFocus: editorFocus });
    const whole = { text, attachments: [...message.attachments, ...(seen ? [seen] : [])] };
    if (queued && thread && (runningTurn(thread.turns) || this.#starting > 0)) {
      this.#threads.set(thread.id, thread);
      if (host.enqueue) this.#submit(thread, whole, host.enqueue);
      else queues.add(thread.id, whole);
    } else this.send(whole);
  }

  send(message: Message): void {
    if (this.#holds(() => this.send(message))) return;
    const { threadId, notices, messagesSent } = this.#state;
    this.chat.store.set({
      notices: notices.filter((notice) => notice.threadId !== threadId),
      messagesSent: messagesSent + 1,
    });
    this.#submit(this.#target(), message);
  }

  /** A turn has ended well. */
  sendNext(threadId: string, turnId: string): void {
    const thread = this.#state.thread?.id === threadId ? this.#state.thread : this.#threads.get(threadId);
    if (!thread || this.#endedTurns.has(turnId)) return;
    this.#endedTurns.add(turnId);
    const message = this.chat.queues.take(threadId);
    if (message) this.#submit(thread, message);
  }

  /** During a reload or a cut, the turn that a queue waits for may have ended. */
  catchUpQueues(): void {
    const { request } = this.chat.host;
    const catchUp = async (threadId: string) => {
      this.#threads.set(threadId, openThreadOf(await request('thread/resume', { threadId, excludeTurns: true })));
      const [turn] = (await request('thread/turns/list', { threadId, limit: 1, itemsView: 'notLoaded' })).data;
      const isRecent = Date.now() / 1000 - (turn?.completedAt ?? 0) < queueLapsesSeconds;
      if (turn?.status === 'completed' && isRecent) this.sendNext(threadId, turn.id);
    };
    // The thread may be gone, or another server's.
    for (const threadId of Object.keys(this.#state.queues)) catchUp(threadId).catch(() => {});
  }

  /** Makes the thread first, if there is none yet. */
  withThread(work: (threadId: string) => Promise<unknown>): void {
    if (this.#holds(() => this.withThread(work))) return;
    const target = this.#target();
    this.#inOrder(async () => void (await work((await target).id)));
  }

  setMode(mode: Mode): void {
    const { host, store } = this.chat;
    const target = this.#state.thread ?? this.#creating;
    if (mode !== 'fullAccess') host.save({ mode });
    if (mode !== 'fullAccess' || !target) store.set({ pickedMode: mode });
    if (!target) return;
    this.#inOrder(async () => {
      const { id } = await target;
      await host.request('reins/thread/permissions/set', { threadId: id, ...permissionsOf(mode) });
      const { thread } = this.#state;
      if (thread?.id === id) store.set({ thread: { ...thread, mode } });
    });
  }

  /** Plan mode leaves the thread's own mode as it is, for when the plan is carried out. */
  setPlanning(isPlanning: boolean): void {
    const { threadId = '', planning: before } = this.#state;
    const planning = [...before.filter((id) => id !== threadId), ...(isPlanning ? [threadId] : [])];
    this.chat.store.set({ planning });
    this.chat.host.save({ planning });
    if (isRunning(this.#state))
      this.withThread((id) => this.chat.host.request('reins/thread/planning/set', { threadId: id, isPlanning }));
  }

  #holds(later: () => void): boolean {
    const { host, threadId, thread } = this.#state;
    const isReady = host.type === 'ready' && (!threadId || thread !== undefined);
    if (!isReady && (host.type === 'ready' || serverIsComing.includes(host.type))) this.#held = later;
    return !isReady;
  }

  #target(): OpenThread | Promise<OpenThread> {
    const { thread } = this.#state;
    this.#creating = thread ? undefined : (this.#creating ?? this.#create());
    return thread ?? (this.#creating as Promise<OpenThread>);
  }

  #submit(
    target: OpenThread | Promise<OpenThread>,
    message: Message,
    deliver: Host['enqueue'] = (params) => this.chat.host.request('turn/start', params),
  ): void {
    const isPlanning = this.#state.planning.includes('id' in target ? target.id : '');
    this.#starting++;
    this.#inOrder(async () => {
      let to: OpenThread | undefined;
      try {
        to = await target;
        const { setup, host, effort } = this.#state;
        const roots = host.type === 'ready' && host.roots.includes(to.cwd) ? host.roots : [];
        await deliver({
          threadId: to.id,
          input: [
            ...(message.text.trim() ? [{ type: 'text' as const, text: message.text }] : []),
            ...message.attachments,
          ],
          model: currentModel({ thread: to, setup }),
          effort,
          collaborationMode: { mode: isPlanning ? 'plan' : 'default' },
          'reins/roots': roots,
        });
      } catch (error) {
        this.chat.drafts.restore(message, to?.id ?? '');
        throw error;
      } finally {
        this.#starting--;
      }
    });
  }

  #create(): Promise<OpenThread> {
    const { pickedMode, host, usesWorktree } = this.#state;
    const cwd = host.type === 'ready' ? host.cwd : undefined;
    const params = {
      cwd,
      ...(pickedMode && permissionsOf(pickedMode)),
      ...(usesWorktree && { 'reins/worktree': true }),
    };
    const creating = this.chat.host.request('thread/start', params).then(openThreadOf);
    creating.then(
      (thread) => {
        if (this.#creating !== creating) return;
        // What was typed since belongs to the new thread.
        this.chat.drafts.restore(this.chat.drafts.take(''), thread.id);
        const isPlanning = this.#state.planning.includes('');
        this.setPlanning(false);
        this.chat.adopt(thread);
        this.setPlanning(isPlanning);
      },
      () => {
        if (this.#creating === creating) this.#creating = undefined;
      },
    );
    return creating;
  }

  #inOrder(work: () => Promise<void>): void {
    this.#order = this.#order.then(work).catch(this.chat.report);
  }
}
