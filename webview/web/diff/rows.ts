// A git diff as the rows of one list, of which only those in view are drawn.
import type { ChangedFile, ReviewHunk } from '../../../server/protocol/changes';

export type DiffFile = ChangedFile & { diff: string };

/** A run of removed and added lines, placed as the review places its hunks. */
export type Block = Pick<ReviewHunk, 'startLine' | 'lineCount' | 'removed'>;

export interface LineRow {
  type: 'added' | 'removed' | 'kept';
  file: DiffFile;
  oldNumber?: number;
  newNumber?: number;
  text: string;
  /** The one that starts here. */
  block?: Block | undefined;
}

export type DiffRow = LineRow | { type: 'file' | 'hunk' | 'note'; file: DiffFile; text: string };

/** What the lines above a file's hunks say that its name does not. */
const notes = /^(?:old mode|new mode|new file mode (?!100644)|deleted file mode (?!100644))/;

export function rowsOf(file: DiffFile): DiffRow[] {
  const rows: DiffRow[] = [];
  const note = (text: string) => rows.push({ type: 'note', file, text });
  let [oldNumber, newNumber, isInHunk] = [0, 0, false];
  let block: Block | undefined;
  for (const line of file.diff.split('\n')) {
    const [sign, text] = [line[0], line.slice(1)];
    const header = sign === '@' && /^@@ -(\d+)(,0)?\S* \+(\d+)(,0)?/.exec(line);
    if (header) {
      // An empty side is numbered by the line before it.
      [oldNumber, newNumber] = [Number(header[1]) + (header[2] ? 1 : 0), Number(header[3]) + (header[4] ? 1 : 0)];
      [isInHunk, block] = [true, undefined];
      rows.push({ type: 'hunk', file, text: line });
    } else if (line.startsWith('diff --git ')) isInHunk = false;
    else if (!isInHunk) {
      if (notes.test(line)) note(line);
      if (line === 'GIT binary patch') note('This is not UTF-8 text. The patch holds its bytes.');
    } else if (sign === '\\') note(text.trim());
    else if (sign === ' ') {
      block = undefined;
      rows.push({ type: 'kept', file, oldNumber: oldNumber++, newNumber: newNumber++, text });
    } else if (sign) {
      const started = block ? undefined : { startLine: newNumber - 1, lineCount: 0, removed: '' };
      block ??= started as Block;
      if (sign === '+') {
        block.lineCount++;
        rows.push({ type: 'added', file, newNumber: newNumber++, text, block: started });
      } else {
        block.removed += `${text}\n`;
        rows.push({ type: 'removed', file, oldNumber: oldNumber++, text, block: started });
      }
    }
  }
  if (rows.length === 0) note('The file is empty.');
  return rows;
}

const bare = (text: string) => text.replace(/^\uFEFF|\r/g, '').replace(/\n$/, '');

/** The review's own name for a block. It has none if the block has been kept, or the file edited around it since. */
export const hunkOf = (block: Block, hunks: ReviewHunk[]) =>
  hunks.find(
    ({ startLine, lineCount, removed }) =>
      startLine === block.startLine && lineCount === block.lineCount && bare(removed) === bare(block.removed),
  );
