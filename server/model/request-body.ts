/** The lists of the last request that was made from a history, by their names. They go when the history does. */
const lastRequests = new WeakMap<object, Map<string, WrittenList>>();

/**
 * The JSON of a request, in pieces. Its lists only grow from one request to the next, so each entry is written once.
 * As bytes they are also outside the heap, which would otherwise fill up with copies of the thread.
 */
export function encodeBody(history: object, body: object): Buffer[] {
  const lists = lastRequests.get(history) ?? new Map<string, WrittenList>();
  lastRequests.set(history, lists);
  const pieces: Buffer[] = [];
  let text = '{';
  for (const [index, [name, value]] of Object.entries(body)
    .filter(([, value]) => value !== undefined)
    .entries()) {
    text += `${index > 0 ? ',' : ''}${JSON.stringify(name)}:`;
    if (!Array.isArray(value)) {
      text += JSON.stringify(value);
      continue;
    }
    const list = lists.get(name) ?? new WrittenList();
    lists.set(name, list);
    pieces.push(Buffer.from(`${text}[`), list.write(value));
    text = ']';
  }
  return [...pieces, Buffer.from(`${text}}`)];
}

class WrittenList {
  #entries: { value: unknown; end: number }[] = [];
  #bytes = Buffer.alloc(0);

  /** The values, with commas between them. Bytes that have been handed out never change, as a socket may still read them. */
  write(values: unknown[]): Buffer {
    const changed = this.#entries.findIndex(({ value }, index) => !isSame(value, values[index]));
    if (changed >= 0) this.#entries.length = changed;
    let end = this.#entries.at(-1)?.end ?? 0;
    if (changed >= 0) this.#bytes = this.#bytes.subarray(0, end);
    for (const value of values.slice(this.#entries.length)) {
      const json = `${end > 0 ? ',' : ''}${JSON.stringify(value)}`;
      const needed = end + Buffer.byteLength(json);
      if (needed > this.#bytes.length) this.#grow(end, 2 * needed);
      end += this.#bytes.write(json, end);
      this.#entries.push({ value, end });
    }
    return this.#bytes.subarray(0, end);
  }

  #grow(used: number, size: number): void {
    const old = this.#bytes;
    this.#bytes = Buffer.allocUnsafeSlow(size);
    old.copy(this.#bytes, 0, 0, used);
  }
}

/** For JSON that is never changed in place. Node's own deep comparison takes as long as the writing. */
function isSame(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (!one || !other || typeof one !== 'object' || typeof other !== 'object') return false;
  const keys = Object.keys(one) as never[];
  if (Array.isArray(one) !== Array.isArray(other) || keys.length !== Object.keys(other).length) return false;
  return keys.every((key) => Object.hasOwn(other, key) && isSame(one[key], other[key]));
}
