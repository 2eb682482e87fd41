import { occurrences } from './occurrences';
import { type Hunk, type HunkLine, PatchError } from './patch-format';
import { endsLinesInCr } from './text-file';

const placesNamed = 8;

/**
 * The hunks that replace `wanted` in a file's lines. A line break in either text stands for the file's own.
 * A match cannot begin or end inside one of the `atoms`.
 */
export function replacementHunks(
  lines: string[],
  wanted: string,
  replacement: string,
  everywhere: boolean,
  atoms?: RegExp,
): Hunk[] {
  const [old, fresh] = [wanted, replacement].map((text) => text.replaceAll('\r\n', '\n')) as [string, string];
  const text = lines.map((line) => `${line}\n`).join('');
  const starts: number[] = [];
  const inside = new Set<number>();
  for (const { index, 0: atom } of atoms ? text.matchAll(atoms) : [])
    for (let offset = 1; offset < atom.length; offset++) inside.add(index + offset);
  // A match that overlaps another makes a single replacement ambiguous too.
  for (const at of occurrences(text, old)) {
    if (everywhere && at < (starts.at(-1) ?? -old.length) + old.length) continue;
    if (inside.has(at) || inside.has(at + old.length)) continue;
    if (starts.push(at) === placesNamed && !everywhere) break;
  }
  if (starts.length === 0)
    throw new PatchError('old_text was not found. Read the file again and copy it exactly, without line numbers.');

  let [line, counted] = [0, 0];
  const lineAt = (offset: number) => {
    for (; counted < offset; counted++) if (text[counted] === '\n') line++;
    return line;
  };
  if (starts.length > 1 && !everywhere) {
    throw new PatchError(
      `old_text is at lines ${starts.map((at) => lineAt(at) + 1).join(', ')}. Add text around it, or set replace_all.`,
    );
  }

  // Each hunk runs over whole lines, and takes in every match that they hold.
  const hunks: Hunk[] = [];
  for (let index = 0; index < starts.length; ) {
    const first = starts[index] as number;
    const from = first === 0 ? 0 : text.lastIndexOf('\n', first - 1) + 1;
    let [position, end, result] = [from, from, ''];
    do {
      result += text.slice(position, starts[index]) + fresh;
      position = (starts[index++] as number) + old.length;
      if (position >= end) end = text.indexOf('\n', position) + 1 || text.length;
    } while (index < starts.length && (starts[index] as number) < end);
    hunks.push({
      anchors: [],
      atEndOfFile: false,
      at: lineAt(from),
      lines: hunkLines(text.slice(from, end), result + text.slice(position, end)),
    });
  }
  return hunks;
}

function split(text: string): string[] {
  // A plain separator is several times as fast.
  const lines = text.split(text.includes('\r') ? /\r?\n/ : '\n');
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

/** The lines of a whole file. */
export const linesOf = (text: string) => split(endsLinesInCr(text) ? text.replaceAll('\r', '\n') : text);

/** Lines that are the same at both ends are context, so that they keep their own bytes. */
function hunkLines(before: string, after: string): HunkLine[] {
  const [old, fresh] = [split(before), split(after)];
  const shorter = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === fresh[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const signed = (sign: HunkLine['sign'], texts: string[]) => texts.map((text) => ({ sign, text }));
  return [
    ...signed(' ', old.slice(0, head)),
    ...signed('-', old.slice(head, old.length - tail)),
    ...signed('+', fresh.slice(head, fresh.length - tail)),
    ...signed(' ', old.slice(old.length - tail)),
  ];
}
