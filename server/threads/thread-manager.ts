import { version } from '../installation';
import { invalidRequest } from '../protocol/errors';
import type { Notification } from '../protocol/methods';
import type { Thread } from '../protocol/threads';
import { noTokens, type ThreadRecord } from '../store/records';
import type { Store } from '../store/store';
import { worktreeOf } from '../worktree/places';
import { newId } from './ids';
import type { LiveThread } from './live-thread';
import { LoadedThreads } from './loaded-threads';
import type { Services } from './services';
import { initialSettings, type Overrides, overrideSettings } from './settings';
import { archived, notFound, StoredThread } from './stored-thread';
import type { Subscriber } from './subscriber';
import { TimelinePages } from './timeline-pages';
import { threadView } from './views';

const indexAfterMs = 1000;

/** Creates, finds, renames and removes threads, loaded or not. */
export class ThreadManager {
  readonly loaded: LoadedThreads;
  #indexing: NodeJS.Timeout | undefined;

  constructor(
    private readonly services: Services,
    /** Tells every client, as their lists of threads change. */
    private readonly broadcast: (notification: Notification) => void,
  ) {
    this.loaded = new LoadedThreads(services, broadcast, ({ record }) => {
      if (!record.ephemeral) this.indexSoon();
    });
  }

  start(overrides: Overrides, ephemeral: boolean, subscriber: Subscriber): LiveThread {
    const id = this.#newId(overrides);
    return this.#create({ id, settings: initialSettings(overrides, this.services.config), ephemeral }, subscriber);
  }

  async startInWorktree(overrides: Overrides, subscriber: Subscriber): Promise<LiveThread> {
    const settings = initialSettings(overrides, this.services.config);
    const { makeWorktree, removeWorktree } = await import('../worktree/lifecycle');
    const { worktree, cwd } = await makeWorktree(settings.cwd, this.services.config.read(settings));
    try {
      return this.#create({ id: this.#newId(overrides), settings: { ...settings, cwd }, worktree }, subscriber);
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
    const preview = count > 0 ? record.preview : '';
    const fields = { id: this.#newId(overrides), settings, ephemeral, worktree, forkedFrom: id, preview };
    return this.#create(fields, subscriber, (store) => {
      const copied = ended.slice(0, count);
      // Another window may have rewound it, after which the keys of those turns may be another thread's.
      const now = source.turns.list(id);
      if (copied.some((turn, index) => turn.id !== now[index]?.id))
        throw invalidRequest('The thread has just been changed in another window. Try again.');
      for (const turn of copied) store.copyTurn(source, turn, fields.id);
      const leftOut = turns.slice(count).map((turn) => turn.id);
      store.copyLedger(source, id, fields.id, leftOut);
    });
  }

  load(id: string): LiveThread {
    const loaded = this.loaded.get(id);
    if (loaded) return loaded;
    const stored = this.#find(id);
    if (stored.record.archived) throw archived(id);
    return this.loaded.add(stored);
  }

  /** Neither this nor `pages` loads the thread. */
  read(id: string, includeTurns: boolean): Thread {
    const loaded = this.loaded.get(id);
    if (loaded) return loaded.view(includeTurns);
    const { store, record } = this.#current(id);
    return threadView(record, { type: 'notLoaded' }, includeTurns ? new TimelinePages(store, id).whole() : []);
  }

  pages(id: string): TimelinePages {
    return this.loaded.get(id)?.pages() ?? new TimelinePages(this.#current(id).store, id);
  }

  /** A stored thread with its status, also if another window runs it. */
  listed(record: ThreadRecord): Thread {
    const { stores, presence } = this.services;
    const holder = stores.durable.turns.last(record.id)?.holder;
    if (holder && presence.isAnotherLiveProcess(holder)) return threadView(record, { type: 'active', activeFlags: [] });
    return threadView(record, this.loaded.get(record.id)?.status ?? { type: 'notLoaded' });
  }

  /** Readies the search in a quiet moment. A search does what is left. */
  indexSoon(): void {
    clearTimeout(this.#indexing);
    this.#indexing = setTimeout(() => this.services.stores.durable.search.catchUp().catch(console.error), indexAfterMs);
  }

  rename(threadId: string, threadName: string): void {
    const stored = this.loaded.get(threadId)?.stored ?? this.#find(threadId);
    stored.write(() => stored.store.threads.rename(threadId, threadName));
    stored.record = { ...stored.record, name: threadName };
    this.broadcast({ method: 'thread/name/updated', params: { threadId, threadName } });
  }

  async archive(threadId: string, isArchived: boolean): Promise<void> {
    if (this.loaded.get(threadId)?.stored.record.ephemeral)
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

  async close(): Promise<void> {
    await this.loaded.close();
    clearTimeout(this.#indexing);
  }

  #create(
    fields: Partial<ThreadRecord> & Pick<ThreadRecord, 'id' | 'settings'>,
    subscriber: Subscriber,
    fill?: (store: Store) => void,
  ): LiveThread {
    const now = Date.now();
    const record: ThreadRecord = {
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
      fill?.(store);
    });
    const thread = this.loaded.add(new StoredThread(store, this.services.presence, record));
    thread.audience.join(subscriber);
    this.broadcast({ method: 'thread/started', params: { thread: threadView(record, thread.status) } });
    return thread;
  }

  #newId({ 'reins/id': id }: Overrides): string {
    if (id && (this.loaded.get(id) || this.services.stores.durable.threads.get(id)))
      throw invalidRequest(`There is already a thread with the id ${id}`);
    return id ?? newId();
  }

  #find(id: string): StoredThread {
    const store = this.services.stores.durable;
    const record = store.threads.get(id);
    if (!record) throw notFound(id);
    return new StoredThread(store, this.services.presence, record);
  }

  /** Up to date, and with no turn left running by a dead process. */
  #current(id: string): StoredThread {
    const loaded = this.loaded.get(id);
    const stored = loaded?.stored ?? this.#find(id);
    if (!loaded?.isRunning) stored.refresh();
    return stored;
  }

  async #unload(id: string): Promise<StoredThread> {
    const thread = this.loaded.get(id);
    if (thread) await this.loaded.unload(thread);
    return thread?.stored ?? this.#find(id);
  }
}
