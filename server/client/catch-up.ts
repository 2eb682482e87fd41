import type { Item } from '../protocol/items';
import type { Notification } from '../protocol/methods';
import type { Turn } from '../protocol/threads';

type Place = { threadId: string; turnId: string };

/**
 * The notifications that lead from one snapshot to a later one, for a client that was away.
 * Undefined if the later one does not continue the earlier, as after a rewind.
 */
export function missedNotifications(
  threadId: string,
  before: readonly Turn[],
  after: readonly Turn[],
): Notification[] | undefined {
  const continues = before.every(({ id, items }, index) => {
    const later = after[index];
    return later?.id === id && items.every((item, position) => later.items[position]?.id === item.id);
  });
  if (!continues) return undefined;
  return after.flatMap((turn, index): Notification[] => {
    const known = before[index];
    if (known && known.status !== 'inProgress') return [];
    const ended = { ...turn, items: [], itemsView: 'notLoaded' as const };
    const started = { ...ended, status: 'inProgress' as const, error: null, completedAt: null, durationMs: null };
    return [
      ...(known ? [] : [{ method: 'turn/started' as const, params: { threadId, turn: started } }]),
      ...turn.items.flatMap((item, position) => missedOf(item, known?.items[position], { threadId, turnId: turn.id })),
      ...(turn.status === 'inProgress'
        ? []
        : [{ method: 'turn/completed' as const, params: { threadId, turn: ended } }]),
    ];
  });
}

function missedOf(item: Item, known: Item | undefined, place: Place): Notification[] {
  if (known && known.completedAtMs !== null) return [];
  const { startedAtMs, completedAtMs } = item;
  const start = known ?? atStart(item);
  return [
    ...(known ? [] : [{ method: 'item/started' as const, params: { ...place, item: start, startedAtMs } }]),
    ...growth(start, item, { ...place, itemId: item.id }),
    ...(completedAtMs === null
      ? []
      : [{ method: 'item/completed' as const, params: { ...place, item, completedAtMs } }]),
  ];
}

function atStart(item: Item): Item {
  const open = { ...item, completedAtMs: null };
  if (open.type === 'agentMessage') return { ...open, text: '' };
  if (open.type === 'reasoning') return { ...open, summary: [], content: [] };
  if (open.type === 'commandExecution')
    return { ...open, status: 'inProgress', aggregatedOutput: null, exitCode: null };
  return 'status' in open ? { ...open, status: 'inProgress' } : open;
}

/** Text that was replaced, and not added to, has no delta. The item's completion brings it. */
const added = (before: string | null | undefined, after: string | null) =>
  after && after !== before && after.startsWith(before ?? '') ? [after.slice(before?.length)] : [];

function growth(before: Item, after: Item, place: Place & { itemId: string }): Notification[] {
  if (before.type === 'agentMessage' && after.type === 'agentMessage')
    return added(before.text, after.text).map((delta) => ({
      method: 'item/agentMessage/delta',
      params: { ...place, delta },
    }));
  if (before.type === 'commandExecution' && after.type === 'commandExecution')
    return added(before.aggregatedOutput, after.aggregatedOutput).map((delta) => ({
      method: 'item/commandExecution/outputDelta',
      params: { ...place, delta },
    }));
  if (before.type !== 'reasoning' || after.type !== 'reasoning') return [];
  return [
    ...after.summary.flatMap((part, summaryIndex): Notification[] => [
      ...(summaryIndex < before.summary.length
        ? []
        : [{ method: 'item/reasoning/summaryPartAdded' as const, params: { ...place, summaryIndex } }]),
      ...added(before.summary[summaryIndex], part).map((delta) => ({
        method: 'item/reasoning/summaryTextDelta' as const,
        params: { ...place, delta, summaryIndex },
      })),
    ]),
    ...after.content.flatMap((part, contentIndex) =>
      added(before.content[contentIndex], part).map((delta) => ({
        method: 'item/reasoning/textDelta' as const,
        params: { ...place, delta, contentIndex },
      })),
    ),
  ];
}
