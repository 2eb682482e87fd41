// Text from elsewhere, made safe and fitted to the terminal's width.
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from '@earendil-works/pi-tui';
import { printable, revealInvisible } from '../../../client/display';
import { dim, plain, type Style } from './style';

/** Characters that draw nothing, although they are neither controls nor format characters. */
const blank = /\p{Default_Ignorable_Code_Point}/gu;
const graphemes = new Intl.Segmenter();

/** For prose and output: escapes and controls are dropped. */
export const safeText = (text: string) =>
  printable(text)
    .replace(/[\p{Zl}\p{Zp}]/gu, '')
    .replaceAll('\t', '    ');

/** For commands, paths and code: nothing is dropped, and nothing is hidden. */
export const exactText = (text: string) =>
  revealInvisible(text)
    .replace(blank, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`)
    .replaceAll('\t', '    ');

export const exactName = (name: string) => exactText(name).replaceAll('\n', '\\n');

export const oneLine = (text: string) => safeText(text).trim().replace(/\s+/g, ' ');

/** The library resets all styles where it cuts, which would leave the dots unstyled. */
export const clip = (text: string, width: number) =>
  truncateToWidth(text, Math.max(1, width), '…').replace('\x1b[0m…', '…');

/** The longest start of a text that fits. */
function startOf(text: string, width: number): string {
  if (/^[ -~]*$/.test(text)) return text.slice(0, width);
  let used = 0;
  for (const { segment, index } of graphemes.segment(text)) {
    used += visibleWidth(segment);
    if (used > width && index > 0) return text.slice(0, index);
  }
  return text;
}

/** Breaks a line without styles, after a space if one is near the edge. Unlike prose, it keeps every space. */
export function* chop(line: string, width: number): Generator<string> {
  const room = Math.max(2, width);
  let done = 0;
  do {
    const fitting = startOf(line.slice(done, done + 8 * room), room);
    const afterSpace = fitting.lastIndexOf(' ') + 1;
    const row = done + fitting.length < line.length && afterSpace > room / 2 ? fitting.slice(0, afterSpace) : fitting;
    done += row.length;
    yield row;
  } while (done < line.length);
}

/** Wraps text that is safe already, at its spaces. `mark` goes before the first row, and the others are indented as far. */
export function paragraph(mark: string, text: string, width: number, style: Style = plain): string[] {
  const indent = ' '.repeat(visibleWidth(mark));
  const rows = wrapTextWithAnsi(text, Math.max(2, width - indent.length));
  return rows.map((row, index) => (index === 0 ? mark : indent) + style(row));
}

/** A command or a path, whole. A row that only continues a line is marked, since a line's end can end a comment. */
export function verbatim(mark: string, text: string, width: number, style: Style = plain): string[] {
  const indent = ' '.repeat(visibleWidth(mark));
  const continued = `${indent.slice(2)}${dim('↪')} `;
  return exactText(text)
    .split('\n')
    .flatMap((line, index) =>
      [...chop(line, width - indent.length)].map(
        (row, part) => (part > 0 ? continued : index > 0 ? indent : mark) + style(row),
      ),
    );
}
