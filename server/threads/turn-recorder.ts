import type { ItemDelta } from '../client/timeline';
import { masked } from '../masking/known-secrets';
import type { HistoryItem } from '../model/history';
import { ModelError } from '../model/model';
import { messageOf } from '../protocol/errors';
import type { Item } from '../protocol/items';
import type { Notification } from '../protocol/methods';
import type { Turn, TurnError } from '../protocol/threads';
import type { TurnRecord } from '../store/records';
import type { NewItem } from '../tools/tool';
import type { Audience } from './audience';
import { newId } from './ids';
import type { Input } from './input';
import { OpenItems } from './open-items';
import type { StoredThread } from './stored-thread';
import { cutShort, saveUnfinishedTurn } from './unfinished';
import { turnView } from './views';

const turnError = (error: unknown): TurnError => ({
  message: masked(messageOf(error)),
  codexErrorInfo: error instanceof ModelError ? error.kind : 'other',
  additionalDetails: null,
});

/** Writes a turn down as it runs: each step is saved first, and announced after. */
export class TurnRecorder {
  readonly place: { threadId: string; turnId: string };
  hasNotes = false;
  readonly #open: OpenItems;
  #lastAnswer: Item | undefined;

  constructor(
    private readonly thread: StoredThread,
    private readonly audience: Audience,
    readonly stored: TurnRecord,
    /** Called when the store fails between steps. */
    fail: (error: unknown) => void,
  ) {
    this.place = { threadId: thread.record.id, turnId: stored.id };
    this.#open = new OpenItems({
      ...this.place,
      turnKey: stored.key,
      store: thread.store,
      notify: (delta) => audience.notify(delta),
      fail,
    });
  }

  /** Call it inside a transaction, and call the function that it returns once that has been committed. */
  saveInput({ content, clientId, message }: Input): () => void {
    const now = Date.now();
    const item: Item = {
      type: 'userMessage',
      id: newId(),
      clientId,
      content,
      ...(this.thread.record.settings.isPlanning && { 'reins/planning': true }),
      startedAtMs: now,
      completedAtMs: now,
    };
    this.thread.store.items.add(this.stored.key, item);
    this.thread.store.queuedInput.add(this.stored.key, message);
    return () => {
      this.#announceStart({ ...item, completedAtMs: null });
      this.#announceCompletion(item);
    };
  }

  /** For the model alone. Call it inside a transaction. */
  queueNote(note: HistoryItem): void {
    this.thread.store.queuedInput.add(this.stored.key, note);
    this.hasNotes = true;
  }

  takeInput(preamble: HistoryItem[]): void {
    const { key } = this.stored;
    this.thread.write(() => this.thread.extendHistory(key, [...preamble, ...this.thread.store.queuedInput.take(key)]));
    this.hasNotes = false;
  }

  start(fields: NewItem): Item {
    const item = { ...fields, id: newId(), startedAtMs: Date.now(), completedAtMs: null } as Item;
    const key = this.thread.write(() => this.thread.store.items.add(this.stored.key, item));
    this.#open.add(key, item);
    this.#announceStart(item);
    return item;
  }

  stream(itemId: string, method: ItemDelta['method'], delta: string, index?: number): void {
    this.#open.stream(itemId, method, delta, index);
  }

  current(itemId: string): Item {
    return this.#open.get(itemId).item;
  }

  openItems(): Item[] {
    return this.#open.all().map(({ item }) => item);
  }

  record(finished: Item | undefined, history: HistoryItem[]): void {
    const item = finished && { ...finished, completedAtMs: Date.now() };
    const key = item && this.#open.get(item.id).key;
    this.thread.write(() => {
      if (item && key) this.thread.store.items.update(this.stored.key, key, item);
      this.thread.extendHistory(this.stored.key, history);
    });
    if (!item) return;
    this.#open.remove(item.id);
    this.#announceCompletion(item);
  }

  /** Behind any delta that is still to go out. */
  notify(notification: Notification): void {
    this.#open.flush();
    this.audience.notify(notification);
  }

  /** Never throws. Returns the turn for `turn/completed`. */
  end(status: 'completed' | 'interrupted' | 'failed', cause: unknown): Turn {
    const completedMs = Date.now();
    let turn: TurnRecord = {
      ...this.stored,
      status,
      error: status === 'failed' ? turnError(cause) : null,
      completedMs,
      holder: null,
    };
    const items = this.#open.all().map(({ key, item }) => ({ key, item: cutShort(item, completedMs) }));
    const unfinished = status !== 'completed' || items.length > 0;
    this.#open.close();
    try {
      this.thread.write(() => {
        if (!unfinished && this.hasNotes) this.takeInput([]);
        if (unfinished) saveUnfinishedTurn(this.thread.store, turn, items);
        else this.thread.store.turns.update(turn);
        this.thread.update({ updatedMs: completedMs });
      });
    } catch (error) {
      // The store still has the turn as running, and closes it as abandoned once it can be written again.
      turn = { ...turn, status: 'failed', error: turnError(error) };
    }
    if (unfinished) this.thread.forgetHistory();
    for (const { item } of items) this.#announceCompletion(item);
    if (turn.error) this.notify({ method: 'error', params: { ...this.place, error: turn.error, willRetry: false } });
    return turnView(turn, 'summary', this.#lastAnswer ? [this.#lastAnswer] : []);
  }

  #announceStart(item: Item): void {
    this.notify({ method: 'item/started', params: { ...this.place, item, startedAtMs: item.startedAtMs } });
  }

  #announceCompletion(item: Item): void {
    if (item.type === 'agentMessage' && item.text) this.#lastAnswer = item;
    this.notify({
      method: 'item/completed',
      params: { ...this.place, item, completedAtMs: item.completedAtMs as number },
    });
  }
}
