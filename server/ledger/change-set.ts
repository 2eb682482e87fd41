import { dirname } from 'node:path';
import { type FileState, hasContent } from '../changes/file-state';
import { lineEdits } from '../changes/line-diff';
import type { ChangedFile, Untracked } from '../protocol/changes';
import { limits } from '../protocol/limits';
import type { Store } from '../store/store';
import { type Replay, replay, type Scope } from './replay';
import { asWritten, hasConflict, linesOf, partsOf, revert, type Track, textOf } from './track';

/** A file before and after the agent's changes, with everyone else's edits on both sides. */
export function sidesOf(track: Track): { before: FileState; after: FileState } {
  return { before: revert(track, { force: true }).state, after: asWritten(track) };
}

/** Directories are undone along with their files, and are not shown. */
export const isShown = (track: Track | undefined): track is Track =>
  track !== undefined &&
  (track.whole ? hasContent(track.whole.original) || hasContent(track.whole.written) : partsOf(track).length > 0);

/** The changes of a thread in one scope, by file. */
export class ChangeSet {
  constructor(
    readonly store: Store,
    readonly threadId: string,
    readonly scope: Scope,
  ) {}

  static ofTurn(store: Store, threadId: string, turnId: string): ChangeSet {
    const fromSeq = store.changes.firstOfTurn(threadId, turnId) ?? Number.MAX_SAFE_INTEGER;
    return new ChangeSet(store, threadId, { type: 'turn', turnId, fromSeq });
  }

  paths(): string[] {
    const { store, threadId, scope } = this;
    if (scope.type === 'pending') return [...store.changes.unkeptPaths(threadId).keys()];
    return store.changes.paths(threadId, scope.fromSeq, scope.type === 'turn' ? scope.turnId : undefined);
  }

  replay(path: string): Replay {
    return replay(this.store, this.threadId, this.scope, path);
  }

  /** For a new file that was moved to its place, perhaps in several steps: where it was, and as what. */
  sourceOf(file: Replay, version: 'track' | 'asLeft'): { path: string; state: FileState } | undefined {
    if (!file[version]?.whole || hasContent(file[version].whole.original)) return undefined;
    const seen = new Set<string>();
    for (let path = file.movedFrom; path && !seen.has(path); ) {
      seen.add(path);
      const source = this.replay(path);
      const whole = source[version]?.whole;
      if (whole)
        return hasContent(whole.original) && !hasContent(whole.written) ? { path, state: whole.original } : undefined;
      path = source.movedFrom;
    }
    return undefined;
  }
}

export function describe(path: string, track: Track, source: ReturnType<ChangeSet['sourceOf']>): ChangedFile {
  const { whole, hunks, mode } = track;
  const common = { path, movedFrom: source?.path ?? null, conflict: hasConflict(track) };
  if (!whole) {
    const total = (side: 'original' | 'written') => hunks.reduce((sum, hunk) => sum + hunk[side].length, 0);
    const detail = mode ? `mode ${mode.original?.toString(8)} → ${track.current?.mode?.toString(8)}` : null;
    return { ...common, kind: 'update', added: total('written'), removed: total('original'), detail };
  }
  const [before, after] = [source?.state ?? whole.original, whole.written];
  const edits = lineEdits(linesOf(before), linesOf(after));
  const odd = [after, before].find((state) => hasContent(state) && !textOf(state));
  return {
    ...common,
    kind: hasContent(before) ? (hasContent(after) ? 'update' : 'delete') : 'add',
    added: edits.reduce((sum, { added }) => sum + added, 0),
    removed: edits.reduce((sum, { removed }) => sum + removed, 0),
    detail: odd ? (odd.kind === 'link' ? 'link' : 'binary') : null,
  };
}

/** A moved file is listed once, under its new name. */
export function withoutSources(files: ChangedFile[]): ChangedFile[] {
  const sources = new Set(files.map(({ movedFrom }) => movedFrom));
  return files.filter(({ path }) => !sources.has(path));
}

export const untrackedOf = (path: string, { untracked }: Replay): Untracked[] =>
  untracked ? [{ path, reason: untracked.reason }] : [];

/** A path that cannot be undone speaks for all below it. */
export function outermost(untracked: Untracked[]): Untracked[] {
  const paths = new Set(untracked.map(({ path }) => path));
  const isBelowOne = (path: string): boolean =>
    dirname(path) !== path && (paths.has(dirname(path)) || isBelowOne(dirname(path)));
  return untracked.filter(({ path }) => !isBelowOne(path)).slice(0, limits.listedFiles);
}
