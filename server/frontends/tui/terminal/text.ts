// Text from elsewhere, made safe and fitted to the terminal's width.
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from '@earendil-works/pi-tui';
import { plainOutput, revealInvisible } from '../../../client/display';
import { plain, type Style } from './style';

const controls = /(?![\n\t])[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;
/** Characters that draw nothing, although they are neither controls nor format characters. */
const blank = /\p{Default_Ignorable_Code_Point}/gu;
const graphemes = new Intl.Segmenter();

/** For prose and output: escapes and controls are dropped. */
export const safeText = (text: string) => plainOutput(text).replace(controls, '').replaceAll('\t', '    ');

/** For commands, paths and code: nothing is dropped, and nothing is hidden. */
export const exactText = (text: string) =>
  revealInvisible(text)
    .replace(blank, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`)
    .replaceAll('\t', '    ');

export const oneLine = (text: string) => safeText(text).trim().replace(/\s+/g, ' ');

/** The library resets all styles where it cuts, which would leave the dots unstyled. */
export const clip = (text: string, width: number) =>
  truncateToWidth(text, Math.max(1, width), '…').replace('\x1b[0m…', '…');

/** Breaks a line without styles at the edge, and keeps every space. */
export function chop(line: string, width: number): string[] {
  const room = Math.max(2, width);
  if (/^[ -~]*$/.test(line))
    return Array.from({ length: Math.ceil(line.length / room) || 1 }, (_, row) =>
      line.slice(row * room, (row + 1) * room),
    );
  const rows = [''];
  let used = 0;
  for (const { segment } of graphemes.segment(line)) {
    const size = visibleWidth(segment);
    if (used + size > room) {
      rows.push('');
      used = 0;
    }
    rows[rows.length - 1] += segment;
    used += size;
  }
  return rows;
}

/** Puts `mark` before the first row, and indents the others as far. */
export function hang(mark: string, rows: readonly string[]): string[] {
  const indent = ' '.repeat(visibleWidth(mark));
  return rows.map((row, index) => (index === 0 ? mark : indent) + row);
}

/** Wraps text that is safe already, at its spaces. */
export const paragraph = (mark: string, text: string, width: number, style: Style = plain) =>
  hang(mark, wrapTextWithAnsi(text, Math.max(2, width - visibleWidth(mark))).map(style));

/** A command or a path, whole. */
export const verbatim = (mark: string, text: string, width: number, style: Style = plain) =>
  hang(
    mark,
    exactText(text)
      .split('\n')
      .flatMap((line) => chop(line, width - visibleWidth(mark)).map(style)),
  );
