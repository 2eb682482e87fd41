// Folds the ledger's entries about one file into a track.
import type { FileState } from '../changes/file-state';
import type { SavedEntry, StateRef } from '../store/change-table';
import type { Store } from '../store/store';
import { loadState } from './entries';
import type { Author } from './hunks';
import { advance, type Track, unchanged, without } from './track';

/** Which of a thread's changes are meant. */
export type Scope =
  /** Those that the user has neither kept nor undone. */
  { type: 'pending' } | { type: 'turn'; turnId: string; fromSeq: number } | { type: 'since'; fromSeq: number };

export interface Replay {
  /** Up to the last entry. Nothing if none is in the scope. */
  track: Track | undefined;
  /** As the agent left it, whatever was undone later. */
  asLeft: Track | undefined;
  movedFrom: string | undefined;
  /** What cannot be undone, with the turn that did it. */
  untracked: { reason: string; turnId: string | undefined } | undefined;
  /** The turn of each of the agent's entries. */
  turns: Map<number, string | undefined>;
  /** Of the track's current bytes. */
  hash?: string | undefined;
}

interface Memo {
  /** The entries that it has gone through. */
  seqs: number[];
  replay: Replay;
  bytes: number;
}

const pruned = 'its earlier content is no longer stored';

/** A turn edits the same few files again and again, and so does a user who types in one. */
const recent = new Map<string, Memo>();
let recentBytes = 0;
const mostRecent = { files: 32, bytes: 8 * 1024 * 1024 };

export function replay(store: Store, threadId: string, scope: Scope, path: string): Replay {
  const all = store.changes.of(threadId, path, scope.type === 'pending' ? 0 : scope.fromSeq);
  const entries = scope.type === 'pending' ? all.slice(all.findLastIndex(({ kind }) => kind === 'keepAll') + 1) : all;
  const key = JSON.stringify([threadId, scope, path]);
  const known = recent.get(key);
  const start = known?.seqs.every((seq, index) => seq === entries[index]?.seq) ? known : undefined;
  const result: Replay = start
    ? { ...start.replay }
    : { track: undefined, asLeft: undefined, movedFrom: undefined, untracked: undefined, turns: new Map() };
  for (const entry of entries.slice(start?.seqs.length)) apply(result, entry, scope, store);

  remember(key, {
    seqs: entries.map(({ seq }) => seq),
    replay: result,
    bytes: result.track?.current?.bytes.length ?? 0,
  });
  return result;
}

function remember(key: string, memo: Memo): void {
  recentBytes += memo.bytes - (recent.get(key)?.bytes ?? 0);
  recent.delete(key);
  recent.set(key, memo);
  for (const [oldest, { bytes }] of recent) {
    if (oldest === key || (recent.size <= mostRecent.files && recentBytes <= mostRecent.bytes)) return;
    recent.delete(oldest);
    recentBytes -= bytes;
  }
}

function apply(result: Replay, entry: SavedEntry, scope: Scope, store: Store): void {
  const { track } = result;
  if (entry.kind === 'keep' || entry.kind === 'keepAll') {
    if (track && scope.type === 'pending' && entry.kind === 'keep') result.track = without(track, entry.ids);
    return;
  }
  const isOwn = entry.kind !== 'undo' && (scope.type !== 'turn' || scope.turnId === entry.turnId);
  if (entry.kind === 'untracked') {
    if (isOwn) result.untracked = { reason: entry.reason, turnId: entry.turnId };
    return;
  }
  // Other turns' edits show by themselves, as the difference between one entry and the next.
  if (!isOwn && (!track || entry.kind === 'edit')) return;
  // So do undos of later turns alone. What such a turn removed of this one's work is this one's again once it is back.
  if (entry.kind === 'undo' && [...result.turns.keys()].every((seq) => seq < entry.undoes[0])) return;

  const [before, after] = [stateBefore(result, entry.before, store), loadState(store, entry.after)];
  if (before === undefined || after === undefined) {
    if (isOwn) result.untracked = { reason: pruned, turnId: entry.turnId };
    return;
  }
  result.hash = entry.after?.hash;
  const caughtUp = track ? advance(track, before) : unchanged(before);
  if (entry.kind === 'undo') {
    result.track = advance(
      caughtUp,
      after,
      { kind: authorOfUndo(entry, scope), seq: entry.seq, undoes: entry.undoes },
      entry.edits,
    );
    return;
  }
  result.track = result.asLeft = advance(caughtUp, after, { kind: 'agent', seq: entry.seq });
  result.movedFrom = entry.movedFrom ?? result.movedFrom;
  result.turns.set(entry.seq, entry.turnId);
}

/** Most entries start from the bytes that the one before left. */
function stateBefore({ track, hash }: Replay, ref: StateRef, store: Store): FileState | undefined {
  if (!track?.current || !hash || ref?.hash !== hash) return loadState(store, ref);
  return { kind: ref.kind, mode: ref.mode, bytes: track.current.bytes };
}

/** To a rewind, an undo of what it covers is one more step to go back over. Any other undo is the user's will. */
function authorOfUndo({ undoes: [first], isForced }: SavedEntry<'undo'>, scope: Scope): Author['kind'] {
  if (scope.type === 'pending') return 'reversal';
  return scope.type === 'since' && first >= scope.fromSeq && !isForced ? 'agent' : 'other';
}
