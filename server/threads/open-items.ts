import { applyDelta, type ItemDelta } from '../client/timeline';
import type { Item } from '../protocol/items';
import type { Store } from '../store/store';
import { afterThisEvent } from '../transport/outbox';

/** A crash loses at most this much of an item that is streaming. */
const checkpointMs = 500;

interface OpenItem {
  key: number;
  item: Item;
  unsaved: boolean;
}

interface PendingDelta {
  itemId: string;
  method: ItemDelta['method'];
  text: string;
  index: number | undefined;
}

interface Owner {
  threadId: string;
  turnId: string;
  turnKey: number;
  store: Store;
  notify(delta: ItemDelta): void;
  fail(error: unknown): void;
}

/** A turn's started items. It relays their deltas, and saves their progress now and then. */
export class OpenItems {
  readonly #items = new Map<string, OpenItem>();
  /** Deltas that arrive together leave as one, with no added delay. */
  #pending: PendingDelta | undefined;
  #checkpoint: NodeJS.Timeout | undefined;

  constructor(private readonly owner: Owner) {}

  add(key: number, item: Item): void {
    this.#items.set(item.id, { key, item, unsaved: false });
  }

  get(itemId: string): OpenItem {
    this.flush();
    const open = this.#items.get(itemId);
    if (!open) throw new Error(`Item ${itemId} is not open`);
    return open;
  }

  all(): OpenItem[] {
    this.flush();
    return [...this.#items.values()];
  }

  remove(itemId: string): void {
    this.#items.delete(itemId);
  }

  close(): void {
    clearTimeout(this.#checkpoint);
    this.#items.clear();
  }

  stream(itemId: string, method: ItemDelta['method'], text: string, index?: number): void {
    const pending = this.#pending;
    if (pending?.itemId === itemId && pending.method === method && pending.index === index) {
      pending.text += text;
      return;
    }
    this.flush();
    this.#pending = { itemId, method, text, index };
    afterThisEvent(() => this.flush());
  }

  flush(): void {
    const pending = this.#pending;
    this.#pending = undefined;
    const open = pending && this.#items.get(pending.itemId);
    if (!open) return;
    const delta = this.#toNotification(pending);
    open.item = applyDelta(open.item, delta);
    open.unsaved = true;
    this.owner.notify(delta);
    this.#checkpoint ??= setTimeout(() => this.#save(), checkpointMs);
  }

  #toNotification({ itemId, method, text: delta, index = 0 }: PendingDelta): ItemDelta {
    const place = { threadId: this.owner.threadId, turnId: this.owner.turnId, itemId };
    switch (method) {
      case 'item/reasoning/summaryPartAdded':
        return { method, params: { ...place, summaryIndex: index } };
      case 'item/reasoning/summaryTextDelta':
        return { method, params: { ...place, delta, summaryIndex: index } };
      case 'item/reasoning/textDelta':
        return { method, params: { ...place, delta, contentIndex: index } };
      default:
        return { method, params: { ...place, delta } };
    }
  }

  #save(): void {
    this.#checkpoint = undefined;
    const { store, turnKey } = this.owner;
    try {
      for (const open of this.#items.values()) {
        if (open.unsaved) store.transaction(() => store.items.update(turnKey, open.key, open.item));
        open.unsaved = false;
      }
    } catch (error) {
      this.owner.fail(error);
    }
  }
}
