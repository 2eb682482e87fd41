import { randomUUID } from 'node:crypto';
import { version } from '../installation';
import { invalidRequest } from '../protocol/errors';
import type { Notification } from '../protocol/methods';
import type { Thread } from '../protocol/threads';
import { noTokens, type ThreadRecord, type ThreadSettings } from '../store/records';
import type { Store } from '../store/store';
import type { ThreadQuery } from '../store/thread-table';
import { worktreeOf } from '../worktree/places';
import { LiveThread } from './live-thread';
import type { Services } from './services';
import { initialSettings, type Overrides, overrideSettings } from './settings';
import { archived, notFound, StoredThread } from './stored-thread';
import type { Subscriber } from './subscriber';
import { TimelinePages } from './timeline-pages';
import { threadView } from './views';

const defaultUnloadSeconds = 60;
const indexAfterMs = 1000;

/** Creates, finds and lists threads, and owns the loaded ones. */
export class ThreadManager {
  readonly #loaded = new Map<string, { thread: LiveThread; idle?: NodeJS.Timeout }>();
  #indexing: NodeJS.Timeout | undefined;

  constructor(
    private readonly services: Services,
    /** Tells every client, as their lists of threads change. */
    private readonly broadcast: (notification: Notification) => void,
  ) {}

  get loadedIds(): string[] {
    return [...this.#loaded.keys()];
  }

  get hasRunningTurn(): boolean {
    return [...this.#loaded.values()].some(({ thread }) => thread.isRunning);
  }

  start(overrides: Overrides, ephemeral: boolean, subscriber: Subscriber): LiveThread {
    return this.#create(
      { id: this.#newId(overrides), settings: initialSettings(overrides, this.services.config), ephemeral },
      subscriber,
      () => {},
    );
  }

  async startInWorktree(overrides: Overrides, subscriber: Subscriber): Promise<LiveThread> {
    const settings = initialSettings(overrides, this.services.config);
    const { makeWorktree, removeWorktree } = await import('../worktree/lifecycle');
    const { worktree, cwd } = await makeWorktree(settings.cwd, this.services.config.read(settings));
    try {
      return this.#create(
        { id: this.#newId(overrides), settings: { ...settings, cwd }, worktree },
        subscriber,
        () => {},
      );
    } catch (error) {
      await removeWorktree(worktree);
      throw error;
    }
  }

  /** What the user allowed for the one thread is not allowed for the other. */
  fork(
    id: string,
    lastTurnId: string | undefined,
    overrides: Overrides,
    ephemeral: boolean,
    subscriber: Subscriber,
  ): LiveThread {
    const { store: source, record } = this.#current(id);
    const turns = source.turns.list(id);
    const ended = turns.filter(({ status }) => status !== 'inProgress');
    const count = lastTurnId ? ended.findIndex((turn) => turn.id === lastTurnId) + 1 : ended.length;
    if (lastTurnId && count === 0) throw invalidRequest(`The thread has no ended turn with id ${lastTurnId}`);
    const settings = overrideSettings({ ...record.settings, grants: [] }, overrides, this.services.config);
    const worktree = worktreeOf({ ...record, settings });
    return this.#create(
      {
        id: this.#newId(overrides),
        settings,
        ephemeral,
        worktree,
        forkedFrom: id,
        preview: count > 0 ? record.preview : '',
      },
      subscriber,
      (store, forkId) => {
        // Another window may have rewound it, after which the keys of those turns may be another thread's.
        const now = source.turns.list(id);
        if (ended.slice(0, count).some((turn, index) => turn.id !== now[index]?.id))
          throw invalidRequest('The thread has just been changed in another window. Try again.');
        for (const turn of ended.slice(0, count)) store.copyTurn(source, turn, forkId);
        store.copyLedger(
          source,
          id,
          forkId,
          turns.slice(count).map((turn) => turn.id),
        );
      },
    );
  }

  load(id: string): LiveThread {
    const loaded = this.#loaded.get(id)?.thread;
    if (loaded) return loaded;
    const stored = this.#find(id);
    if (stored.record.archived) throw archived(id);
    return this.#keep(stored);
  }

  /** Neither this nor `pages` loads the thread. */
  read(id: string, includeTurns: boolean): Thread {
    const loaded = this.#loaded.get(id)?.thread;
    if (loaded) return loaded.view(includeTurns);
    const { store, record } = this.#current(id);
    return threadView(record, { type: 'notLoaded' }, includeTurns ? new TimelinePages(store, id).whole() : []);
  }

  pages(id: string): TimelinePages {
    return this.#loaded.get(id)?.thread.pages() ?? new TimelinePages(this.#current(id).store, id);
  }

  list(query: ThreadQuery): { record: ThreadRecord; thread: Thread }[] {
    const records = this.services.stores.durable.threads.list(query);
    return records.map((record) => ({ record, thread: this.listed(record) }));
  }

  /** A stored thread with its status, also if another window runs it. */
  listed(record: ThreadRecord): Thread {
    const { stores, presence } = this.services;
    const holder = stores.durable.turns.last(record.id)?.holder;
    if (holder && presence.isAnotherLiveProcess(holder)) return threadView(record, { type: 'active', activeFlags: [] });
    return threadView(record, this.#loaded.get(record.id)?.thread.status ?? { type: 'notLoaded' });
  }

  /** Readies the search in a quiet moment. A search does what is left. */
  indexSoon(): void {
    clearTimeout(this.#indexing);
    this.#indexing = setTimeout(() => this.services.stores.durable.search.catchUp().catch(console.error), indexAfterMs);
  }

  rename(threadId: string, threadName: string): void {
    const stored = this.#loaded.get(threadId)?.thread.stored ?? this.#find(threadId);
    stored.write(() => stored.store.threads.rename(threadId, threadName));
    stored.record = { ...stored.record, name: threadName };
    this.broadcast({ method: 'thread/name/updated', params: { threadId, threadName } });
  }

  async archive(threadId: string, isArchived: boolean): Promise<void> {
    if (this.#loaded.get(threadId)?.thread.stored.record.ephemeral)
      throw invalidRequest('An ephemeral thread is not stored, so it cannot be archived.');
    const stored = isArchived ? await this.#unload(threadId) : this.#find(threadId);
    if (stored.record.archived !== isArchived) {
      stored.write(() => {
        stored.claim();
        stored.update({ archived: isArchived });
      });
    }
    this.broadcast({ method: isArchived ? 'thread/archived' : 'thread/unarchived', params: { threadId } });
  }

  async delete(threadId: string): Promise<void> {
    const stored = await this.#unload(threadId);
    stored.erase();
    const { worktree } = stored.record;
    if (worktree && !this.services.stores.durable.threads.usesWorktree(worktree.path)) {
      const { removeWorktree } = await import('../worktree/lifecycle');
      await removeWorktree(worktree).catch(console.error);
    }
    this.broadcast({ method: 'thread/deleted', params: { threadId } });
  }

  unsubscribe(id: string, subscriber: Subscriber): 'notLoaded' | 'notSubscribed' | 'unsubscribed' {
    const thread = this.#loaded.get(id)?.thread;
    if (!thread?.audience.leave(subscriber)) return thread ? 'notSubscribed' : 'notLoaded';
    this.#restartIdleTimer(id);
    return 'unsubscribed';
  }

  /** Interrupts the running turns, and waits until they are saved. */
  async close(): Promise<void> {
    await Promise.all([...this.#loaded.values()].map(({ thread }) => thread.close()));
    clearTimeout(this.#indexing);
  }

  #create(
    fields: Partial<ThreadRecord> & { settings: ThreadSettings },
    subscriber: Subscriber,
    fill: (store: Store, id: string) => void,
  ): LiveThread {
    const now = Date.now();
    const record: ThreadRecord = {
      id: randomUUID(),
      forkedFrom: null,
      originator: subscriber.name,
      cliVersion: version,
      createdMs: now,
      updatedMs: now,
      revision: 0,
      preview: '',
      name: null,
      archived: false,
      worktree: null,
      usage: { total: noTokens },
      ...fields,
    };
    const store = this.services.stores[record.ephemeral ? 'ephemeral' : 'durable'];
    store.transaction(() => {
      store.threads.add(record);
      fill(store, record.id);
    });
    const thread = this.#keep(new StoredThread(store, this.services.presence, record));
    thread.audience.join(subscriber);
    this.broadcast({ method: 'thread/started', params: { thread: threadView(record, thread.status) } });
    return thread;
  }

  #newId({ 'reins/id': id }: Overrides): string {
    if (id && (this.#loaded.has(id) || this.services.stores.durable.threads.get(id)))
      throw invalidRequest(`There is already a thread with the id ${id}`);
    return id ?? randomUUID();
  }

  #find(id: string): StoredThread {
    const store = this.services.stores.durable;
    const record = store.threads.get(id);
    if (!record) throw notFound(id);
    return new StoredThread(store, this.services.presence, record);
  }

  /** Up to date, and with no turn left running by a dead process. */
  #current(id: string): StoredThread {
    const loaded = this.#loaded.get(id)?.thread;
    const stored = loaded?.stored ?? this.#find(id);
    if (!loaded?.isRunning) stored.refresh();
    return stored;
  }

  #keep(stored: StoredThread): LiveThread {
    const { id } = stored.record;
    const thread = new LiveThread(stored, this.services, () => {
      this.#restartIdleTimer(id);
      if (!stored.record.ephemeral) this.indexSoon();
    });
    this.#loaded.set(id, { thread });
    this.#restartIdleTimer(id);
    return thread;
  }

  /** Stops the thread's turn and commands. It stays listed until then, so that no second copy is loaded meanwhile. */
  async #unload(threadId: string): Promise<StoredThread> {
    const entry = this.#loaded.get(threadId);
    if (!entry) return this.#find(threadId);
    await entry.thread.close();
    clearTimeout(entry.idle);
    if (this.#loaded.get(threadId) === entry) this.#loaded.delete(threadId);
    entry.thread.audience.notify({
      method: 'thread/status/changed',
      params: { threadId, status: { type: 'notLoaded' } },
    });
    return entry.thread.stored;
  }

  #restartIdleTimer(id: string): void {
    const entry = this.#loaded.get(id);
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
    const stored = await this.#unload(thread.id);
    if (stored.record.ephemeral) stored.erase();
    this.broadcast({ method: 'thread/closed', params: { threadId: thread.id } });
  }
}
