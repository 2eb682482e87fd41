import {
  chmodSync,
  closeSync,
  constants,
  fchmodSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../protocol/errors';
import { entryAt, realLocation } from '../sandbox/paths';
import { directory, type FileState, sameContent, sameMode, sameState, stateAt } from './file-state';
import { PatchError } from './patch-format';

export interface Write {
  /** With the links above it resolved. */
  location: string;
  before: FileState;
  after: FileState;
}

/** Adds the directories that the writes need. */
export function withParents(writes: Write[]): Write[] {
  const all = new Map(writes.map((write) => [write.location, write]));
  for (const { location, before, after } of writes) {
    if (before || !after) continue;
    for (let parent = dirname(location); !all.has(parent) && !entryAt(parent); parent = dirname(parent))
      all.set(parent, { location: parent, before: null, after: directory });
  }
  return [...all.values()];
}

export function requireUnchanged(writes: Write[]): void {
  const planned = new Set(writes.map(({ location }) => location));
  // Below a link that is about to give way to a directory, there is nothing to look at yet.
  const isBelowWrite = (path: string): boolean =>
    dirname(path) !== path && (planned.has(dirname(path)) || isBelowWrite(dirname(path)));
  for (const { location, before } of writes) {
    if (!before && isBelowWrite(location)) continue;
    if (realLocation(dirname(location)) !== dirname(location) || !sameContent(stateAt(location), before))
      throw new PatchError(`${location} has changed meanwhile. Read it again.`);
  }
}

/**
 * Writes the files, reads them back, and calls `save`. If any of that fails, every file is put back.
 * `unlock` writes read-only files too.
 */
export function commitWrites(writes: Write[], save: () => void, { unlock = false } = {}): void {
  const begun: Write[] = [];
  try {
    for (const step of stepsOf(writes)) {
      begun.push(step);
      perform(step, unlock);
    }
    save();
  } catch (error) {
    // What someone else made at the last moment is theirs.
    if (((error as Error).cause as NodeJS.ErrnoException | undefined)?.code === 'EEXIST') begun.pop();
    const trouble = begun.toReversed().map(({ location, before }) => putBack(location, before));
    throw new PatchError([messageOf(error), ...trouble.filter(Boolean)].join('\n'));
  }
}

/** Removals from the deepest up, and then the rest from the top down, so that a file and a directory can trade places. */
export function stepsOf(writes: Write[]): Write[] {
  const sorted = writes.toSorted((a, b) => a.location.length - b.location.length);
  const inPlace = ({ before, after }: Write) => before?.kind === 'file' && after?.kind === 'file';
  const removals = sorted
    .filter((write) => write.before && !inPlace(write))
    .map((write) => ({ ...write, after: null }));
  const rest = sorted
    .filter(({ after }) => after)
    .map((write) => (inPlace(write) ? write : { ...write, before: null }));
  return [...removals.reverse(), ...rest];
}

/** Returns words about a failure. */
export function putBack(location: string, before: FileState): string | undefined {
  try {
    const now = stateAt(location);
    if (!sameState(now, before))
      for (const step of stepsOf([{ location, before: now, after: before }])) perform(step, true);
    return undefined;
  } catch (error) {
    return `Putting it back failed too: ${messageOf(error)}`;
  }
}

function perform({ location, before, after }: Write, unlock: boolean): void {
  try {
    if (!after) (before?.kind === 'directory' ? rmdirSync : unlinkSync)(location);
    else if (after.kind === 'directory') mkdirSync(location, { mode: after.mode });
    else if (after.kind === 'link') symlinkSync(after.bytes, location);
    else writeFile(location, before, after, unlock);
    if (!sameContent(stateAt(location), after)) throw new Error('it reads back differently');
  } catch (error) {
    throw new Error(`${location} could not be written: ${messageOf(error)}`, { cause: error });
  }
}

const ownerMayWrite = 0o200;

/** Writing in place keeps the owner, the permissions, extended attributes and hard links. */
function writeFile(location: string, before: FileState, after: NonNullable<FileState>, unlock: boolean): void {
  const locked = unlock && before?.mode !== undefined && !(before.mode & ownerMayWrite);
  if (locked) chmodSync(location, (before.mode as number) | ownerMayWrite);
  const file = openSync(location, before ? constants.O_WRONLY | constants.O_NOFOLLOW : 'wx');
  try {
    const mode = after.mode ?? before?.mode;
    if (mode !== undefined && (!before || locked || !sameMode(before, after))) fchmodSync(file, mode);
    writeFileSync(file, after.bytes);
    ftruncateSync(file, after.bytes.length);
  } finally {
    closeSync(file);
  }
}
