// Masking for what a turn streams and adds to the history.
import type { ItemDelta } from '../client/timeline';
import type { HistoryItem } from '../model/history';
import { currentMask, maskedFields } from './known-secrets';
import { MaskStream } from './mask';

/** The model's own output goes back to it as it came: providers seal parts of it, and it holds nothing new to the model. */
export const maskedForModel = (item: HistoryItem): HistoryItem =>
  'output' in item || (item.type === 'message' && item.role === 'user') ? maskedFields(item) : item;

type Send = (itemId: string, method: ItemDelta['method'], delta: string, index?: number) => void;

export class MaskedDeltas {
  readonly #open = new Map<string, { method: ItemDelta['method']; index: number | undefined; stream: MaskStream }>();

  constructor(private readonly send: Send) {}

  readonly push: Send = (itemId, method, delta, index) => {
    const last = this.#open.get(itemId);
    if (last?.method !== method || last.index !== index) this.end(itemId);
    const open = this.#open.get(itemId) ?? { method, index, stream: new MaskStream(currentMask) };
    this.#open.set(itemId, open);
    const text = open.stream.push(delta);
    if (text || !delta) this.send(itemId, method, text, index);
  };

  /** Sends what has been held back. */
  end(itemId: string): void {
    const open = this.#open.get(itemId);
    this.#open.delete(itemId);
    const rest = open?.stream.end();
    if (open && rest) this.send(itemId, open.method, rest, open.index);
  }
}
