// One file under review, and what the user keeps.
import { type FileState, hasContent } from '../changes/file-state';
import { shown } from '../changes/plan';
import { Pace } from '../pace';
import { invalidRequest } from '../protocol/errors';
import type { Result } from '../protocol/methods';
import type { Entry } from '../store/change-table';
import { type ChangeSet, describe, isShown, sidesOf } from './change-set';
import { isIntact } from './hunks';
import type { Replay } from './replay';
import { advance, linesOf, partsOf, type Track, textOf } from './track';
import { type Files, visibleState } from './write-files';

export interface Selection {
  path?: string | undefined;
  hunkId?: string | undefined;
}

/** The agent's changes in the file as it is at this moment. */
export async function liveTrack(files: Files, path: string, { track }: Replay): Promise<Track | undefined> {
  if (!track || partsOf(track).length + track.buried.length === 0) return undefined;
  return advance(track, await visibleState(files, path));
}

export const staleHunk = () => invalidRequest('That change is no longer there.');

export async function readChange(
  files: Files,
  changes: ChangeSet,
  path: string,
  texts: boolean,
): Promise<Result<'reins/changes/read'>> {
  const isPending = changes.scope.type === 'pending';
  const file = changes.replay(path);
  const live = await liveTrack(files, path, file);
  const track = isPending ? live : file.asLeft;
  if (!isShown(track)) return { file: null, hunks: [], before: null, after: null };
  const source = changes.sourceOf(file, isPending ? 'track' : 'asLeft');
  const sides = texts ? sidesOf(track) : undefined;
  const textFor = (state: FileState | undefined) => (state && hasContent(state) ? shown(state.bytes) : null);
  return {
    file: describe(path, track, source),
    hunks: (live?.hunks ?? []).map((hunk) => ({
      id: hunk.id,
      startLine: hunk.at,
      lineCount: hunk.length,
      removed: textOf(live?.current ?? null)?.file.fromUnits(hunk.original.join('')) ?? '',
      conflict: !isIntact(linesOf(live?.current ?? null), hunk),
    })),
    before: textFor(sides && (source?.state ?? sides.before)),
    after: textFor(sides && (isPending ? track.current : sides.after)),
  };
}

/** The paths that a selection covers. A moved file goes with its old name. */
export function selectedPaths(changes: ChangeSet, { path }: Selection): string[] {
  if (!path) return changes.paths();
  const source = changes.sourceOf(changes.replay(path), 'track');
  return source ? [path, source.path] : [path];
}

/** The entries that take the selected changes off the review. `pending` is the set of all that wait. */
export async function keepEntries(
  files: Files,
  pending: ChangeSet,
  selection: Selection & { turnId?: string | undefined },
): Promise<Entry[]> {
  const { hunkId, turnId } = selection;
  const entries: Entry[] = [];
  const pace = new Pace();
  for (const path of selectedPaths(pending, selection)) {
    const common = { path, startedMs: Date.now() };
    if (hunkId || turnId) {
      const file = pending.replay(path);
      const track = await liveTrack(files, path, file);
      const parts = (track ? partsOf(track) : []).filter(({ id, last }) =>
        hunkId ? id === hunkId : file.turns.get(last) === turnId,
      );
      if (parts.length > 0) entries.push({ ...common, kind: 'keep', ids: parts.map(({ id }) => id) });
    } else entries.push({ ...common, kind: 'keepAll' });
    if (pace.isDue) await pace.pause();
  }
  if (hunkId && entries.length === 0) throw staleHunk();
  return entries;
}
