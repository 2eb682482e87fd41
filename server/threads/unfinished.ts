// Closing a turn that did not reach its end. An interrupt, a failure and a crash all come here.
import { assistantMessage, userMessage } from '../model/history';
import type { Item } from '../protocol/items';
import type { TurnRecord } from '../store/records';
import type { Store } from '../store/store';

const interruption =
  '<interrupted>The turn above was stopped before it finished. Go on with it only if the user asks.</interrupted>';
/** It also marks the input as dealt with, so that a later compaction may shorten it. */
const overflow = '<interrupted>The turn above failed, because it did not fit in the context.</interrupted>';

export function cutShort(item: Item, completedAtMs: number): Item {
  const ending = 'status' in item && { status: 'failed' as const, 'reins/note': 'Interrupted before it finished.' };
  return { ...item, ...ending, completedAtMs };
}

/**
 * Saves `items`, which were open, and puts the partial answer and all acknowledged input in the history. A call without
 * an output gets one as each request is made. Call it inside a transaction.
 */
export function saveUnfinishedTurn(store: Store, turn: TurnRecord, items: { key: number; item: Item }[]): void {
  for (const { key, item } of items) store.items.update(turn.key, key, item);
  const note =
    turn.status === 'interrupted' ? interruption : turn.error?.codexErrorInfo === 'contextWindowExceeded' && overflow;
  store.history.extend(turn.key, [
    ...items.flatMap(({ item }) => (item.type === 'agentMessage' && item.text ? [assistantMessage(item.text)] : [])),
    ...store.queuedInput.take(turn.key),
    ...(note ? [userMessage(note)] : []),
  ]);
  store.turns.update(turn);
}

/** Closes a turn whose process has died. Nothing of it is run again. */
export function saveAbandonedTurn(store: Store, threadId: string, turn: TurnRecord): void {
  const stored = store.items.list(threadId, { turnKey: turn.key });
  const lastSeenMs = stored.reduce(
    (last, { item }) => Math.max(last, item.completedAtMs ?? item.startedAtMs),
    turn.startedMs,
  );
  const open = stored.filter(({ item }) => item.completedAtMs === null);
  const error = { message: 'Reins closed while this turn was running.', codexErrorInfo: null, additionalDetails: null };
  // A patch is applied wholly or not at all, and the ledger knows which.
  const close = (item: Item): Item =>
    item.type === 'fileChange' && store.changes.ofPatch(threadId, turn.id, item.id).length > 0
      ? { ...item, status: 'completed', completedAtMs: lastSeenMs }
      : cutShort(item, lastSeenMs);
  saveUnfinishedTurn(
    store,
    { ...turn, status: 'interrupted', error, completedMs: lastSeenMs, holder: null },
    open.map(({ key, item }) => ({ key, item: close(item) })),
  );
}
