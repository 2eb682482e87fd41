// Reading a thread's timeline, whole or in pages.
import { invalidRequest } from '../protocol/errors';
import type { Item } from '../protocol/items';
import { limits } from '../protocol/limits';
import type { ParsedParams, Result } from '../protocol/methods';
import type { Turn } from '../protocol/threads';
import type { Store } from '../store/store';
import type { Range } from '../store/turn-table';
import { turnView } from './views';

export const pageSize = (limit: number | null | undefined) => Math.max(1, Math.min(limit ?? 25, limits.pageSize));

/** A cursor is the key of the first row of its page. */
function rangeOf(
  { cursor, limit }: { cursor?: string | null | undefined; limit?: number | null | undefined },
  descending: boolean,
): Range & { limit: number } {
  if (cursor && !/^\d{1,15}$/.test(cursor)) throw invalidRequest(`Invalid cursor: ${cursor}`);
  return { start: cursor ? Number(cursor) : undefined, descending, limit: pageSize(limit) + 1 };
}

const cursorAt = (row: { key: number } | undefined) => (row ? String(row.key) : null);

export class TimelinePages {
  readonly #streaming: Map<string, Item>;

  /** `open` are the running turn's items, which are ahead of their stored state. */
  constructor(
    private readonly store: Store,
    private readonly threadId: string,
    open: Item[] = [],
  ) {
    this.#streaming = new Map(open.map((item) => [item.id, item]));
  }

  whole(): Turn[] {
    return this.store.snapshot(() => {
      const items = Map.groupBy(this.store.items.list(this.threadId), ({ turnKey }) => turnKey);
      return this.store.turns
        .list(this.threadId)
        .map((turn) => turnView(turn, 'full', items.get(turn.key)?.map(this.#latest)));
    });
  }

  turns(params: ParsedParams<'thread/turns/list'>): Result<'thread/turns/list'> {
    const range = rangeOf(params, params.sortDirection !== 'asc');
    const view = params.itemsView ?? 'summary';
    return this.store.snapshot(() => {
      const turns = this.store.turns.list(this.threadId, range);
      const data = turns.slice(0, range.limit - 1).map((turn) => {
        const items =
          view === 'notLoaded' ? [] : this.store.items.list(this.threadId, { turnKey: turn.key }).map(this.#latest);
        const ends = [
          items.find(({ type }) => type === 'userMessage'),
          items.findLast((item) => item.type === 'agentMessage' && item.text),
        ];
        return turnView(turn, view, view === 'full' ? items : ends.filter((item) => item !== undefined));
      });
      return { data, nextCursor: cursorAt(turns[range.limit - 1]), backwardsCursor: cursorAt(turns[0]) };
    });
  }

  items(params: ParsedParams<'thread/items/list'>): Result<'thread/items/list'> {
    const range = rangeOf(params, params.sortDirection === 'desc');
    const turn = params.turnId ? this.store.turns.get(this.threadId, params.turnId) : undefined;
    if (params.turnId && !turn) throw invalidRequest(`Turn not found: ${params.turnId}`);
    const rows = this.store.items.list(this.threadId, { ...range, turnKey: turn?.key });
    const data = rows.slice(0, range.limit - 1).map((row) => {
      const item = this.#latest(row);
      return { turnId: row.turnId, item, startedAtMs: item.startedAtMs, completedAtMs: item.completedAtMs };
    });
    return { data, nextCursor: cursorAt(rows[range.limit - 1]), backwardsCursor: cursorAt(rows[0]) };
  }

  /** The cursor names the turn too, so that turns without items fall in one page. */
  recent({ cursor, limit }: ParsedParams<'reins/thread/timeline'>): Result<'reins/thread/timeline'> {
    const [itemKey, lastTurnKey = Number.MAX_SAFE_INTEGER] = cursor?.split('/') ?? [];
    const range = rangeOf({ cursor: itemKey, limit }, true);
    return this.store.snapshot(() => {
      const rows = this.store.items.list(this.threadId, range);
      const next = rows.length === range.limit ? rows.pop() : undefined;
      const firstTurnKey = next ? rows.at(-1)?.turnKey : 0;
      const items = Map.groupBy(rows.reverse(), ({ turnKey }) => turnKey);
      const turns = this.store.turns
        .list(this.threadId, { start: firstTurnKey })
        .filter(({ key }) => key <= Number(lastTurnKey));
      return {
        turns: turns.map((turn) => turnView(turn, 'full', items.get(turn.key)?.map(this.#latest))),
        earlier: next ? `${next.key}/${firstTurnKey}` : null,
      };
    });
  }

  /** Where to start reading backwards from this moment. */
  latestCursors() {
    const newest = { descending: true, limit: 1 };
    return {
      turnsBackwardsCursor: cursorAt(this.store.turns.list(this.threadId, newest)[0]),
      itemsBackwardsCursor: cursorAt(this.store.items.list(this.threadId, newest)[0]),
    };
  }

  readonly #latest = ({ item }: { item: Item }) => this.#streaming.get(item.id) ?? item;
}
