import { diffArrays } from 'diff';

/** At line `at` of the old text, counted from 0, `removed` lines give way to `added` lines of the new. */
export interface Edit {
  at: number;
  removed: number;
  added: number;
}

/** The search takes quadratic time. So it goes only this far before the text is cut at its unique lines, and again after. */
const searchLengths = [64, 400];
const cheapLines = 5000;
/** Without a comparator the library first hashes every line, which takes far longer than a short search. */
const withoutHashing = { comparator: (a: string, b: string) => a === b };

/** Each line keeps its ending, so that joining them gives the text back. */
export function splitLines(text: string): string[] {
  const lines: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf('\n', start) + 1 || text.length;
    lines.push(text.slice(start, end));
    start = end;
  }
  return lines;
}

export const sameLines = (a: string[], b: string[]) =>
  a.length === b.length && a.every((line, index) => line === b[index]);

/** The edits that lead from `old` to `fresh`, in order. */
export function lineEdits(old: string[], fresh: string[]): Edit[] {
  const edits: Edit[] = [];
  const add = (at: number, removed: number, added: number) => {
    const last = edits.at(-1);
    if (last && last.at + last.removed === at) {
      last.removed += removed;
      last.added += added;
    } else if (removed + added > 0) edits.push({ at, removed, added });
  };

  function compare(from: number, to: number, freshFrom: number, freshTo: number, round: number): void {
    for (; from < to && freshFrom < freshTo && old[from] === fresh[freshFrom]; freshFrom++) from++;
    for (; from < to && freshFrom < freshTo && old[to - 1] === fresh[freshTo - 1]; freshTo--) to--;
    const [removed, added] = [to - from, freshTo - freshFrom];
    if (removed === 0 || added === 0 || removed + added === 2) {
      add(from, removed, added);
      return;
    }
    const [a, b] = [old.slice(from, to), fresh.slice(freshFrom, freshTo)];
    // Unique lines are lined up first where that is cheap, so that a brace never counts for more than a real line.
    const parts =
      (round > 0 || removed + added > cheapLines) &&
      diffArrays(a, b, { maxEditLength: searchLengths[round] as number, ...(round === 0 && withoutHashing) });
    if (parts) {
      for (const { added, removed, count } of parts) {
        if (added || removed) add(from, removed ? count : 0, added ? count : 0);
        if (!added) from += count;
      }
    } else if (round === 0) {
      let [next, freshNext] = [0, 0];
      for (const [line, freshLine] of [...anchors(a, b), [a.length, b.length] as const]) {
        compare(from + next, from + line, freshFrom + freshNext, freshFrom + freshLine, 1);
        [next, freshNext] = [line + 1, freshLine + 1];
      }
    } else add(from, removed, added);
  }

  compare(0, old.length, 0, fresh.length, 0);
  return slideDown(edits, old, fresh);
}

/** The longest run, in order, of the lines that each side has exactly once. */
function anchors(a: string[], b: string[]): [number, number][] {
  const [unseen, repeated] = [-1, -2];
  const firstInA = new Map<string, number>();
  const partners = new Int32Array(a.length).fill(unseen);
  for (const [index, line] of a.entries()) {
    const first = firstInA.get(line);
    if (first === undefined) firstInA.set(line, index);
    else partners[first] = repeated;
  }
  for (const [other, line] of b.entries()) {
    const first = firstInA.get(line);
    if (first !== undefined) partners[first] = partners[first] === unseen ? other : repeated;
  }
  type Link = { pair: [number, number]; previous: Link | undefined };
  const ends: Link[] = [];
  for (const [index, other] of partners.entries()) {
    if (other < 0) continue;
    // Most lines are in order, and need no search.
    let low = (ends.at(-1)?.pair[1] ?? -1) < other ? ends.length : 0;
    let high = ends.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle] as Link).pair[1] < other) low = middle + 1;
      else high = middle;
    }
    ends[low] = { pair: [index, other], previous: ends[low - 1] };
  }
  const pairs: [number, number][] = [];
  for (let link = ends.at(-1); link; link = link.previous) pairs.push(link.pair);
  return pairs.reverse();
}

/** Among repeated lines an insertion fits in several places. Always taking the last makes it meet its own reversal. */
function slideDown(edits: Edit[], old: string[], fresh: string[]): Edit[] {
  let growth = 0;
  for (const [index, edit] of edits.entries()) {
    const limit = (edits[index + 1]?.at ?? old.length + 1) - 1;
    const [lines, offset] = edit.added === 0 ? [old, 0] : [fresh, growth];
    const size = edit.added + edit.removed;
    if (edit.added === 0 || edit.removed === 0)
      while (edit.at + edit.removed < limit && lines[edit.at + offset] === lines[edit.at + offset + size]) edit.at++;
    growth += edit.added - edit.removed;
  }
  return edits;
}

/** Each edit with the lines that it adds. */
export function withLines(edits: Edit[], fresh: string[]) {
  let growth = 0;
  return edits.map(({ at, removed, added }) => {
    const start = at + growth;
    growth += added - removed;
    return { at, removed, added: fresh.slice(start, start + added) };
  });
}
