// Works out all that a patch would do, without writing anything.

import { basename, dirname, join } from 'node:path';
import { messageOf } from '../protocol/errors';
import type { FileChange, ProposedFile } from '../protocol/items';
import { resolveModelPath } from '../sandbox/model-paths';
import { realLocation } from '../sandbox/paths';
import { applyHunks } from './apply-hunks';
import type { Write } from './commit';
import { type FileState, sameState } from './file-state';
import { type FileEdit, PatchError } from './patch-format';
import { endsLinesInCr, TextFile } from './text-file';

export interface Target {
  /** Absolute, as the patch names it. */
  path: string;
  /** Where the bytes are, with links resolved. */
  location: string;
}

export interface LocatedEdit {
  edit: FileEdit;
  source: Target;
  destination: Target | undefined;
}

type PlannedWrite = Write & Target;

export interface Plan {
  changes: FileChange[];
  /** The net effect on each file. */
  writes: PlannedWrite[];
  /** The old location of each moved file, by its new one. */
  moves: Map<string, string>;
  /** The parts that are left out, in words for the model. */
  rejected: string[];
}

/** Reads no file's content, so that the gate can refuse a path before anything in it is seen. */
export function locateEdits(edits: FileEdit[], cwd: string): LocatedEdit[] {
  const target = (name: string, followLink: boolean): Target => {
    const path = resolveModelPath(cwd, name);
    return { path, location: followLink ? realLocation(path) : join(realLocation(dirname(path)), basename(path)) };
  };
  return edits.map((edit) => {
    const moveTo = edit.type === 'update' && edit.moveTo ? target(edit.moveTo, false) : undefined;
    const destination = moveTo?.path === resolveModelPath(cwd, edit.path) ? undefined : moveTo;
    // An edit goes through a link. Adding, deleting and moving concern the link itself.
    return { edit, source: target(edit.path, edit.type === 'update' && !destination), destination };
  });
}

export function changeOf({ edit, source, destination }: LocatedEdit, diff: string): FileChange {
  const kind = edit.type === 'update' ? { type: edit.type, move_path: destination?.path ?? null } : { type: edit.type };
  return { path: source.path, kind, diff };
}

/** `leftOut` names parts by their place in `changes`: "2" is the third file, and "2.0" its first hunk. */
export function planEdits(
  edits: LocatedEdit[],
  read: (location: string) => FileState,
  leftOut = new Set<string>(),
): Plan {
  const writes = new Map<string, PlannedWrite>();
  /** Later edits of a file see the earlier ones. */
  const open = (target: Target): PlannedWrite => {
    let write = writes.get(target.location);
    if (!write) {
      const before = read(target.location);
      write = { ...target, before, after: before };
      writes.set(target.location, write);
    }
    return write;
  };

  const plan: Plan = { changes: [], writes: [], moves: new Map(), rejected: [] };
  for (const [index, located] of edits.entries()) {
    const { edit, source, destination } = located;
    if (leftOut.has(`${index}`)) {
      plan.rejected.push(`${edit.path}: the whole ${destination ? 'move' : edit.type}`);
      continue;
    }
    try {
      const { diff, rejected = [] } = planEdit(located, open, (hunk) => leftOut.has(`${index}.${hunk}`));
      if (diff || destination || rejected.length === 0) plan.changes.push(changeOf(located, diff));
      plan.rejected.push(...rejected.map((hunk) => `${edit.path}:\n${hunk}`));
      if (destination) plan.moves.set(destination.location, plan.moves.get(source.location) ?? source.location);
    } catch (error) {
      throw new PatchError(`${edit.path}: ${messageOf(error)}`);
    }
  }
  return { ...plan, writes: [...writes.values()].filter(({ before, after }) => !sameState(before, after)) };
}

export const proposedFiles = ({ writes }: Plan): ProposedFile[] =>
  writes.map(({ path, before, after }) => ({
    path,
    before: before && shown(before.bytes),
    after: after && shown(after.bytes),
  }));

function planEdit(
  { edit, source, destination }: LocatedEdit,
  open: (target: Target) => PlannedWrite,
  isLeftOut: (hunk: number) => boolean,
): { diff: string; rejected?: string[] } {
  const file = open(source);
  const current = file.after;
  if (edit.type === 'add') {
    if (current) throw new PatchError('it exists already. Update it, or delete it first in the same patch.');
    const text = edit.lines.map((line) => `${line}\n`).join('');
    file.after = { kind: 'file', bytes: replacement(file.before, text) };
    return { diff: text };
  }
  if (!current) throw new PatchError('there is no such file.');
  if (edit.type === 'delete') {
    file.after = null;
    return { diff: shown(current.bytes) };
  }

  if (current.kind === 'link') throw new PatchError('it is a symbolic link, which a patch cannot move.');
  const { bytes, ...shownAs } = applyHunks(current.bytes, edit.hunks, isLeftOut);
  const result = destination ? open(destination) : file;
  if (result !== file && result.after)
    throw new PatchError(`it cannot be moved to ${edit.moveTo}, which exists already.`);
  file.after = null;
  result.after = { ...current, bytes };
  return shownAs;
}

/** A text file that is deleted and added again is being rewritten, and keeps its encoding and line endings. */
function replacement(before: FileState, text: string): Buffer {
  const old = before?.kind === 'file' ? new TextFile(before.bytes) : undefined;
  const like = old && !old.isBinary ? old : new TextFile(Buffer.alloc(0));
  const ending = endsLinesInCr(like.text) ? '\r' : /^[^\n]*\r\n/.test(like.text) ? '\r\n' : '\n';
  return like.toBytes(like.toUnits(text.replaceAll('\n', ending)));
}

export function shown(bytes: Buffer): string {
  const file = new TextFile(bytes);
  return file.isBinary ? `(binary file, ${bytes.length} bytes)\n` : file.text;
}
