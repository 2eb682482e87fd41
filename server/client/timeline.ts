// The timeline reducer. A snapshot's turns, reduced with the later notifications, equal the next snapshot's.
import type { Item } from '../protocol/items';
import { limits } from '../protocol/limits';
import type { Notification } from '../protocol/methods';
import type { Turn } from '../protocol/threads';

export type ItemDelta = Notification<
  | 'item/agentMessage/delta'
  | 'item/reasoning/summaryPartAdded'
  | 'item/reasoning/summaryTextDelta'
  | 'item/reasoning/textDelta'
  | 'item/commandExecution/outputDelta'
>;

/** Applies one of a thread's notifications. Whatever does not change keeps its identity. */
export function reduceTimeline(turns: readonly Turn[], event: Notification): readonly Turn[] {
  switch (event.method) {
    case 'turn/started': {
      const { turn } = event.params;
      return turns.at(-1)?.id === turn.id ? turns : [...turns, { ...turn, itemsView: 'full' }];
    }
    case 'turn/completed': {
      const { turn } = event.params;
      return update(turns, turn.id, ({ items }) => ({ ...turn, items, itemsView: 'full' }));
    }
    case 'item/started':
    case 'item/completed': {
      const { turnId, item } = event.params;
      return update(turns, turnId, (turn) => {
        const index = turn.items.findLastIndex(({ id }) => id === item.id);
        return { ...turn, items: index < 0 ? [...turn.items, item] : turn.items.with(index, item) };
      });
    }
    case 'item/agentMessage/delta':
    case 'item/reasoning/summaryPartAdded':
    case 'item/reasoning/summaryTextDelta':
    case 'item/reasoning/textDelta':
    case 'item/commandExecution/outputDelta':
      return update(turns, event.params.turnId, (turn) => ({
        ...turn,
        items: update(turn.items, event.params.itemId, (item) => applyDelta(item, event)),
      }));
    default:
      return turns;
  }
}

/** The server grows its own copy of a running item with this too, so the two cannot differ. */
export function applyDelta(item: Item, { method, params }: ItemDelta): Item {
  if (item.type === 'agentMessage' && method === 'item/agentMessage/delta') {
    return { ...item, text: item.text + params.delta };
  }
  if (item.type === 'commandExecution' && method === 'item/commandExecution/outputDelta') {
    return { ...item, aggregatedOutput: boundOutput((item.aggregatedOutput ?? '') + params.delta) };
  }
  if (item.type !== 'reasoning') return item;
  switch (method) {
    case 'item/reasoning/summaryPartAdded':
      return { ...item, summary: appendAt(item.summary, params.summaryIndex, '') };
    case 'item/reasoning/summaryTextDelta':
      return { ...item, summary: appendAt(item.summary, params.summaryIndex, params.delta) };
    case 'item/reasoning/textDelta':
      return { ...item, content: appendAt(item.content, params.contentIndex, params.delta) };
    default:
      return item;
  }
}

/** Puts an earlier page in front. One turn may lie across the two, and an item that ended late may be in both. */
export function withEarlier(page: readonly Turn[], turns: readonly Turn[]): Turn[] {
  const [last, [first, ...rest]] = [page.at(-1), turns];
  if (!last || last.id !== first?.id) return [...page, ...turns];
  const later = new Map(first.items.map((item) => [item.id, item]));
  const items = last.items.map((item) => later.get(item.id) ?? item);
  for (const { id } of items) later.delete(id);
  return [...page.slice(0, -1), { ...first, items: [...items, ...later.values()] }, ...rest];
}

export function runningTurn(turns: readonly Turn[]): Turn | undefined {
  const last = turns.at(-1);
  return last?.status === 'inProgress' ? last : undefined;
}

/** An item of the last turn, such as the one that an approval is about. */
export const latestItem = (turns: readonly Turn[], itemId: string) =>
  turns.at(-1)?.items.findLast(({ id }) => id === itemId);

export function turnIdIn({ params }: Notification): string | undefined {
  if ('turn' in params) return params.turn.id;
  return 'turnId' in params ? params.turnId : undefined;
}

/** Searches from the end, where the changes happen. */
function update<T extends { id: string }>(list: readonly T[], id: string, change: (entry: T) => T): T[] {
  const index = list.findLastIndex((entry) => entry.id === id);
  return index < 0 ? (list as T[]) : list.with(index, change(list[index] as T));
}

function appendAt(parts: string[], index: number, text: string): string[] {
  return index < parts.length ? parts.with(index, parts[index] + text) : [...parts, text];
}

function boundOutput(output: string): string {
  if (output.length <= 2 * limits.keptOutputBytes) return output;
  const half = limits.keptOutputBytes / 2;
  return `${output.slice(0, half)}\n[… output omitted …]\n${output.slice(-half)}`;
}
