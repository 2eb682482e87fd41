// How each item looks, apart from the agent's messages. Each starts with an empty row.
import { attachmentsOf, labelOf, wordsOf } from '../../../client/attachments';
import { counted } from '../../../client/change-words';
import { diffLines } from '../../../client/diff-lines';
import {
  type CallItem,
  callOf,
  commandOutcome,
  compactionSummary,
  noteOf,
  resultOf,
  thoughtOf,
} from '../../../client/item-summaries';
import { describeChange, titleOf } from '../../../client/item-words';
import type { Item, ItemOf } from '../../../protocol/items';
import { accent, bold, dim, green, italic, magenta, red } from '../terminal/style';
import { chop, clip, exactName, oneLine, paragraph, safeText, verbatim } from '../terminal/text';
import { diffCounts, diffRows } from './diff';

export interface Look {
  width: number;
  cwd: string;
  /** Without this nothing is left out. It is called if something is, and returns what to add to the row that says so. */
  onCut?: () => string;
}

const most = { command: 4, head: 2, tail: 5, userShell: 100, message: 30, diff: 60, files: 20 };
/** While an item grows only its end is laid out, which keeps a flood cheap. */
const liveChars = 2000;

const marks = { inProgress: dim('○'), completed: green('●'), failed: red('✗'), declined: magenta('✗') };

const leftOut = (what: string, { onCut }: Look) => dim(`… ${what}${onCut?.()}`);
const indented = (row: string) => `  ${row}`;

function firstRows(rows: string[], count: number, look: Look): string[] {
  if (!look.onCut || rows.length <= count + 1) return rows;
  return [...rows.slice(0, count), indented(leftOut(counted(rows.length - count, 'more line'), look))];
}

function outputRows(output: string, look: Look, isLive: boolean, tail = most.tail): string[] {
  const text = safeText(isLive ? output.slice(-liveChars) : output).trimEnd();
  const lines = text ? text.split('\n') : [];
  const room = look.width - 4;
  const rowsOf = (some: string[]) =>
    some.flatMap((line) => {
      const isLong = isLive || (look.onCut && line.length > 3 * room);
      if (isLong && !isLive) look.onCut?.();
      return isLong ? clip(line.slice(0, 3 * room), room) : [...chop(line, room)];
    });
  const hidden = lines.length - most.head - tail;
  const rows = isLive
    ? rowsOf(lines.slice(-tail))
    : look.onCut && hidden > 1
      ? [...rowsOf(lines.slice(0, most.head)), leftOut(counted(hidden, 'line'), look), ...rowsOf(lines.slice(-tail))]
      : rowsOf(lines);
  return rows.map((row) => `  ${dim(`│ ${row}`)}`);
}

const footnote = (words: (string | false | undefined)[], isBad: boolean, { width }: Look) => {
  const text = words.filter(Boolean).join(' · ');
  return text ? paragraph(`  ${dim('└')} `, safeText(text), width, isBad ? red : dim) : [];
};

function commandRows(item: ItemOf<'commandExecution'>, look: Look): string[] {
  const { status, source } = item;
  const isLive = item.completedAtMs === null;
  const outcome = !isLive && commandOutcome(item);
  const mark = `${marks[status]} ${dim(source === 'userShell' ? '!' : '$')} `;
  const tail = source === 'userShell' && !isLive ? most.userShell : most.tail;
  return [
    ...firstRows(verbatim(mark, item.command, look.width, bold), most.command, look),
    ...outputRows(item.aggregatedOutput ?? '', look, isLive, tail),
    ...footnote([outcome !== 'Exit 0' && outcome, item['reins/note']], status === 'failed', look),
  ];
}

function callRows(item: CallItem, look: Look): string[] {
  return [
    ...firstRows(verbatim(`${marks[item.status]} `, callOf(item), look.width), most.command, look),
    ...outputRows(resultOf(item), look, false),
    ...footnote([noteOf(item)], item.status === 'failed', look),
  ];
}

export function* changeRows(item: ItemOf<'fileChange'>, look: Look, showsDiff: boolean): Generator<string> {
  const { changes, status } = item;
  const shown = look.onCut ? changes.slice(0, most.files) : changes;
  let room = look.onCut ? most.diff : Number.POSITIVE_INFINITY;
  if (changes.length === 0) yield `${marks[status]} ${bold('Edit files')}`;
  for (const change of shown) {
    const lines = showsDiff ? diffLines(change) : [];
    const count = (kind: string) => lines.filter((line) => line.kind === kind).length;
    const title = `${bold(exactName(describeChange(change, look.cwd)))} ${diffCounts(count('added'), count('removed'))}`;
    yield* paragraph(`${marks[status]} `, title, look.width);
    for (const row of diffRows(lines, look.width)) {
      if (room-- > 0) yield row;
      else {
        yield indented(leftOut('more', look));
        break;
      }
    }
  }
  if (shown.length < changes.length) yield indented(leftOut(counted(changes.length - shown.length, 'more file'), look));
  yield* footnote([status === 'declined' && 'Not applied', item['reins/note']], status === 'failed', look);
}

function messageRows(item: ItemOf<'userMessage'>, look: Look): string[] {
  const words = safeText(wordsOf(item));
  const labels = attachmentsOf(item).flatMap((part) => oneLine(labelOf(part) ?? ''));
  const unnamed = labels.filter((label) => !words.includes(label)).map((label) => `[${label}]`);
  const text = [words, unnamed.join(' ')].filter(Boolean).join('\n');
  return firstRows(paragraph(`${accent('›')} `, text, look.width, bold), most.message, look);
}

export const remarkRows = (text: string, width: number) => paragraph(`${dim('●')} `, safeText(text), width, dim);

function bodyOf(item: Item, look: Look): Iterable<string> {
  switch (item.type) {
    case 'userMessage':
      return messageRows(item, look);
    case 'commandExecution':
      return commandRows(item, look);
    case 'fileChange':
      return changeRows(item, look, item.status === 'completed');
    case 'mcpToolCall':
    case 'dynamicToolCall':
      return callRows(item, look);
    case 'reasoning': {
      const latest = oneLine(
        thoughtOf(item)
          .text.slice(-liveChars)
          .replace(/\*\*.+?\*\*/g, ''),
      );
      return paragraph('  ', latest, look.width, (row) => dim(italic(row))).slice(-3);
    }
    case 'contextCompaction':
      return remarkRows(compactionSummary(item), look.width);
    default:
      return remarkRows(titleOf(item, look.cwd) ?? '', look.width);
  }
}

export function* itemRows(item: Item, look: Look): Generator<string> {
  yield '';
  yield* bodyOf(item, look);
}
