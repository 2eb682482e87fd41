import type { ConfigLayers } from '../config/layers';
import type { Config } from '../config/schema';
import { extendVisible } from '../model/compacted';
import type { HistoryItem } from '../model/history';
import { invalidRequest } from '../protocol/errors';
import type { Holder, Presence } from '../store/presence';
import type { ThreadRecord, TurnRecord } from '../store/records';
import type { Store } from '../store/store';
import { newId } from './ids';
import { saveAbandonedTurn } from './unfinished';

export const heldBy = ({ client, pid }: Holder) =>
  `This thread is running in another window (${client}, process ${pid}).`;

export const notFound = (id: string) => invalidRequest(`Thread not found: ${id}`);
export const archived = (id: string) => invalidRequest(`The thread is archived: ${id}. Unarchive it first.`);

/** A thread's stored state, cached. Other processes share the store: a thread belongs to the one that runs its turn. */
export class StoredThread {
  /** A client's own MCP servers. They hold its secrets, so they are no part of the record. */
  lentServers: Config['mcp_servers'];
  #history: HistoryItem[] | undefined;

  constructor(
    readonly store: Store,
    private readonly presence: Presence,
    public record: ThreadRecord,
  ) {}

  get history(): HistoryItem[] {
    this.#history ??= extendVisible([], this.store.history.ofThread(this.record.id));
    return this.#history;
  }

  readConfig(layers: ConfigLayers): Config {
    const config = layers.read(this.record.settings);
    return this.lentServers ? { ...config, mcp_servers: { ...this.lentServers, ...config.mcp_servers } } : config;
  }

  forgetHistory(): void {
    this.#history = undefined;
  }

  /**
   * Catches up with other processes, and closes a turn that a dead one left running. Returns the live process that holds
   * the thread, if there is one. Not for use while this process runs a turn of the thread.
   */
  refresh(): Holder | undefined {
    const { store } = this;
    const { id } = this.record;
    const abandoned = () => {
      const turn = store.turns.last(id);
      return turn?.holder && !this.presence.isAnotherLiveProcess(turn.holder) ? turn : undefined;
    };
    // Looked at again under the write lock, as another process may be doing the same.
    if (abandoned()) {
      store.transaction(() => {
        const [turn, record] = [abandoned(), store.threads.get(id)];
        if (!turn || !record) return;
        saveAbandonedTurn(store, id, turn);
        store.threads.update({ ...record, revision: record.revision + 1 });
      });
    }
    const latest = store.threads.get(id);
    if (!latest) throw notFound(id);
    if (latest.revision !== this.record.revision) this.forgetHistory();
    this.record = { ...this.record, ...latest };
    return store.turns.last(id)?.holder ?? undefined;
  }

  /** Refreshes, and throws if another process holds the thread. Call it inside the transaction that writes. */
  claim(): void {
    const holder = this.refresh();
    if (holder) throw invalidRequest(`${heldBy(holder)} Wait for its turn to end, or stop it there.`);
  }

  /** Runs `work` in a transaction. If that fails, the cache is as it was. */
  write<T>(work: () => T): T {
    const before = this.record;
    try {
      return this.store.transaction(work);
    } catch (error) {
      this.record = before;
      this.forgetHistory();
      throw error;
    }
  }

  /** Call it inside `write`. */
  update(changes: Partial<ThreadRecord>): void {
    this.record = { ...this.record, ...changes, revision: this.record.revision + 1 };
    this.store.threads.update(this.record);
  }

  /** The new turn makes this process the thread's holder, on behalf of `client`. Call it inside `write`. */
  addTurn(client: string): TurnRecord {
    const holder = this.presence.holder(client);
    this.store.dropRewound(this.record.id);
    return this.store.turns.add(this.record.id, {
      id: newId(),
      status: 'inProgress',
      error: null,
      startedMs: Date.now(),
      completedMs: null,
      holder,
    });
  }

  /** Call it inside `write`. */
  dropTurnsFrom(key: number): void {
    this.store.deleteTurnsFrom(this.record.id, key);
    this.noteTurnsChanged();
  }

  /** Call it inside `write`, after turns have left the thread or come back. */
  noteTurnsChanged(preview = this.record.preview): void {
    const { id, usage } = this.record;
    this.forgetHistory();
    this.update({
      usage: { total: usage.total },
      preview: this.store.turns.last(id) ? preview : '',
      updatedMs: Date.now(),
    });
  }

  erase(): void {
    this.write(() => {
      this.claim();
      this.store.deleteThread(this.record.id);
    });
    this.store.scrub();
  }

  /** Call it inside `write`. */
  extendHistory(turnKey: number, entries: HistoryItem[]): void {
    this.store.history.extend(turnKey, entries);
    if (this.#history) extendVisible(this.#history, entries);
  }
}
