// Works out an undo or a redo, and enters it in the ledger.

import { readdirSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import type { Write } from '../changes/commit';
import { hasContent, sameState } from '../changes/file-state';
import type { Edit } from '../changes/line-diff';
import { Pace } from '../pace';
import type { ChangedFile, UndoOutcome, Untracked } from '../protocol/changes';
import { invalidRequest } from '../protocol/errors';
import { limits } from '../protocol/limits';
import { entryAt, realLocation } from '../sandbox/paths';
import type { SavedEntry } from '../store/change-table';
import type { Store } from '../store/store';
import { type ChangeSet, describe, isShown, outermost, untrackedOf, withoutSources } from './change-set';
import { loadState, saveState } from './entries';
import { spanOf } from './hunks';
import { listChanges } from './listing';
import { liveTrack, type Selection, selectedPaths, staleHunk } from './review';
import { hasConflict, merge, partsOf, revertAll, type Track } from './track';
import { type Files, visibleState } from './write-files';

export interface UndoWrite extends Write {
  undoes: [number, number];
  edits?: Edit[] | undefined;
  isForced: boolean;
}

export interface UndoPlan {
  writes: UndoWrite[];
  outcome: UndoOutcome;
}

export const nothingToUndo = (): UndoPlan => ({
  writes: [],
  outcome: { files: [], fileCount: 0, conflictCount: 0, untracked: [], messageCount: 0 },
});

export async function planUndo(
  files: Files,
  changes: ChangeSet,
  selection: Selection,
  force: boolean,
): Promise<UndoPlan> {
  const { hunkId } = selection;
  const isPending = changes.scope.type === 'pending';
  const writes: UndoWrite[] = [];
  const found: ChangedFile[] = [];
  const untracked: Untracked[] = isPending && !selection.path ? (await listChanges(files, changes)).untracked : [];
  const pace = new Pace();
  let conflictCount = 0;
  for (const path of withDirectories(selectedPaths(changes, selection), selection)) {
    if (pace.isDue) await pace.pause();
    const file = changes.replay(path);
    if (!selection.path && !isPending) untracked.push(...untrackedOf(path, file));
    const live = await liveTrack(files, path, file);
    const isSelected = !selection.path || !live?.whole || isShown(live) || selection.path.startsWith(path + sep);
    if (!live || !isSelected) continue;
    // The review shows nothing of what is buried, so it undoes nothing of it.
    const track = hunkId ? only(live, hunkId) : isPending ? { ...live, buried: [] } : live;
    const parts = [track, ...track.buried].flatMap(partsOf);
    if (parts.length === 0) continue;
    const obstacle = obstacleTo(path);
    if (obstacle) {
      untracked.push({ path, reason: obstacle });
      continue;
    }
    const { state, conflicts, edits } = revertAll(track, force);
    const isForced = force && (hasConflict(track) || track.buried.length > 0);
    const isChanged = !sameState(track.current, state);

    if (isChanged)
      writes.push({ location: path, before: track.current, after: state, undoes: spanOf(parts), edits, isForced });
    const shown = [track, ...track.buried.toReversed()].find(isShown);
    if (!shown || (!isChanged && conflicts === 0)) continue;
    const description = describe(path, shown, changes.sourceOf(file, 'track'));
    found.push({ ...description, conflict: force ? description.conflict : conflicts > 0 });
    conflictCount += Number(conflicts > 0);
  }
  if (hunkId && found.length === 0) throw staleHunk();

  const { possible, blocked } = sparingDirectories(writes);
  const listed = withoutSources(found).map((file) => (blocked.has(file.path) ? { ...file, conflict: true } : file));
  const outcome = {
    files: listed.toSorted((a, b) => Number(b.conflict) - Number(a.conflict)).slice(0, limits.listedFiles),
    fileCount: listed.length,
    conflictCount: conflictCount + blocked.size,
    untracked: outermost(untracked),
    messageCount: 0,
  };
  return { writes: possible, outcome };
}

const only = (track: Track, hunkId: string): Track => ({
  current: track.current,
  hunks: track.hunks.filter(({ id }) => id === hunkId),
  buried: [],
});

/** A single file takes along the directories that were made for it. */
function withDirectories(paths: string[], { path, hunkId }: Selection): string[] {
  const parents: string[] = [];
  if (path && !hunkId)
    for (let parent = dirname(path); dirname(parent) !== parent; parent = dirname(parent)) parents.push(parent);
  return [...new Set([...paths, ...parents])];
}

function obstacleTo(path: string): string | undefined {
  return path.toLowerCase().split(sep).includes('.git') ? "it is git's own" : undefined;
}

/** A directory goes only if the undo empties it, and a file comes back only where there is a directory for it. */
export function sparingDirectories<Each extends Write>(writes: Each[]): { possible: Each[]; blocked: Set<string> } {
  const planned = new Map(writes.map((write) => [write.location, write]));
  const blocked = new Set<string>();
  const drop = ({ location, after }: Write) => planned.delete(location) && hasContent(after) && blocked.add(location);
  const deepestFirst = writes.toSorted((a, b) => b.location.length - a.location.length);
  for (const write of deepestFirst) {
    if (write.before?.kind !== 'directory') continue;
    if (readdirSync(write.location).some((name) => planned.get(join(write.location, name))?.after !== null))
      drop(write);
  }
  const canHold = (directory: string): boolean => {
    const write = planned.get(directory);
    if (write) return write.after?.kind === 'directory';
    const entry = entryAt(directory);
    return entry ? entry.isDirectory() && realLocation(directory) === directory : canHold(dirname(directory));
  };
  for (const write of deepestFirst.toReversed()) {
    const parent = dirname(write.location);
    if (write.after ? !canHold(parent) : realLocation(parent) !== parent) drop(write);
  }
  return { possible: [...planned.values()], blocked };
}

/** Throws if anything stands in the way of any part. */
export async function planRedo(files: Files, store: Store, entries: SavedEntry<'undo'>[]): Promise<Write[]> {
  const writes: Write[] = [];
  const conflicts: string[] = [];
  const pace = new Pace();
  for (const entry of entries) {
    const { path: location } = entry;
    const [was, undone] = [loadState(store, entry.before), loadState(store, entry.after)];
    if (was === undefined || undone === undefined)
      throw invalidRequest(`The content of ${location} is no longer stored.`);
    const before = await visibleState(files, location);
    const after = merge(undone, was, before);
    if (after === undefined) conflicts.push(location);
    else if (!sameState(before, after)) writes.push({ location, before, after });
    if (pace.isDue) await pace.pause();
  }
  const { possible, blocked } = sparingDirectories(writes);
  const [first, ...more] = [...conflicts, ...blocked];
  if (first) {
    const names = more.length > 0 ? `${first} and ${more.length} more have` : `${first} has`;
    throw invalidRequest(`Nothing was redone, because ${names} since been changed in the same place.`);
  }
  return possible;
}

/**
 * Call it inside a transaction. A redo strikes its undo from the ledger. But where the agent has since built on the undone
 * file, that is history, and the change is entered again, unless it holds the user's own text.
 */
export function recordRedo(store: Store, threadId: string, entries: SavedEntry<'undo'>[], writes: Write[]): void {
  const written = new Map(writes.map((write) => [write.location, write]));
  for (const { seq, path, undoes, isForced } of entries) {
    const [origin, ...later] = store.changes.of(threadId, path, undoes[0]);
    const write = written.get(path);
    if (write && !isForced && later.some((entry) => entry.kind === 'edit' && entry.seq > seq)) {
      const states = { before: saveState(store, write.before), after: saveState(store, write.after) };
      store.changes.add(threadId, [{ kind: 'edit', path, turnId: origin?.turnId, startedMs: Date.now(), ...states }]);
    } else store.changes.markRedone(threadId, seq);
  }
}

/** Call it inside a transaction. Returns the undo's id. */
export function recordUndo(store: Store, threadId: string, { writes, outcome }: UndoPlan): number {
  const changedFiles = writes.filter(({ before, after }) => hasContent(before) || hasContent(after)).length;
  const undoId = store.undos.add(threadId, Math.min(outcome.fileCount, changedFiles));
  const entries = writes.map(({ location: path, before, after, ...how }) => {
    const states = { before: saveState(store, before), after: saveState(store, after) };
    return { kind: 'undo' as const, path, startedMs: Date.now(), undoId, ...how, ...states };
  });
  store.changes.add(threadId, entries);
  return undoId;
}
