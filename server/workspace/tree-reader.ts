import {
  closeSync,
  constants,
  type Dirent,
  fstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  type Stats,
} from 'node:fs';
import { sep } from 'node:path';
import { limits } from '../protocol/limits';
import { entryAt, isWithin } from '../sandbox/paths';
import { ownPaths, privacyTest, type Secrecy } from '../sandbox/secrecy';
import type { SnapshotEntry, SnapshotStore } from '../store/snapshot-store';

export interface Sighting {
  entry: SnapshotEntry;
  bytes?: Buffer | undefined;
  hasOtherNames?: boolean;
}

interface Place {
  directory: string;
  isIgnored(path: string): boolean;
}

/** Some file systems keep times to two seconds. A file changed within that could change again and look the same. */
const timeGrainMs = 2000;
// A file that has just become a link or a pipe must neither be followed nor block.
const readFlags = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);
/** Noting an access costs more than the read. Only the owner may skip it. */
const keepAccessTime = constants.O_NOATIME ?? 0;
const user = process.geteuid?.();

/** Reads entries for a snapshot, and decides which of them it can hold. */
export class TreeReader {
  readonly #private: Set<string>;
  readonly #isDenied: (location: string, entry: Stats | null) => boolean;
  readonly #sureBeforeMs = Date.now() - timeGrainMs;

  constructor(
    private readonly root: string,
    private readonly totals: SnapshotStore['totals'],
    secrecy: Secrecy,
  ) {
    this.#isDenied = privacyTest(secrecy);
    const hidden = ownPaths().filter((path) => isWithin(root, path));
    this.#private = new Set(hidden.map((path) => path.slice(root.length + 1).replaceAll(sep, '/')));
  }

  /** Nothing if the directory is there and cannot be listed. */
  list(directory: string): Pick<Dirent, 'name' | 'isFile'>[] | undefined {
    const location = `${this.root}/${directory}`;
    try {
      return readdirSync(location, { withFileTypes: true });
    } catch {
      // Where the file system gives no types, Node asks about each name, and one that has gone fails them all.
    }
    try {
      return readdirSync(location).map((name) => ({ name, isFile: () => false }));
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === 'ENOENT' ? [] : undefined;
    }
  }

  /** Gives `known` back, unread, if nothing about the entry has changed. Gives nothing for what is no file of the project. */
  look(place: Place, name: string, known: SnapshotEntry | undefined, isTouched: boolean): Sighting | undefined {
    const path = place.directory + name;
    if (name === '.git' || this.#private.has(path)) return undefined;
    return this.#sight(place, name, entryAt(`${this.root}/${path}`), known, isTouched);
  }

  /** For a new name that a listing gave as a plain file. To open it first spares one search for it, of two. */
  lookAtNewFile(place: Place, name: string): Sighting | undefined {
    const path = place.directory + name;
    const location = `${this.root}/${path}`;
    const isWanted =
      name !== '.git' && !this.#private.has(path) && !place.isIgnored(path) && !this.#isDenied(location, null);
    const file = isWanted && keepAccessTime ? tryOpen(location) : undefined;
    if (!file) return this.look(place, name, undefined, false);
    try {
      return this.#sight(place, name, file.stats, undefined, false, file.descriptor);
    } finally {
      closeSync(file.descriptor);
    }
  }

  #sight(
    { directory, isIgnored }: Place,
    name: string,
    stats: Stats | undefined,
    known: SnapshotEntry | undefined,
    isTouched: boolean,
    file?: number,
  ): Sighting | undefined {
    const path = directory + name;
    const location = `${this.root}/${path}`;
    if (!stats) return undefined;
    const denied = stats.isDirectory() ? 'deniedDirectory' : 'denied';
    const kind = this.#isDenied(location.replaceAll('/', sep), stats)
      ? denied
      : this.#kindOf(stats, isIgnored(stats.isDirectory() ? `${path}/` : path), known);
    if (!kind) return undefined;
    const { ino: inode, size, ctimeMs: changedMs } = stats;
    const looksSame =
      known?.kind === kind && known.inode === inode && known.size === size && known.changedMs === changedMs;
    if (looksSame && known.isSure && !isTouched) return { entry: known };

    const entry = {
      name,
      kind,
      mode: stats.mode & 0o7777,
      inode,
      bornMs: stats.birthtimeMs,
      size,
      changedMs,
      isSure: 1,
    };
    if (kind !== 'file' && kind !== 'link') return { entry };
    try {
      const bytes =
        kind === 'link'
          ? readlinkSync(location, 'buffer')
          : file === undefined
            ? read(location, stats)
            : readFrom(file, stats);
      entry.size = bytes.length;
      entry.isSure = Number(changedMs < this.#sureBeforeMs);
      return { entry, bytes, hasOtherNames: stats.nlink > 1 };
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === 'ENOENT'
        ? undefined
        : { entry: { ...entry, kind: 'unreadable' } };
    }
  }

  #kindOf(stats: Stats, isIgnored: boolean, known: SnapshotEntry | undefined): SnapshotEntry['kind'] | undefined {
    const { entries, bytes } = this.totals;
    if (stats.isDirectory()) {
      if (isIgnored) return 'ignoredDirectory';
      return entries < limits.snapshotEntries || known?.kind === 'directory' ? 'directory' : 'fullDirectory';
    }
    if (!stats.isFile() && !stats.isSymbolicLink()) return undefined;
    if (isIgnored) return 'ignored';
    if (stats.isSymbolicLink()) return 'link';
    if (stats.size > limits.fileBytes) return 'large';
    const growth = stats.size - (known?.kind === 'file' ? known.size : 0);
    return growth <= 0 || bytes + growth <= limits.snapshotBytes ? 'file' : 'full';
  }
}

function tryOpen(location: string): { descriptor: number; stats: Stats } | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(location, readFlags | keepAccessTime);
    return { descriptor, stats: fstatSync(descriptor) };
  } catch {
    if (descriptor !== undefined) closeSync(descriptor);
    return undefined;
  }
}

function read(location: string, stats: Stats): Buffer {
  const file = openSync(location, stats.uid === user ? readFlags | keepAccessTime : readFlags);
  try {
    return readFrom(file, stats);
  } finally {
    closeSync(file);
  }
}

/** The size is known already. If the file is still being written, another look will follow. */
function readFrom(file: number, { size }: Stats): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  let length = 0;
  for (let more = 1; more > 0 && length < size; length += more)
    more = readSync(file, bytes, length, size - length, length);
  return length === size ? bytes : bytes.subarray(0, length);
}
