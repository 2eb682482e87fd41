/**
 * Whether a client has left too much unread. Its largest message does not count: the snapshot of a long thread may
 * alone be over the limit, and is the only way for its reader to catch up.
 */
export class Backlog {
  #largest = 0;

  constructor(private readonly limit: number) {}

  /** Ask before each write of `next` bytes. */
  isOver(unread: number, next: number): boolean {
    if (unread === 0) this.#largest = 0;
    const isOver = unread > this.limit + this.#largest;
    this.#largest = Math.max(this.#largest, next);
    return isOver;
  }
}
