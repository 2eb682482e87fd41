// The timeline's rows. Turns and items that have not changed keep theirs, so a delta costs little however long the thread is.
import { isQuietRead, isShown } from '../../server/client/item-summaries';
import type { Item, ItemOf } from '../../server/protocol/items';
import type { Turn } from '../../server/protocol/threads';

export type Read = ItemOf<'commandExecution'>;

export type Row =
  | Item
  | { type: 'reads'; id: string; items: Read[] }
  | { type: 'turnEnd'; id: string; turn: Turn }
  | { type: 'turnChanges'; id: string; turnId: string }
  | { type: 'earlier'; id: string };

const isRead = (item: Item): item is Read => item.type === 'commandExecution' && isQuietRead(item);

const rowsByTurn = new WeakMap<Turn, Row[]>();

export function rowsOf(turn: Turn): Row[] {
  const known = rowsByTurn.get(turn);
  if (known) return known;
  const rows: Row[] = [];
  for (const item of turn.items.filter(isShown)) {
    const last = rows.at(-1);
    if (isRead(item) && last?.type === 'reads') last.items.push(item);
    else if (isRead(item)) rows.push({ type: 'reads', id: item.id, items: [item] });
    else rows.push(item);
  }
  rows.push({ type: 'turnEnd', id: turn.id, turn });
  if (turn.status !== 'inProgress') rows.push({ type: 'turnChanges', id: `changes ${turn.id}`, turnId: turn.id });
  rowsByTurn.set(turn, rows);
  return rows;
}
