import { occurrences } from './occurrences';

/** Building an index costs about as much as this many scans. */
const scansBeforeIndexing = 4;

/** The first index below `length` that passes a test which all later ones pass too. */
function firstThat(length: number, passes: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

const firstFrom = (places: number[], line: number) => firstThat(places.length, (at) => (places[at] as number) >= line);

/** Finds runs of lines in a file, under one way of comparing them. No search takes longer than two passes. */
export class LineSearch {
  /** How many lines it has looked at. */
  steps = 0;
  readonly #lines: string[];
  #index: Map<string, number[]> | undefined;
  #sorted: string[] | undefined;
  readonly #byStart = new Map<string, number[]>();
  #searches = 0;

  constructor(
    lines: string[],
    private readonly normalize: (line: string) => string,
  ) {
    this.#lines = lines.map(normalize);
  }

  /** The first `most` places at which `wanted` starts, from line `from` to before line `to`. */
  find(wanted: string[], from: number, most: number, to = this.#lines.length): number[] {
    const pattern = wanted.map(this.normalize);
    if (this.#searches++ < scansBeforeIndexing) return this.#scan(pattern, from, most, to);

    // With many hunks, only the places of each one's rarest line are tried.
    const places = pattern.map((line) => this.#placesOf(line));
    const offset = places.reduce(
      (best, each, index) => (each.length < (places[best] as number[]).length ? index : best),
      0,
    );
    const candidates = places[offset] as number[];
    const dearerThanScan = this.steps + this.#lines.length;
    const found: number[] = [];
    for (let at = firstFrom(candidates, from + offset); at < candidates.length && found.length < most; at++) {
      const start = (candidates[at] as number) - offset;
      if (start >= to) break;
      if (this.steps > dearerThanScan) return this.#scan(pattern, from, most, to);
      const differs = pattern.findIndex((line, index) => this.#lines[start + index] !== line);
      this.steps += differs < 0 ? pattern.length : differs + 1;
      if (differs < 0) found.push(start);
    }
    return found;
  }

  /** The first `most` lines, from line `from` on, that start with `start`. */
  findStart(start: string, from: number, most: number): number[] {
    const places = this.#byStart.get(start) ?? this.#startingWith(start);
    this.#byStart.set(start, places);
    const first = firstFrom(places, from);
    return places.slice(first, first + most);
  }

  #startingWith(start: string): number[] {
    if (this.#byStart.size < scansBeforeIndexing)
      return [...this.#lines.keys()].filter((line) => this.#lines[line]?.startsWith(start));
    this.#sorted ??= [...new Set(this.#lines)].sort();
    const sorted = this.#sorted;
    const first = firstThat(sorted.length, (at) => (sorted[at] as string) >= start);
    const end = firstThat(sorted.length, (at) => at >= first && !sorted[at]?.startsWith(start));
    const places = sorted.slice(first, end).flatMap((line) => this.#placesOf(line));
    this.steps += places.length;
    return places.sort((a, b) => a - b);
  }

  #placesOf(line: string): number[] {
    this.#index ??= Map.groupBy(this.#lines.keys(), (position) => this.#lines[position] as string);
    return this.#index.get(line) ?? [];
  }

  #scan(pattern: string[], from: number, most: number, to: number): number[] {
    this.steps += Math.max(0, to - from);
    const found: number[] = [];
    for (const place of occurrences(this.#lines, pattern, from, to)) if (found.push(place) === most) break;
    return found;
  }
}
