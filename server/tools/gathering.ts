const floodBytes = 256 * 1024;
const longestWaitMs = 10;

/** Passes output on as it comes until it turns into a flood, and then in large pieces, as each piece has a fixed cost. */
export class Gathering {
  #passed = 0;
  #held: Buffer | undefined;
  #used = 0;
  #timer: NodeJS.Timeout | undefined;

  /** A chunk is only valid during the call, here and in `push`. */
  constructor(private readonly pass: (chunk: Buffer) => void) {}

  push(chunk: Buffer): void {
    this.#passed += chunk.length;
    if (this.#used + chunk.length > floodBytes) this.flush();
    if (this.#passed < floodBytes || chunk.length > floodBytes) {
      this.pass(chunk);
      return;
    }
    this.#held ??= Buffer.allocUnsafeSlow(floodBytes);
    this.#used += chunk.copy(this.#held, this.#used);
    this.#timer ??= setTimeout(() => this.flush(), longestWaitMs);
  }

  flush(): void {
    clearTimeout(this.#timer);
    const held = this.#held?.subarray(0, this.#used);
    [this.#timer, this.#used] = [undefined, 0];
    if (held?.length) this.pass(held);
  }
}
