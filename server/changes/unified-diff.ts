/** At line `at` of the old file, counted from 0, `removed` lines give way to `added`. */
export interface Splice {
  at: number;
  removed: number;
  added: string[];
}

const contextLines = 3;

/** The splices of each hunk: those whose contexts would touch. */
export function byHunk(splices: Splice[]): Splice[][] {
  const hunks: Splice[][] = [];
  let end = Number.NEGATIVE_INFINITY;
  for (const splice of splices) {
    if (splice.at - end > 2 * contextLines) hunks.push([]);
    hunks.at(-1)?.push(splice);
    end = splice.at + splice.removed;
  }
  return hunks;
}

/** The hunks for splices that are in order. No search is needed, so the cost follows the size of the change. */
export function unifiedHunks(old: string[], splices: Splice[], ended = (line: string) => `${line}\n`): string {
  let [diff, growth] = ['', 0];
  const signed = (sign: string, lines: string[]) => lines.map((line) => sign + ended(line)).join('');
  const span = (before: number, count: number) => `${count === 0 ? before : before + 1},${count}`;
  for (const hunk of byHunk(splices)) {
    const start = Math.max(0, (hunk[0] as Splice).at - contextLines);
    let [next, body, grown] = [start, '', 0];
    for (const { at, removed, added } of hunk) {
      body += signed(' ', old.slice(next, at)) + signed('-', old.slice(at, at + removed)) + signed('+', added);
      next = at + removed;
      grown += added.length - removed;
    }
    const end = Math.min(old.length, next + contextLines);
    diff += `@@ -${span(start, end - start)} +${span(start + growth, end - start + grown)} @@\n${body}${signed(' ', old.slice(next, end))}`;
    growth += grown;
  }
  return diff;
}
