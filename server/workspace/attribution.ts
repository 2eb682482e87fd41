// Whose doing a change is. The system does not say which process wrote a file, so this goes by what was running.
import { basename, dirname } from 'node:path';
import { type FileState, sameContent } from '../changes/file-state';
import { clockLagMs, loadState } from '../ledger/entries';
import { entryAt } from '../sandbox/paths';
import type { SavedEntry } from '../store/change-table';
import type { Store } from '../store/store';
import type { Difference } from './differences';

/** When a path last changed, or for one that is gone, the directory that held it. */
export function changeTime(path: string): number {
  return entryAt(path)?.ctimeMs ?? (dirname(path) === path ? 0 : changeTime(dirname(path)));
}

/** Of several actions that ran at the time, one that names the file, and among equals the latest to start. */
export function likeliest<Action extends { label: string; startedMs: number }>(actions: Action[], path: string) {
  if (actions.length === 1) return actions[0];
  const changedMs = changeTime(path);
  const score = ({ label, startedMs }: Action) =>
    2 * Number(startedMs <= changedMs + clockLagMs) + Number(label.includes(basename(path)));
  return actions.toSorted((a, b) => score(b) - score(a) || b.startedMs - a.startedMs)[0];
}

/** What is left of a difference, apart from the writes to that path that another process has already recorded. */
export function apartFrom(
  recorded: SavedEntry<'edit' | 'undo'>[] | undefined,
  difference: Difference,
  store: Store,
): Difference[] {
  const [first, last] = [recorded?.[0], recorded?.at(-1)];
  if (!first || !last || 'reason' in difference) return [difference];
  const gap = (before: FileState | undefined, after: FileState | undefined) =>
    before === undefined || after === undefined || sameContent(before, after)
      ? []
      : [{ path: difference.path, before, after }];
  const end = loadState(store, last.after);
  // The snapshot had taken them in before they were recorded.
  if (end !== undefined && sameContent(end, difference.before)) return [difference];
  return [...gap(difference.before, loadState(store, first.before)), ...gap(end, difference.after)];
}
