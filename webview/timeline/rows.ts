// The timeline's rows. Turns and items that have not changed keep theirs, so a delta costs little however long the thread is.
import type { Item, ItemOf } from '../../server/protocol/items';
import type { Turn } from '../../server/protocol/threads';

export type Read = ItemOf<'commandExecution'>;

export type Row =
  | Item
  | { type: 'reads'; id: string; items: Read[] }
  | { type: 'turnEnd'; id: string; turn: Turn }
  | { type: 'turnChanges'; id: string; turnId: string }
  | { type: 'earlier'; id: string };

function isShown(item: Item): boolean {
  if (item.type === 'agentMessage') return item.text !== '';
  // A message with the same text follows it.
  if (item.type === 'exitedReviewMode') return false;
  return item.type !== 'reasoning' || [...item.summary, ...item.content].some(Boolean);
}

/** One that has failed, or may yet be asked about, stands by itself. */
const isQuietRead = (row: Row | undefined): row is Read =>
  row?.type === 'commandExecution' &&
  row.status === 'completed' &&
  row.commandActions.every(({ type }) => type !== 'unknown');

const rowsByTurn = new WeakMap<Turn, Row[]>();

export function rowsOf(turn: Turn): Row[] {
  const known = rowsByTurn.get(turn);
  if (known) return known;
  const rows: Row[] = [];
  for (const item of turn.items.filter(isShown)) {
    const last = rows.at(-1);
    if (isQuietRead(item) && last?.type === 'reads') last.items.push(item);
    else if (isQuietRead(item) && isQuietRead(last))
      rows[rows.length - 1] = { type: 'reads', id: last.id, items: [last, item] };
    else rows.push(item);
  }
  rows.push({ type: 'turnEnd', id: turn.id, turn });
  if (turn.status !== 'inProgress') rows.push({ type: 'turnChanges', id: `changes ${turn.id}`, turnId: turn.id });
  rowsByTurn.set(turn, rows);
  return rows;
}

export const hasAnswer = ({ items }: Turn) => items.some((item) => item.type !== 'userMessage' && isShown(item));
