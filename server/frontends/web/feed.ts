import { randomBytes } from 'node:crypto';
import type { Writable } from 'node:stream';
import { limits } from '../../protocol/limits';
import type { TaskEvent } from '../../protocol/web';

const keptBytes = 1024 * 1024;

/** One task's server-sent events. Each is encoded once, however many watch. */
export class Feed {
  /** With what each may leave unread. */
  readonly #watchers = new Map<Writable, number>();
  /** An id from another run of the backend says nothing about this one's events. */
  readonly #run = randomBytes(4).toString('hex');
  #last = 0;
  /** The latest events, up to number `#last`. */
  #kept: Buffer[] = [];
  #keptBytes = 0;
  #unsent: Buffer[] = [];

  constructor(private readonly snapshot: () => TaskEvent) {}

  get isWatched(): boolean {
    return this.#watchers.size > 0;
  }

  publish(event: TaskEvent): void {
    const frame = this.#frame(++this.#last, event);
    this.#kept.push(frame);
    this.#keptBytes += frame.length;
    if (this.#keptBytes > 2 * keptBytes) this.#forgetOldest();
    if (this.isWatched && this.#unsent.push(frame) === 1) setImmediate(() => this.#flush());
  }

  /** Sends what came after `lastEventId`, or a snapshot if that is no longer kept, and then the live events. */
  watch(watcher: Writable, lastEventId: string | undefined): void {
    this.#flush();
    const [, run, number] = /^(\w+)-(\d+)$/.exec(lastEventId ?? '') ?? [];
    const missed = this.#last - Number(number);
    const opening =
      run === this.#run && missed >= 0 && missed <= this.#kept.length
        ? Buffer.concat(this.#kept.slice(this.#kept.length - missed))
        : this.#frame(this.#last, this.snapshot());
    this.#watchers.set(watcher, limits.web.backlogBytes + opening.length);
    watcher.on('close', () => this.#watchers.delete(watcher)).write(opening);
  }

  /** Keeps proxies from closing a quiet stream, and shows which watchers have gone. */
  ping(): void {
    for (const watcher of this.#watchers.keys()) watcher.write(':\n\n');
  }

  /** A watcher that comes later gets a snapshot, unless it has missed nothing. */
  forget(): void {
    this.#kept = [];
    this.#keptBytes = 0;
  }

  close(): void {
    this.#flush();
    for (const watcher of this.#watchers.keys()) watcher.end();
    this.#watchers.clear();
  }

  #frame(number: number, event: TaskEvent): Buffer {
    return Buffer.from(`id: ${this.#run}-${number}\ndata: ${JSON.stringify(event)}\n\n`);
  }

  #forgetOldest(): void {
    let count = 0;
    while (this.#keptBytes > keptBytes) this.#keptBytes -= this.#kept[count++]?.length ?? 0;
    this.#kept = this.#kept.slice(count);
  }

  #flush(): void {
    if (this.#unsent.length === 0) return;
    const batch = Buffer.concat(this.#unsent.splice(0));
    for (const [watcher, allowed] of this.#watchers) {
      // It comes back with the id of the last event that it has read.
      if (watcher.writableLength > allowed) watcher.destroy();
      else watcher.write(batch);
    }
  }
}
