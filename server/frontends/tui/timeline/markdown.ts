import { Markdown, type MarkdownTheme, setCapabilities } from '@earendil-works/pi-tui';
import remend from 'remend';
import { accent, bold, dim, italic, plain, strikethrough, underline } from '../terminal/style';
import { chop, safeText } from '../terminal/text';

// A link shows its address as text, and so cannot hide where it leads.
setCapabilities({ images: null, hyperlinks: false, trueColor: false });

const theme: MarkdownTheme = {
  heading: plain,
  link: plain,
  linkUrl: dim,
  code: accent,
  codeBlock: plain,
  codeBlockBorder: dim,
  codeBlockIndent: '',
  quote: plain,
  quoteBorder: dim,
  hr: dim,
  listBullet: dim,
  bold,
  italic,
  strikethrough,
  underline,
};

/** A block that grows past this is printed in parts, so that a frame's work has a bound. */
const blockChars = 4000;
const fenceStart = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/;
const listItem = /^(?:[-*+]|\d+[.)]) /;
const tableHead = /^.*\|.*\n[ |:-]*-[ |:-]*\n/;

function render(source: string, width: number): string[] {
  const text = source
    // The parser would turn these into an escape.
    .replace(/&(?=#0*27;|#x0*1b;)/gi, '&\u200b')
    // The text that uses a link's definition has been printed by now, so the definition is shown.
    .replace(/^\[(?=[^\]\n]+\]:)/gm, '\\[');
  const options = { preserveOrderedListMarkers: true, renderLatex: false };
  const rows = new Markdown(text, 0, 0, theme, undefined, options).render(width).map((row) => row.trimEnd());
  return rows.slice(0, rows.findLastIndex(Boolean) + 1);
}

/** Lays out a growing message. Each block is given out once, as soon as later text cannot change it. */
export class MarkdownStream {
  /** How much of the text has been taken in. */
  #taken = 0;
  #block = '';
  #fence: string | undefined;
  #owesGap = false;
  #hasBegun = false;

  /** The rows that are now final. */
  *advance(text: string, width: number, isWhole: boolean): Generator<string> {
    while (this.#taken < text.length) {
      const line = this.#nextLine(text, isWhole);
      if (!line) return;
      this.#taken += line.length;
      yield* this.#take(safeText(line.replace(/\n$/, '')), width);
    }
    if (isWhole) yield* this.#flush(width);
  }

  /** The rest, as it looks for now. */
  tail(text: string, width: number): string[] {
    const rest = safeText(text.slice(this.#taken).slice(-blockChars));
    if (this.#fence) return this.#marked(rest ? [...chop(rest, width - 2)] : []);
    // Closes the emphasis that is still open, so that its marks never show.
    return this.#marked(render(remend(this.#block + rest, { linkMode: 'text-only', katex: false }), width - 2));
  }

  #nextLine(text: string, isWhole: boolean): string {
    const ahead = text.slice(this.#taken, this.#fence ? undefined : this.#taken + blockChars);
    const end = ahead.indexOf('\n') + 1;
    if (end > 0) return ahead.slice(0, end);
    if (this.#taken + ahead.length < text.length) return ahead.slice(0, ahead.lastIndexOf(' ') + 1 || undefined);
    return isWhole ? ahead : '';
  }

  *#take(line: string, width: number): Generator<string> {
    if (this.#fence) {
      const closes = line.trim().startsWith(this.#fence) && /^ {0,3}(?:`+|~+) *$/.test(line);
      if (closes) this.#fence = undefined;
      // The terminal wraps a long line of code, so that it is copied as one.
      return yield* this.#give([closes ? dim(line) : line]);
    }
    this.#fence = fenceStart.exec(line)?.[1];
    const followsGap = this.#block.endsWith('\n\n') && /^\S/.test(line);
    if (this.#fence || followsGap || listItem.test(line)) yield* this.#flush(width);
    else if (this.#block.length > blockChars) {
      const [head = ''] = tableHead.exec(this.#block) ?? [];
      yield* this.#flush(width);
      if (line.includes('|') && head.length < blockChars / 2) this.#block = head;
    }
    if (this.#fence) yield* this.#give([dim(line)]);
    else if (line.trim() || this.#block) this.#block += `${line.trim() && line}\n`;
    else this.#owesGap = true;
  }

  *#flush(width: number): Generator<string> {
    const block = this.#block;
    this.#block = '';
    yield* this.#give(render(block, width - 2));
    this.#owesGap ||= block.endsWith('\n\n');
  }

  #give(rows: string[]): string[] {
    const marked = this.#marked(rows);
    if (rows.length > 0) [this.#hasBegun, this.#owesGap] = [true, false];
    return marked;
  }

  #marked([first, ...others]: string[]): string[] {
    if (first === undefined) return [];
    const opening = this.#hasBegun ? [...(this.#owesGap ? [''] : []), `  ${first}`] : ['', `● ${first}`];
    return [...opening, ...others.map((row) => `  ${row}`)];
  }
}
