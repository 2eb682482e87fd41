// Reads the `*** Begin Patch` format.
import { limits } from '../protocol/limits';

/** A patch that cannot be applied. The message tells the model what to do differently. */
export class PatchError extends Error {}

export interface HunkLine {
  sign: ' ' | '-' | '+';
  text: string;
}

export interface Hunk {
  /** The texts of the `@@` lines: lines that come before the hunk in the file, in this order. */
  anchors: string[];
  lines: HunkLine[];
  atEndOfFile: boolean;
  /** The index of its first line, where that is known and need not be searched for. */
  at?: number;
}

export type FileEdit =
  | { type: 'add'; path: string; lines: string[] }
  | { type: 'delete'; path: string }
  /** `hunks` may be a function of the file's lines. */
  | { type: 'update'; path: string; moveTo: string | undefined; hunks: Hunk[] | ((lines: string[]) => Hunk[]) };

interface Section {
  action: string;
  path: string;
  /** The number, in the patch, of the body's first line. */
  firstLine: number;
  body: string[];
}

const fileHeader = /^\*\*\* (Add|Delete|Update) File:(.*)$/s;
const moveHeader = '*** Move to:';

export function parsePatch(patch: string): FileEdit[] {
  if (patch.length > limits.patchChars)
    throw new PatchError(`The patch is over the limit of ${limits.patchChars} characters.`);
  // A model that has read a file's byte order mark copies it into the first line, where it is not text.
  const lines = patch
    .replace(/^([ +-])\ufeff/gm, '$1')
    .trim()
    .split(/\r?\n/);
  if (lines[0]?.trim() !== '*** Begin Patch') throw new PatchError('The first line must be "*** Begin Patch".');
  if (lines.at(-1)?.trim() !== '*** End Patch') throw new PatchError('The last line must be "*** End Patch".');

  const sections: Section[] = [];
  for (const [index, line] of lines.slice(1, -1).entries()) {
    const [, action, path] = fileHeader.exec(line) ?? [];
    const section = sections.at(-1);
    if (action) sections.push({ action, path: pathIn(path, index + 2), firstLine: index + 3, body: [] });
    else if (section) section.body.push(line);
    else if (line.trim())
      throw syntaxError(index + 2, 'expected "*** Add File:", "*** Update File:" or "*** Delete File:"');
  }
  if (sections.length === 0) throw new PatchError('The patch names no file.');
  if (sections.length > limits.patchFiles)
    throw new PatchError(`The patch names ${sections.length} files, and the limit is ${limits.patchFiles}.`);
  return sections.map(parseSection);
}

const syntaxError = (line: number, problem: string) => new PatchError(`Line ${line} of the patch: ${problem}.`);

function pathIn(text: string | undefined, line: number): string {
  const path = text?.trim();
  if (!path || path.includes('\0')) throw syntaxError(line, 'expected a path');
  if (path.length > limits.patchPathChars)
    throw syntaxError(line, `the path is over the limit of ${limits.patchPathChars} characters`);
  return path;
}

function parseSection({ action, path, firstLine, body }: Section): FileEdit {
  // Blank lines between files are layout, not content.
  while (body.at(-1) === '') body.pop();
  if (action === 'Delete') {
    if (body.length > 0) throw syntaxError(firstLine, 'nothing may follow "*** Delete File:"');
    return { type: 'delete', path };
  }
  if (action === 'Add') {
    const stray = body.findIndex((line) => line !== '' && !line.startsWith('+'));
    if (stray >= 0) throw syntaxError(firstLine + stray, 'each line of a new file must start with "+"');
    return { type: 'add', path, lines: body.map((line) => line.slice(1)) };
  }
  const moveTo = body[0]?.startsWith(moveHeader) ? pathIn(body[0].slice(moveHeader.length), firstLine) : undefined;
  const hunks = moveTo ? parseHunks(body.slice(1), firstLine + 1) : parseHunks(body, firstLine);
  const changesText = hunks.some((hunk) => hunk.lines.some(({ sign }) => sign !== ' '));
  if (!changesText && !moveTo) throw syntaxError(firstLine - 1, `the update of ${path} has no "+" or "-" line`);
  return { type: 'update', path, moveTo, hunks };
}

function parseHunks(body: string[], firstLine: number): Hunk[] {
  const hunks: Hunk[] = [];
  const open = () => hunks[hunks.push({ anchors: [], lines: [], atEndOfFile: false }) - 1] as Hunk;
  for (const [index, line] of body.entries()) {
    const current = hunks.at(-1);
    // Models often drop the space that marks a blank line as context.
    const sign = line[0] ?? ' ';
    if (line.startsWith('@@')) {
      // Blank lines between hunks are layout too.
      for (let blank = index - 1; body[blank] === ''; blank--) current?.lines.pop();
      const hunk = current?.lines.length === 0 ? current : open();
      if (/^@@ -\d+,0 \+/.test(line))
        throw syntaxError(firstLine + index, 'line numbers are not read, so the hunk needs lines of context');
      // The line numbers of a unified diff's header are no anchor.
      const anchor = line.replace(/^@@(?: -\d+(?:,\d+)? \+\d+(?:,\d+)? @@.*)? ?/, '');
      if (anchor.trim()) hunk.anchors.push(anchor);
    } else if (line.trimEnd() === '*** End of File' && current) {
      current.atEndOfFile = true;
    } else if (sign === ' ' || sign === '-' || sign === '+') {
      if (current || line) (current ?? open()).lines.push({ sign, text: line.slice(1) });
    } else if (line !== '\\ No newline at end of file') {
      throw syntaxError(firstLine + index, 'each line of a hunk must start with " ", "-" or "+"');
    }
  }
  return hunks.filter((hunk, index) => {
    // Added lines with no place of their own belong under the context that precedes them.
    const previous = hunks[index - 1];
    const only = ({ lines }: Hunk, wanted: string) => lines.every(({ sign }) => sign === wanted);
    if (!previous || !only(previous, ' ') || !only(hunk, '+') || hunk.anchors.length > 0 || hunk.atEndOfFile)
      return hunk.lines.length > 0;
    previous.lines = previous.lines.concat(hunk.lines);
    return false;
  });
}
