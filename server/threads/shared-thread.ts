import { messageOf } from '../protocol/errors';
import type { Holder } from '../store/presence';
import { archived, type StoredThread } from './stored-thread';

const holderPollMs = 500;

/** Keeps a loaded thread in step with other processes, for as long as this one runs no turn of it. */
export class SharedThread {
  #watch: NodeJS.Timeout | undefined;
  /** The revision that subscribers have been shown. */
  #shown: number;

  constructor(
    private readonly stored: StoredThread,
    private readonly events: { outdated(): void; released(): void },
  ) {
    this.#shown = stored.record.revision;
  }

  get isHeldElsewhere(): boolean {
    return this.#watch !== undefined;
  }

  /** Returns the process that holds the thread, and keeps looking for as long as one does. */
  catchUp(): Holder | undefined {
    const holder = this.stored.refresh();
    this.close();
    this.#watch = holder && setTimeout(() => this.#poll(), holderPollMs);
    if (this.#shown !== this.stored.record.revision) this.events.outdated();
    this.markShown();
    return holder;
  }

  /** A transaction that fails if another process holds the thread. */
  write<T>(work: () => T): T {
    this.catchUp();
    let isOutdated = false;
    const result = this.stored.write(() => {
      this.stored.claim();
      isOutdated = this.#shown !== this.stored.record.revision;
      if (this.stored.record.archived) throw archived(this.stored.record.id);
      return work();
    });
    // The holder may have let go since the look above. A watch that went on would take our own turn for a dead one's.
    const wasHeld = this.isHeldElsewhere;
    this.close();
    this.markShown();
    if (isOutdated) this.events.outdated();
    if (wasHeld) this.events.released();
    return result;
  }

  markShown(): void {
    this.#shown = this.stored.record.revision;
  }

  close(): void {
    clearTimeout(this.#watch);
    this.#watch = undefined;
  }

  #poll(): void {
    try {
      if (!this.catchUp()) this.events.released();
    } catch (error) {
      this.close();
      console.error(messageOf(error));
    }
  }
}
