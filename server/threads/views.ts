// Stored records as the protocol shows them.
import type { Item } from '../protocol/items';
import type { Thread, ThreadStatus, TokenCounts, Turn } from '../protocol/threads';
import type { ThreadRecord, TurnRecord } from '../store/records';
import { worktreeOf } from '../worktree/places';

const seconds = (ms: number) => Math.floor(ms / 1000);

export function threadView(record: ThreadRecord, status: ThreadStatus, turns: Turn[] = []): Thread {
  const { id, preview, cliVersion, originator, settings } = record;
  return {
    id,
    sessionId: id,
    forkedFromId: record.forkedFrom,
    projectId: null,
    historyMode: 'paginated',
    preview,
    name: record.name,
    ephemeral: record.ephemeral ?? false,
    modelProvider: settings.modelProvider,
    model: settings.model,
    createdAt: seconds(record.createdMs),
    updatedAt: seconds(record.updatedMs),
    status,
    cwd: settings.cwd,
    'reins/worktree': worktreeOf(record),
    cliVersion,
    originator,
    // Codex gives every thread of its app server this source, and its clients filter on it.
    source: 'vscode',
    turns,
  };
}

export const usageView = ({ total, contextWindow }: ThreadRecord['usage'], last: TokenCounts) => ({
  total,
  last,
  modelContextWindow: contextWindow ?? null,
});

export function turnView(
  { id, status, error, startedMs, completedMs }: TurnRecord,
  itemsView: Turn['itemsView'],
  items: Item[] = [],
): Turn {
  return {
    id,
    items,
    itemsView,
    status,
    error,
    startedAt: seconds(startedMs),
    completedAt: completedMs === null ? null : seconds(completedMs),
    durationMs: completedMs === null ? null : completedMs - startedMs,
  };
}
