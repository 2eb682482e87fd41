import { join } from 'node:path';
import { type FileState, noBytes, sameState } from '../changes/file-state';
import { limits } from '../protocol/limits';
import type { SnapshotEntry, SnapshotStore } from '../store/snapshot-store';
import type { Sighting } from './tree-reader';

export interface KnownDifference {
  path: string;
  before: FileState;
  after: FileState;
  movedFrom?: string | undefined;
  /** For a path that is new, and is no file that the snapshot had: when the file itself was made, if the system says. */
  bornMs?: number | undefined;
}

/** `reason` says why its bytes are not known. */
export type Difference = KnownDifference | { path: string; reason: string };

export const ignoredReason = 'it is ignored';
const deniedReason = 'it is on the deny list';
const tooMuch = 'the workspace is past the limit of what is tracked';
const reasons: Partial<Record<SnapshotEntry['kind'], string>> = {
  ignored: ignoredReason,
  ignoredDirectory: ignoredReason,
  denied: deniedReason,
  deniedDirectory: deniedReason,
  large: `it is over ${limits.fileBytes / 2 ** 20} MiB`,
  unreadable: 'it cannot be read',
  full: tooMuch,
  fullDirectory: tooMuch,
};
/** More paths than this in one ignored directory are reported as that directory. */
const mostNamed = 3;

const identityOf = ({ inode, bornMs }: SnapshotEntry) => `${inode} ${bornMs}`;
const isDirectory = (entry: SnapshotEntry | undefined) => entry?.kind.toLowerCase().endsWith('directory') ?? false;

/** Says what the changed entries of one look at a workspace mean. */
export class Differences {
  /** Held back until all that has gone is known, as a creation may be half of a move. */
  readonly #created: { directory: string; entry: SnapshotEntry }[] = [];
  readonly #gone = new Map<string, { path: string; reason: string | undefined }>();

  constructor(
    private readonly root: string,
    private readonly store: SnapshotStore,
    private readonly sinceMs: number,
  ) {}

  /** Call it before the store takes `now` in. */
  between(directory: string, old: SnapshotEntry | undefined, now: Sighting | undefined): Difference | undefined {
    const entry = now?.entry;
    const name = (entry ?? old)?.name as string;
    const path = join(this.root, directory, name);
    const reason = (entry && reasons[entry.kind]) ?? (old && reasons[old.kind]);
    if (old?.bornMs && !isDirectory(old) && (!entry || identityOf(entry) !== identityOf(old)))
      this.#gone.set(identityOf(old), { path, reason: reasons[old.kind] });

    // A directory's time moves with its entries, whoever changes them and whenever.
    if (entry && isDirectory(old) && isDirectory(entry))
      return reason && old?.kind === entry.kind && entry.changedMs > this.sinceMs ? { path, reason } : undefined;
    if (reason) return old && entry && this.#isSame(old, entry) ? undefined : { path, reason };
    if (!old && entry && entry.kind !== 'directory') {
      this.#created.push({ directory, entry });
      return undefined;
    }
    const [before, after] = [this.#stateOf(directory, old), this.#stateOf(directory, entry, now?.bytes)];
    if (sameState(before, after)) return undefined;
    // To write its old bytes back would change the other file too.
    const isLinkedAnew = now?.hasOtherNames && old?.inode !== entry?.inode;
    return isLinkedAnew ? { path, reason: 'it has become a hard link to another file' } : { path, before, after };
  }

  *inIgnored(top: string, paths: string[]): Generator<Difference> {
    for (const path of paths.length > mostNamed ? [top.slice(0, -1)] : paths)
      yield { path: join(this.root, path), reason: ignoredReason };
  }

  *creations(): Generator<Difference> {
    for (const { directory, entry } of this.#created) {
      const path = join(this.root, directory, entry.name);
      const source = this.#gone.get(identityOf(entry));
      // To delete it would lose the only copy.
      if (source?.reason) yield { path, reason: `it was moved from a file that is not tracked` };
      else {
        const origin = source ? { movedFrom: source.path } : { bornMs: entry.bornMs };
        yield { path, before: null, after: this.#stateOf(directory, entry), ...origin };
      }
    }
  }

  /** For an entry whose bytes are not known on both sides. It may only have come under another ignore rule. */
  #isSame(old: SnapshotEntry, entry: SnapshotEntry): boolean {
    return old.inode === entry.inode && old.size === entry.size && old.changedMs === entry.changedMs;
  }

  #stateOf(directory: string, entry: SnapshotEntry | undefined, bytes?: Buffer): FileState {
    if (!entry) return null;
    if (entry.kind === 'directory') return { kind: 'directory', bytes: noBytes, mode: entry.mode };
    const content = bytes ?? this.store.bytes(directory, entry.name);
    return entry.kind === 'link'
      ? { kind: 'link', bytes: content }
      : { kind: 'file', bytes: content, mode: entry.mode };
  }
}
