import { limits } from '../protocol/limits';
import { LineSearch } from './line-search';
import { type Hunk, PatchError } from './patch-format';

const trimmed = (line: string) => line.trim();

/** Putting a long run of accents in order takes quadratic time. */
const composed = (line: string) => (/\p{M}{30}/u.test(line) ? line : line.normalize());

const plainPunctuation = (line: string) =>
  composed(line)
    .trim()
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/\p{Zs}/gu, ' ');

/** Ways to compare lines, strictest first. Models often get the whitespace or the quotation marks of context wrong. */
const comparisons: ((line: string) => string)[] = [(line) => line, (line) => line.trimEnd(), trimmed, plainPunctuation];

const placesNamed = 8;
/** A shorter file is allowed the time of one this long. */
const shortFileLines = 50_000;

/** For each line, the next that is indented no further. A blank line, or a lone brace, ends no block. */
function blockEnds(lines: string[]): Int32Array {
  const ends = new Int32Array(lines.length).fill(lines.length);
  const open: { line: number; indent: number }[] = [];
  for (const [line, text] of lines.entries()) {
    const indent = text.search(/[^\s{)]/);
    if (indent < 0) continue;
    for (let last = open.at(-1); last && last.indent >= indent; last = open.at(-1)) {
      ends[last.line] = line;
      open.pop();
    }
    open.push({ line, indent });
  }
  return ends;
}

/** Finds the one place in a file where a hunk belongs. */
export class HunkLocator {
  readonly #indexes: LineSearch[] = [];
  #blockEnds: Int32Array | undefined;

  constructor(private readonly lines: string[]) {}

  /** The index of the hunk's first line, at or after `from`. */
  locate({ anchors, lines, atEndOfFile }: Hunk, from: number): number {
    const old = lines.filter(({ sign }) => sign !== '+').map(({ text }) => text);
    const endStart = this.lines.length - old.length;
    if (old.length === 0 && (atEndOfFile || anchors.length === 0)) return endStart;

    let places: number[];
    if (atEndOfFile) {
      places = this.#find(old, Math.max(from, endStart));
    } else if (anchors.length === 0) {
      places = this.#find(old, from);
    } else {
      places = this.#follow(anchors, from).flatMap((line) =>
        old.length === 0 ? [line + 1] : this.#findUnder(old, line),
      );
    }

    const [place, ...others] = new Set(places);
    if (place === undefined) {
      const hint = this.#find(old, 0, 1).length > 0 ? ' after the hunk or anchor before them' : '';
      throw new PatchError(
        `these lines were not found${hint}. Read the file again and copy them exactly:\n${old.join('\n')}`,
      );
    }
    if (others.length > 0) {
      const numbers = [place, ...others].slice(0, placesNamed).map((index) => index + 1);
      throw new PatchError(
        `a hunk matches in several places, at lines ${numbers.join(', ')}. Add context, or an @@ line that only one of them follows.`,
      );
    }
    return place;
  }

  /**
   * The matches in the block that an anchor opens, or with none there, the first after it. A near match in the block beats
   * an exact one in the next function. The hunk may repeat the anchor as its own first line.
   */
  #findUnder(wanted: string[], anchor: number): number[] {
    this.#blockEnds ??= blockEnds(this.lines);
    for (const level of comparisons.keys()) {
      const inBlock = this.#search(level).find(wanted, anchor, placesNamed, this.#blockEnds[anchor]);
      if (inBlock.length > 0) return inBlock;
    }
    return comparisons.flatMap((_, level) => this.#search(level).find(wanted, anchor, 1));
  }

  #search(level: number): LineSearch {
    const steps = this.#indexes.reduce((sum, index) => sum + index.steps, 0);
    if (steps > limits.patchPasses * Math.max(this.lines.length, shortFileLines))
      throw new PatchError(
        'its lines are so alike that placing this many hunks is over the limit. Send fewer at a time.',
      );
    this.#indexes[level] ??= new LineSearch(this.lines, comparisons[level] as (line: string) => string);
    return this.#indexes[level];
  }

  /** The lines on which the chain of anchors can end. */
  #follow([first, ...rest]: string[], from: number): number[] {
    let places = this.#findAnchor(first as string, from, placesNamed);
    for (const anchor of rest) places = places.flatMap((place) => this.#findAnchor(anchor, place + 1, 1));
    if (places.length === 0)
      throw new PatchError(`no line matches the anchor "@@ ${[first, ...rest].join('", "@@ ')}".`);
    return places;
  }

  /** An anchor may be just the start of its line, such as `class Parser`. */
  #findAnchor(anchor: string, from: number, most: number): number[] {
    const places = this.#find([anchor], from, most);
    return places.length > 0 ? places : this.#search(comparisons.indexOf(trimmed)).findStart(anchor.trim(), from, most);
  }

  #find(wanted: string[], from: number, most = placesNamed): number[] {
    for (const level of comparisons.keys()) {
      const places = this.#search(level).find(wanted, from, most);
      if (places.length > 0) return places;
    }
    return [];
  }
}
