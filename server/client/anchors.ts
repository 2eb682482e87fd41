// Finding a review's lines again in a file that has changed since.
import type { AnchoredFinding, Finding } from '../protocol/items';

const longestAnchor = 100;
const mostContext = 10;

/** One number for each line. Indentation, line endings and a byte order mark do not count. */
export const lineHashes = (text: string): number[] =>
  text.split(/\r\n?|\n/).map((line) => {
    let hash = 0x811c9dc5;
    for (const character of line.trim()) hash = Math.imul(hash ^ (character.codePointAt(0) as number), 0x01000193);
    return hash >>> 0;
  });

const placesOf = (run: number[], lines: number[]) =>
  [...lines.keys()].filter((start) => run.every((hash, index) => lines[start + index] === hash));

/** Takes in neighbours until the lines are like no others, so that a mended finding does not jump to a twin. */
export function anchorOf({ startLine, endLine }: Finding, lines: number[]): AnchoredFinding['anchor'] {
  const start = Math.min(startLine, lines.length) - 1;
  for (let context = 0; ; context++) {
    const first = Math.max(0, start - context);
    const hashes = lines.slice(first, Math.min(endLine, start + longestAnchor) + context);
    if (context === mostContext || placesOf(hashes, lines).length === 1) return { hashes, linesAbove: start - first };
  }
}

/** The line, counted from 0, at which the finding starts now. Nothing once its lines have been edited. */
export function locate({ anchor, startLine }: AnchoredFinding, lines: number[]): number | undefined {
  if (!anchor) return Math.min(startLine, lines.length) - 1;
  const distance = (line: number) => Math.abs(line + 1 - startLine);
  return placesOf(anchor.hashes, lines)
    .map((place) => place + anchor.linesAbove)
    .sort((a, b) => distance(a) - distance(b))[0];
}
