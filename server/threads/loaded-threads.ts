import type { Notification } from '../protocol/methods';
import { LiveThread } from './live-thread';
import type { Services } from './services';
import type { StoredThread } from './stored-thread';
import type { Subscriber } from './subscriber';

const defaultUnloadSeconds = 60;

/** The threads that are in memory. Each stays for as long as it runs or is followed, and a while longer. */
export class LoadedThreads {
  readonly #entries = new Map<string, { thread: LiveThread; idle?: NodeJS.Timeout }>();

  constructor(
    private readonly services: Services,
    private readonly broadcast: (notification: Notification) => void,
    private readonly onTurnEnd: (thread: StoredThread) => void,
  ) {}

  get ids(): string[] {
    return [...this.#entries.keys()];
  }

  get hasRunningTurn(): boolean {
    return [...this.#entries.values()].some(({ thread }) => thread.isRunning);
  }

  get(id: string): LiveThread | undefined {
    return this.#entries.get(id)?.thread;
  }

  add(stored: StoredThread): LiveThread {
    const { id } = stored.record;
    const thread = new LiveThread(stored, this.services, () => {
      this.#restartIdleTimer(id);
      this.onTurnEnd(stored);
    });
    this.#entries.set(id, { thread });
    this.#restartIdleTimer(id);
    return thread;
  }

  unsubscribe(id: string, subscriber: Subscriber): 'notLoaded' | 'notSubscribed' | 'unsubscribed' {
    const thread = this.get(id);
    if (!thread?.audience.leave(subscriber)) return thread ? 'notSubscribed' : 'notLoaded';
    this.#restartIdleTimer(id);
    return 'unsubscribed';
  }

  /** Stops the thread's turn and commands. It stays listed until then, so that no second copy is loaded meanwhile. */
  async unload(thread: LiveThread): Promise<void> {
    await thread.close();
    const entry = this.#entries.get(thread.id);
    if (entry?.thread === thread) {
      clearTimeout(entry.idle);
      this.#entries.delete(thread.id);
    }
    thread.audience.notify({
      method: 'thread/status/changed',
      params: { threadId: thread.id, status: { type: 'notLoaded' } },
    });
  }

  /** Interrupts the running turns, and waits until they are saved. */
  async close(): Promise<void> {
    await Promise.all([...this.#entries.values()].map(({ thread }) => thread.close()));
  }

  #restartIdleTimer(id: string): void {
    const entry = this.#entries.get(id);
    if (!entry) return;
    clearTimeout(entry.idle);
    const seconds = this.services.config.latest?.thread_unload_delay_secs ?? defaultUnloadSeconds;
    entry.idle = setTimeout(() => this.#rest(entry.thread).catch(console.error), Math.min(seconds, 86_400) * 1000);
  }

  /** A thread that is still followed gives up only its cache, which is most of its memory. */
  async #rest(thread: LiveThread): Promise<void> {
    if (thread.isRunning) return;
    thread.stored.forgetHistory();
    if (!thread.audience.isEmpty) return;
    await this.unload(thread);
    if (thread.stored.record.ephemeral) thread.stored.erase();
    this.broadcast({ method: 'thread/closed', params: { threadId: thread.id } });
  }
}
