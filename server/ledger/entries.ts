// Between the states of files and the ledger's stored entries.
import { type FileState, hasContent, hashOf, noBytes } from '../changes/file-state';
import type { Entry, StateRef } from '../store/change-table';
import type { Store } from '../store/store';
import type { Difference } from '../workspace/differences';

/** One step of a turn. */
export interface Step {
  store: Store;
  threadId: string;
  turnId: string;
  turnStartedMs: number;
  startedMs: number;
  /** The `fileChange` item, if the step is a patch. */
  itemId?: string;
}

/** File times come from a clock that lags by a few milliseconds. */
export const clockLagMs = 20;

/** Call it inside a transaction. */
export function saveState(store: Store, state: FileState): StateRef {
  if (!state) return null;
  const { kind, mode, bytes } = state;
  if (kind === 'other') throw new Error('A file that cannot be read cannot be recorded.');
  if (!hasContent(state)) return { kind, mode };
  const hash = hashOf(bytes);
  store.contents.put(hash, bytes);
  return { kind, mode, hash };
}

/** Undefined if the content has been pruned. */
export function loadState(store: Store, ref: StateRef): FileState | undefined {
  if (!ref) return null;
  const bytes = ref.hash ? store.contents.get(ref.hash) : noBytes;
  return bytes && { kind: ref.kind, mode: ref.mode, bytes };
}

export function recordEdits(
  { store, threadId, turnId, turnStartedMs, startedMs, itemId }: Step,
  differences: Difference[],
): void {
  const entryOf = (difference: Difference): Entry => {
    const common = { path: difference.path, turnId, startedMs };
    if ('reason' in difference) return { ...common, kind: 'untracked', reason: difference.reason };
    const { before, after, movedFrom, bornMs } = difference;
    // The agent did not make it, so an undo must not delete it.
    if (bornMs && bornMs < turnStartedMs - clockLagMs)
      return { ...common, kind: 'untracked', reason: 'it was moved or linked here from a place that is not tracked' };
    const states = { before: saveState(store, before), after: saveState(store, after) };
    return { ...common, kind: 'edit', ...states, movedFrom, itemId };
  };
  store.transaction(() => store.changes.add(threadId, differences.map(entryOf)));
}
