import { isUtf8 } from 'node:buffer';
import { PatchError } from './patch-format';

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

const byteOrderMarks: [Encoding, Buffer][] = [
  ['utf-8', Buffer.from([0xef, 0xbb, 0xbf])],
  ['utf-16le', Buffer.from([0xff, 0xfe])],
  ['utf-16be', Buffer.from([0xfe, 0xff])],
];

/** As on the old Mac. Beside any LF, a lone CR is just a character. */
export const endsLinesInCr = (text: string) => !text.includes('\n') && text.includes('\r');

/**
 * A file's bytes as text that can be edited and written back with every other byte the same.
 * A byte order mark names the encoding. Without one the file is read as UTF-8, and nothing is guessed.
 */
export class TextFile {
  /** For matching and showing. Bytes that are not valid in the encoding read as U+FFFD. */
  get text(): string {
    this.#text ??=
      this.#encoding === 'utf-8'
        ? this.#body.toString()
        : this.#swap(Buffer.from(this.#body.subarray(0, this.#body.length & ~1))).toString('utf16le');
    return this.#text;
  }
  #text?: string;
  /** One character for each code unit, so nothing is lost. It has the same line breaks as `text`. */
  get units(): string {
    this.#units ??= this.#encoding === 'utf-8' ? this.#body.toString('latin1') : this.text;
    return this.#units;
  }
  #units?: string;
  readonly #encoding: Encoding;
  readonly #mark: Buffer;
  readonly #body: Buffer;

  constructor(bytes: Buffer) {
    const marked = byteOrderMarks.find(([, mark]) => mark.equals(bytes.subarray(0, mark.length)));
    [this.#encoding, this.#mark] = marked ?? ['utf-8', Buffer.alloc(0)];
    this.#body = bytes.subarray(this.#mark.length);
  }

  get isBinary(): boolean {
    return this.#encoding === 'utf-8'
      ? this.#body.includes(0)
      : this.#body.length % 2 === 1 || this.text.includes('\0');
  }

  /** Whether `text` holds all that the bytes do. */
  get isValid(): boolean {
    this.#isValid ??= this.#encoding !== 'utf-8' || isUtf8(this.#body);
    return this.#isValid;
  }
  #isValid?: boolean;

  /** For the model to read, with LF for every line ending. */
  get prose(): string {
    return this.text.replace(/\r\n?/g, '\n');
  }

  get hasMark(): boolean {
    return this.#mark.length > 0;
  }

  get textWithMark(): string {
    return this.hasMark ? `\ufeff${this.text}` : this.text;
  }

  isEncodedLike(other: TextFile): boolean {
    return this.#mark.equals(other.#mark);
  }

  fromUnits(units: string): string {
    return this.#encoding === 'utf-8' ? Buffer.from(units, 'latin1').toString() : units;
  }

  /** Another text in this file's encoding, as an editor would save it. */
  encode(text: string): Buffer {
    return this.toBytes(this.#encoding === 'utf-8' ? Buffer.from(text).toString('latin1') : text);
  }

  /** New text in the form of `units`. */
  toUnits(text: string): string {
    if (!text.isWellFormed())
      throw new PatchError('the new text has half of a surrogate pair, which cannot be written');
    if (this.#encoding !== 'utf-8' || Buffer.byteLength(text) === text.length) return text;
    if (!this.isValid) {
      throw new PatchError(
        'the file is not UTF-8 and does not name its encoding, so only ASCII text can be written to it',
      );
    }
    return Buffer.from(text).toString('latin1');
  }

  toBytes(units: string): Buffer {
    const body = this.#encoding === 'utf-8' ? Buffer.from(units, 'latin1') : this.#swap(Buffer.from(units, 'utf16le'));
    return Buffer.concat([this.#mark, body]);
  }

  #swap(bytes: Buffer): Buffer {
    return this.#encoding === 'utf-16be' ? bytes.swap16() : bytes;
  }
}
