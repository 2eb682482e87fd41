/** What holds a slot, and can be asked to give it up. */
export interface Holder {
  /** Since when it has had nothing to do, if so. */
  readonly idleSinceMs: number | undefined;
  /** It is about to release its slot. */
  readonly isLeaving: boolean;
  rest(): void;
}

/** Lets a set number of tasks have a server. The others queue, and take the places of idle ones. */
export class Slots {
  readonly #holders = new Set<Holder>();
  readonly #queue = new Map<Holder, () => void>();

  constructor(
    readonly size: number,
    private readonly idleMs: number,
  ) {}

  /** Whether one more would have to wait for a turn to end. */
  get isFull(): boolean {
    const busy = [...this.#holders].filter(({ idleSinceMs, isLeaving }) => idleSinceMs === undefined && !isLeaving);
    return busy.length + this.#queue.size >= this.size;
  }

  take(holder: Holder, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', () => this.#queue.delete(holder) && reject(signal.reason));
      this.#queue.set(holder, resolve);
      this.review();
    });
  }

  release(holder: Holder): void {
    this.#holders.delete(holder);
    this.review();
  }

  /** Admits those that fit, and sends idle ones to rest: to make room, or as their time is up. */
  review(): void {
    for (const [holder, admit] of this.#queue) {
      if (this.#holders.size >= this.size) break;
      this.#queue.delete(holder);
      this.#holders.add(holder);
      admit();
    }
    const holders = [...this.#holders];
    const wanted = this.#queue.size - holders.filter(({ isLeaving }) => isLeaving).length;
    const idle = holders.flatMap((holder) =>
      holder.idleSinceMs === undefined ? [] : { holder, since: holder.idleSinceMs },
    );
    for (const [index, { holder, since }] of idle.sort((a, b) => a.since - b.since).entries())
      if (index < wanted || Date.now() - since >= this.idleMs) holder.rest();
  }
}
