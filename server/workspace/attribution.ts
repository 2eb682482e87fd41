import { basename, dirname } from 'node:path';
import { type FileState, sameContent } from '../changes/file-state';
import { clockLagMs, loadState, recordEdits, type Step } from '../ledger/entries';
import { entryAt, isWithin } from '../sandbox/paths';
import type { ActionRecord } from '../store/action-table';
import type { SavedEntry } from '../store/change-table';
import type { Store } from '../store/store';
import type { Difference } from './differences';

/** A command or an outside tool, which may change any file. */
export interface Action extends Step {
  /** Its command line or arguments, which may name the files. */
  label: string;
  /** For one that a crash cut short: what changed after this is not its doing. */
  untilMs?: number;
  /** Is told what has been recorded as its doing. The look waits for it, so that a save finds unsaved text caught up. */
  onChanges?: ((differences: Difference[]) => Promise<void>) | undefined;
}

/** When a path last changed, or for one that is gone, the directory that held it. */
function changeTime(path: string): number {
  return entryAt(path)?.ctimeMs ?? (dirname(path) === path ? 0 : changeTime(dirname(path)));
}

/** Records the differences of one look. The system does not say which process wrote a file, so this goes by what was running. */
export class Attribution {
  readonly #batches = new Map<Action, Difference[]>();
  /** What has been recorded since the last look, which may be another process's doing. */
  readonly #recorded: Map<string, SavedEntry<'edit' | 'undo'>[]>;

  constructor(
    private readonly store: Store,
    sinceMs: number,
    private readonly own: Action[],
    /** These are recorded by another process, or through a folder above or below. */
    private readonly others: ActionRecord[],
  ) {
    this.#recorded = Map.groupBy(store.changes.writtenAfter(sinceMs), ({ path }) => path);
  }

  add(difference: Difference): void {
    const action = this.#likeliest(difference.path);
    if (!action || 'holder' in action) return;
    const batch = this.#batches.get(action) ?? [];
    batch.push(...this.#unrecorded(difference));
    this.#batches.set(action, batch);
  }

  async flush(): Promise<void> {
    for (const [action, differences] of this.#batches) {
      recordEdits(action, differences);
      await action.onChanges?.(differences);
    }
    this.#batches.clear();
  }

  /** Of several that ran at the time, one that names the file, and among equals the latest to start. */
  #likeliest(path: string): Action | ActionRecord | undefined {
    const candidates = [
      ...this.own.filter(({ untilMs }) => !untilMs || changeTime(path) <= untilMs),
      ...this.others.filter(({ root }) => isWithin(root, path)),
    ];
    if (candidates.length < 2) return candidates[0];
    const changedMs = changeTime(path);
    const score = ({ label, startedMs }: Action | ActionRecord) =>
      2 * Number(startedMs <= changedMs + clockLagMs) + Number(label.includes(basename(path)));
    return candidates.sort((a, b) => score(b) - score(a) || b.startedMs - a.startedMs)[0];
  }

  #unrecorded(difference: Difference): Difference[] {
    const { path } = difference;
    const recorded = this.#recorded.get(path);
    const [first, last] = [recorded?.[0], recorded?.at(-1)];
    if (!first || !last || 'reason' in difference) return [difference];
    const end = loadState(this.store, last.after);
    // The snapshot had taken them in before they were recorded.
    if (end !== undefined && sameContent(end, difference.before)) return [difference];
    const gap = (before: FileState | undefined, after: FileState | undefined) =>
      before === undefined || after === undefined || sameContent(before, after) ? [] : [{ path, before, after }];
    return [...gap(difference.before, loadState(this.store, first.before)), ...gap(end, difference.after)];
  }
}
