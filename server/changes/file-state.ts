import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { limits } from '../protocol/limits';
import { PatchError } from './patch-format';

/** What is at a path. Null stands for nothing. A file without a mode gets the usual one. */
export type FileState = {
  /** `other` is whatever cannot be read: it equals nothing, and is never written. */
  kind: 'file' | 'link' | 'directory' | 'other';
  bytes: Buffer;
  mode?: number | undefined;
} | null;

export const noBytes = Buffer.alloc(0);
export const directory: FileState = { kind: 'directory', bytes: noBytes };

/** Does not follow a link: its bytes are where it points. Throws for all but a file, a link and nothing. */
export function readState(path: string): FileState {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  if (stats.isSymbolicLink()) return { kind: 'link', bytes: readlinkSync(path, 'buffer') };
  if (!stats.isFile()) throw new PatchError(stats.isDirectory() ? 'it is a directory' : 'it is not a regular file');
  if (stats.size > limits.fileBytes) {
    throw new PatchError(`it is over the limit of ${limits.fileBytes} bytes`);
  }
  return { kind: 'file', bytes: readFileSync(path), mode: stats.mode & 0o7777 };
}

/** Never throws. */
export function stateAt(path: string): FileState {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ? directory : readState(path);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOTDIR' ? null : { kind: 'other', bytes: noBytes };
  }
}

export const sameContent = (a: FileState, b: FileState) =>
  a && b ? a.kind === b.kind && a.kind !== 'other' && a.bytes.equals(b.bytes) : a === b;

export const sameMode = (a: FileState, b: FileState) =>
  a?.mode === undefined || b?.mode === undefined || a.mode === b.mode;

export const sameState = (a: FileState, b: FileState) => sameContent(a, b) && sameMode(a, b);

/** A file or a link, as against a directory or nothing. */
export const hasContent = (state: FileState) => state?.kind === 'file' || state?.kind === 'link';

export const hashOf = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');
