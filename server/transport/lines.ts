import { edgeLength } from './message-limits';

const LF = 0x0a;

interface LineHandlers {
  line(bytes: Buffer): void;
  /** Of a line over the limit, only the two ends are kept. */
  tooLong(start: string, end: string): void;
  /** Called as soon as a line passes the limit, which it may never end. */
  passesLimit?: (() => void) | undefined;
}

/** Splits a byte stream on LF alone. `readline` would also split on U+2028, which JSON strings may hold. */
export class LineSplitter {
  #pieces: Buffer[] = [];
  #length = 0;
  #edges: { start: Buffer; end: Buffer } | undefined;

  constructor(
    private readonly maxBytes: number,
    private readonly handlers: LineHandlers,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(LF); end >= 0; end = chunk.indexOf(LF, start)) {
      this.#add(chunk.subarray(start, end));
      this.endLine();
      start = end + 1;
    }
    this.#add(chunk.subarray(start));
  }

  endLine(): void {
    const [pieces, edges] = [this.#pieces, this.#edges];
    this.#edges = undefined;
    this.#pieces = [];
    this.#length = 0;
    if (edges) this.handlers.tooLong(edges.start.toString(), edges.end.toString());
    else if (pieces.length > 0) this.handlers.line(pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces));
  }

  #add(piece: Buffer): void {
    if (piece.length === 0) return;
    if (this.#edges) {
      this.#edges.end = Buffer.concat([this.#edges.end, piece.subarray(-edgeLength)]).subarray(-edgeLength);
      return;
    }
    this.#length += piece.length;
    this.#pieces.push(piece);
    if (this.#length > this.maxBytes) {
      const start = Buffer.concat(this.#pieces, Math.min(this.#length, edgeLength));
      const last = this.#pieces.slice(-edgeLength).map((each) => each.subarray(-edgeLength));
      this.#edges = { start, end: Buffer.concat(last).subarray(-edgeLength) };
      this.#pieces = [];
      this.handlers.passesLimit?.();
    }
  }
}
