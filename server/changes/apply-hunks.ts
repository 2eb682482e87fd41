import { HunkLocator } from './hunk-locator';
import { type Hunk, PatchError } from './patch-format';
import { linesOf } from './replace-text';
import { endsLinesInCr, TextFile } from './text-file';
import { byHunk, type Splice, unifiedHunks } from './unified-diff';

/** The file after the hunks, and the diff that leads there. All but the added lines is copied from the file's own bytes. */
export function applyHunks(
  bytes: Buffer,
  given: Hunk[] | ((lines: string[]) => Hunk[]),
  isLeftOut = (_hunkOfDiff: number) => false,
): { bytes: Buffer; diff: string; rejected?: string[] } {
  if (Array.isArray(given) && given.length === 0) return { bytes, diff: '' };
  const file = new TextFile(bytes);
  if (file.isBinary) throw new PatchError('it is not a text file');
  const lines = linesOf(file.text);
  const hunks = byHunk(splicesOf(Array.isArray(given) ? given : given(lines), lines));
  const splices = hunks.filter((_, index) => !isLeftOut(index)).flat();
  const rejected = hunks.filter((_, index) => isLeftOut(index)).map((hunk) => unifiedHunks(lines, hunk));
  return { bytes: file.toBytes(spliceFile(file, splices)), diff: unifiedHunks(lines, splices), rejected };
}

function splicesOf(hunks: Hunk[], lines: string[]): Splice[] {
  const locator = new HunkLocator(lines);
  const splices: Splice[] = [];
  let next = 0;
  for (const hunk of hunks) {
    next = hunk.at ?? locator.locate(hunk, next);
    for (const { sign, text } of hunk.lines) {
      const last = splices.at(-1);
      const current = last && last.at + last.removed === next ? last : { at: next, removed: 0, added: [] };
      if (sign !== ' ' && current !== last) splices.push(current);
      if (sign === '+') current.added.push(text);
      else next++;
      if (sign === '-') current.removed++;
    }
  }
  return splices;
}

function spliceFile(file: TextFile, splices: Splice[]): string {
  return endsLinesInCr(file.units)
    ? splice(file, file.units.replaceAll('\r', '\n'), splices).replaceAll('\n', '\r')
    : splice(file, file.units, splices);
}

function splice(file: TextFile, given: string, splices: Splice[]): string {
  // A last line without an ending is lent one, so that it is like the others.
  const unterminated = given !== '' && !given.endsWith('\n');
  const lent = unterminated ? endingAt(given, given.lastIndexOf('\n')) : '';
  const units = given + lent;

  let [line, offset] = [0, 0];
  const startOf = (wanted: number) => {
    for (; line < wanted; line++) offset = units.indexOf('\n', offset) + 1;
    return offset;
  };
  const pieces: string[] = [];
  for (const { at, removed, added } of splices) {
    pieces.push(units.slice(offset, startOf(at)));
    const end = startOf(at + removed);
    // New lines end like the line that they replace or follow.
    const ending = endingAt(units, end > 0 ? end - 1 : units.indexOf('\n'));
    for (const text of added) pieces.push(file.toUnits(text), ending);
  }
  const result = pieces.join('') + units.slice(offset);
  if (!unterminated) return result;
  // The file still ends without one, whichever line is now its last.
  return result.slice(0, -(offset < units.length ? lent : endingAt(result, result.length - 1)).length);
}

const endingAt = (units: string, lineFeed: number) => (units[lineFeed - 1] === '\r' ? '\r\n' : '\n');
