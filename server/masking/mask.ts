/** A text to keep back, and what is shown in its place. It has three characters or more, and no line break. */
export interface Secret {
  text: string;
  shown: string;
}

export const placeholderOf = (name: string) => `[secret:${name}]`;
export const placeholders = /\[secret:[\w.-]+(?:#\d+)?\]/g;

const widestWindow = 16;

/** Of the three characters that end at `at`. */
const hashAt = (text: string, at: number) =>
  ((text.charCodeAt(at - 2) * 1861) ^ (text.charCodeAt(at - 1) * 131) ^ text.charCodeAt(at)) & 0xffff;

/**
 * Replaces secrets in texts. Bytes are masked as Latin-1 text, so that all others come through as they are.
 * A window slides over the text, and leaps as far as its last characters allow (Wu and Manber). A regular expression
 * would slow down with each secret.
 */
export class Mask {
  /** By their first window, the longest first. */
  readonly #byStart: Map<string, Secret[]>;
  readonly #byInitial: Map<string, Secret[]>;
  readonly #longest: number;
  readonly #window: number;
  readonly #leaps: Uint8Array;

  constructor(given: Secret[]) {
    const secrets = given
      .flatMap(({ text, shown }) =>
        [...new Set([text, Buffer.from(text).toString('latin1')])].map((form) => ({ text: form, shown })),
      )
      .sort((a, b) => b.text.length - a.text.length);
    const window = Math.min(secrets.at(-1)?.text.length ?? widestWindow, widestWindow);
    this.#window = window;
    this.#longest = secrets[0]?.text.length ?? 0;
    this.#byStart = Map.groupBy(secrets, ({ text }) => text.slice(0, window));
    this.#byInitial = Map.groupBy(secrets, ({ text }) => text.charAt(0));
    this.#leaps = new Uint8Array(0x10000).fill(window - 2);
    for (let at = 2; at < window; at++) for (const { text } of secrets) this.#leaps[hashAt(text, at)] = window - 1 - at;
  }

  get isEmpty(): boolean {
    return this.#longest === 0;
  }

  /** `onMasked` is told what each replacement stands for. */
  text(text: string, onMasked?: (secret: Secret) => void): string {
    return this.part(text, 0, text.length, onMasked).masked;
  }

  /**
   * Masks up to `end`, and the secrets that start before it. Those that overlap are all replaced.
   * `covered` is how far the text has been dealt with, before and after.
   */
  part(text: string, covered: number, end: number, onMasked?: (secret: Secret) => void) {
    let masked = '';
    const [leaps, window] = [this.#leaps, this.#window];
    const bound = this.isEmpty ? 0 : Math.min(text.length, end + window - 1);
    for (let at = window - 1; at < bound; ) {
      const leap = leaps[hashAt(text, at)] as number;
      at += leap || 1;
      if (leap > 0) continue;
      const start = at - window;
      const secret = this.#startingAt(text, start);
      const stop = start + (secret?.text.length ?? 0);
      if (!secret || stop <= covered) continue;
      onMasked?.({ text: text.slice(Math.max(covered, start), stop), shown: secret.shown });
      masked += text.slice(covered, start) + secret.shown;
      covered = stop;
    }
    return { masked: masked + text.slice(covered, end), covered: Math.max(covered, end) };
  }

  #startingAt(text: string, start: number): Secret | undefined {
    return this.#byStart
      .get(text.slice(start, start + this.#window))
      ?.find((each) => text.startsWith(each.text, start));
  }

  /** From where the text could be the beginning of a secret. */
  undecidedFrom(text: string): number {
    for (let at = Math.max(0, text.length - this.#longest + 1); at < text.length; at++) {
      const candidates = this.#byInitial.get(text.charAt(at));
      const rest = text.slice(at);
      if (candidates?.some((each) => each.text.length > rest.length && each.text.startsWith(rest))) return at;
    }
    return text.length;
  }
}

/** Masks a text that comes in pieces. It holds back only an end that could be the beginning of a secret. */
export class MaskStream {
  #held = '';
  #covered = 0;

  /** Secrets may become known while it runs. */
  constructor(private readonly mask: () => Mask) {}

  push(piece: string): string {
    const text = this.#held + piece;
    return this.#release(text, this.mask().undecidedFrom(text));
  }

  pushBytes(chunk: Buffer): Buffer {
    if (this.mask().isEmpty) return chunk;
    const text = chunk.toString('latin1');
    const masked = this.push(text);
    return masked === text ? chunk : Buffer.from(masked, 'latin1');
  }

  end(): string {
    return this.#release(this.#held, this.#held.length);
  }

  #release(text: string, end: number): string {
    const { masked, covered } = this.mask().part(text, this.#covered, end);
    [this.#held, this.#covered] = [text.slice(end), covered - end];
    return masked;
  }
}
