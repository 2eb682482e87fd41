// How patches, undo and redo reach the files, and the unsaved texts of those files.
import { dirname } from 'node:path';
import { type Write, withParents } from '../changes/commit';
import { type FileState, sameContent, sameState, stateAt } from '../changes/file-state';
import type { Journal, Settle } from '../changes/journal';
import { PatchError } from '../changes/patch-format';
import { realLocation } from '../sandbox/paths';
import type { Subscriber } from '../threads/subscriber';
import type { Buffers, Unsaved } from '../workspace/buffers';
import type { Workspaces } from '../workspace/workspaces';
import { merge, textOf } from './track';

export interface Files {
  journal: Journal;
  buffers: Buffers;
  workspaces: Workspaces;
  /** The clients that offer their errors and warnings. */
  diagnosticSources: Set<Subscriber>;
}

/** A file as the user sees it. */
export async function visibleState({ buffers }: Pick<Files, 'buffers'>, location: string): Promise<FileState> {
  // What a link above it leads to is another file.
  const disk = realLocation(dirname(location)) === dirname(location) ? stateAt(location) : null;
  return buffers.has(location) ? ((await buffers.read(location, disk))?.state ?? disk) : disk;
}

export const saveConflictWarning = (paths: string[]) =>
  `The change overlaps what you have not saved in ${paths.join(', ')}, so it is only on the disk. The editor offers to compare the two when you save.`;

/**
 * Makes all of the changes or none. A change to a file with unsaved text may start from that text or from the disk, and is
 * made in both, so that nothing is saved for the user and commands see it all the same. `save` is given the changes and the
 * directories made for them, once the bytes are checked. Returns the files whose unsaved text could not follow.
 */
export async function writeFiles(
  { journal, buffers, workspaces }: Files,
  changes: Write[],
  save: (changes: Write[], settle: Settle) => void,
  { unlock = false } = {},
): Promise<string[]> {
  // Nothing may build on half of a dead process's patch.
  await journal.recover();
  const all = withParents(changes);
  const release = await workspaces.hold(all.map(({ location }) => location));
  try {
    const onDisk = new Map<Write, Write>();
    for (const change of all.filter(({ location }) => buffers.has(location))) {
      const disk = stateAt(change.location);
      const unsaved = await buffers.read(change.location, disk);
      if (unsaved) onDisk.set(change, { ...change, before: disk, after: diskAfter(change, disk, unsaved) });
    }
    const writes = all
      .map((change) => onDisk.get(change) ?? change)
      .filter(({ before, after }) => !sameState(before, after));
    journal.commit(writes, (settle) => save(all, settle), { unlock });
    const behind: string[] = [];
    for (const [change, write] of onDisk)
      if (!(await buffers.carry(change.location, change, write))) behind.push(change.location);
    return behind;
  } finally {
    await release();
  }
}

function diskAfter({ location, before, after }: Write, disk: FileState, unsaved: Unsaved): FileState {
  const refuse = (why: string) => new PatchError(`${location} has unsaved changes in the editor, ${why}`);
  if (after?.kind !== 'file') {
    if (sameContent(before, unsaved.state) && !after) return null;
    throw refuse('so it cannot be moved or deleted.');
  }
  if (merge(before, after, unsaved.state) === undefined)
    throw refuse('on the same lines. Read it again with read_file.');
  const merged = merge(before, after, disk);
  if (merged !== undefined) return merged;
  // The change builds on unsaved lines, so those lines go to the disk with it.
  const forced =
    !unsaved.isBehind && textOf(disk)?.file.isValid ? merge(before, after, disk, { force: true }) : undefined;
  if (forced === undefined) throw refuse('and differs on the disk too. The user has to save it first.');
  return forced;
}
