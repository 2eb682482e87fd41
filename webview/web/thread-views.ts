// What an app server would answer about a thread, made from what the page knows of its task.
import type { Result } from '../../server/protocol/methods';
import type { Turn } from '../../server/protocol/threads';
import type { TaskDetail } from '../../server/protocol/web';

/** The last `limit` items before the cursor, which is a turn's position and an item's. */
export function timelinePage(
  all: readonly Turn[],
  cursor: string | null | undefined,
  limit: number,
): Result<'reins/thread/timeline'> {
  const [lastTurn = all.length - 1, endItem] = cursor?.split('.').map(Number) ?? [];
  const turns: Turn[] = [];
  let room = limit;
  for (let index = lastTurn; index >= 0; index--) {
    const turn = all[index] as Turn;
    const end = (index === lastTurn ? endItem : undefined) ?? turn.items.length;
    const start = Math.max(0, end - room);
    turns.unshift({ ...turn, items: turn.items.slice(start, end) });
    room -= end - start;
    if (start > 0) return { turns, earlier: `${index}.${start}` };
    if (room === 0 && index > 0) return { turns, earlier: `${index - 1}` };
  }
  return { turns, earlier: null };
}

const sandboxTypes = {
  'read-only': 'readOnly',
  'workspace-write': 'workspaceWrite',
  'danger-full-access': 'dangerFullAccess',
} as const;

/** A thread is made only when its task's server is up. Until then this stands in, with no more than the chat reads. */
export function expectedThread({ id, cwd, title, permissions }: TaskDetail, setup: Result<'reins/setup/read'>) {
  return {
    thread: { id, cwd, name: null, preview: title, turns: [], 'reins/worktree': null },
    model: setup.model,
    modelProvider: setup.provider.id,
    approvalPolicy: permissions.approvalPolicy ?? setup.approvalPolicy,
    sandbox: permissions.sandbox ? { type: sandboxTypes[permissions.sandbox] } : setup.sandbox,
    reasoningEffort: null,
  };
}
