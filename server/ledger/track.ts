// What the agent has changed in one file, kept apart from what others have changed in it. All of it is pure.
import { type FileState, sameContent, sameMode, sameState } from '../changes/file-state';
import { type Edit, lineEdits, sameLines, splitLines } from '../changes/line-diff';
import { TextFile } from '../changes/text-file';
import { type Author, followEdits, type Hunk, isIntact, isUndoneBy, spanOf, substitute } from './hunks';

/** What can be kept or undone by itself. */
type Part = Pick<Hunk, 'id' | 'first' | 'last'>;

/** A change that cannot be split by lines: a file made or deleted, a link, binary content. */
export interface Whole extends Part {
  original: FileState;
  written: FileState;
}

export interface Track {
  current: FileState;
  /** With it there are no hunks and no mode. */
  whole?: Whole | undefined;
  hunks: Hunk[];
  mode?: (Part & { original: number | undefined }) | undefined;
  /** Earlier changes that someone else edited and the agent then rewrote, each with the file as it was at that point. */
  buried: Track[];
}

export const unchanged = (current: FileState, buried: Track[] = []): Track => ({ current, hunks: [], buried });

export const partsOf = ({ whole, hunks, mode }: Track): Part[] => (whole ? [whole] : mode ? [...hunks, mode] : hunks);

export const hasConflict = ({ current, whole, hunks }: Track) =>
  whole ? !sameContent(current, whole.written) : hunks.some((hunk) => !isIntact(linesOf(current), hunk));

const texts = new WeakMap<Buffer, { file: TextFile; lines: string[] } | undefined>();

/** The lines are in the file's own code units, so that every byte survives. */
export function textOf(state: FileState) {
  if (state?.kind !== 'file') return undefined;
  if (!texts.has(state.bytes)) {
    const file = new TextFile(state.bytes);
    texts.set(state.bytes, file.isBinary ? undefined : { file, lines: splitLines(file.units) });
  }
  return texts.get(state.bytes);
}

export const linesOf = (state: FileState) => textOf(state)?.lines ?? [];

const others: Author = { kind: 'other', seq: 0 };

/** The track after the file has become `next`. `edits` says how, where that is known better than a diff would. */
export function advance(track: Track, next: FileState, author = others, edits?: Edit[]): Track {
  const { current, whole, buried } = track;
  // The old bytes have been split into lines already.
  if (sameState(current, next)) return { ...track, current: current && next && { ...next, bytes: current.bytes } };
  const isOwn = author.kind === 'agent' || (author.kind === 'reversal' && partsOf(track).length > 0);
  if (!isOwn && partsOf(track).length === 0) return unchanged(next, buried);
  if (whole) return advanceWhole(track, whole, next, author);

  const [old, fresh] = [textOf(current), textOf(next)];
  if (sameContent(current, next)) return withMode({ ...track, current: next }, current, author);
  if (old && fresh && old.file.isEncodedLike(fresh.file))
    return withMode(advanceLines(track, next, author, edits ?? lineEdits(old.lines, fresh.lines)), current, author);

  const parts = partsOf(track);
  if (!isOwn && parts.every((part) => isUndoneBy(author, part))) return unchanged(next, buried);
  const [first, last] = spanOf(isOwn ? [...parts, { first: author.seq, last: author.seq }] : parts);
  const original = revert(track, { force: !isOwn }).state;
  const overwritten = isOwn ? track.hunks.filter((hunk) => !isIntact(linesOf(current), hunk)) : [];
  const rest = unchanged(next, bury(track, overwritten));
  if (sameState(original, next)) return rest;
  const id = isOwn ? `${author.seq}` : parts.map(({ id }) => id).join('+');
  return { ...rest, whole: { id, first, last, original, written: isOwn ? next : asWritten(track) } };
}

const bury = ({ current, buried }: Track, hunks: Hunk[]) =>
  hunks.length > 0 ? [...buried, { ...unchanged(current), hunks }] : buried;

function advanceWhole(track: Track, whole: Whole, next: FileState, author: Author): Track {
  const { current, buried } = track;
  if (author.kind !== 'other' && !hasConflict(track)) {
    const again = advance(unchanged(whole.original, buried), next, { ...author, kind: 'agent' });
    for (const part of partsOf(again)) part.first = whole.first;
    return again;
  }
  if (author.kind === 'agent') return advance(unchanged(current, [...buried, { ...track, buried: [] }]), next, author);
  return sameContent(next, whole.original) || isUndoneBy(author, whole)
    ? unchanged(next, buried)
    : { ...track, current: next };
}

function advanceLines(track: Track, next: FileState, author: Author, edits: Edit[]): Track {
  const [old, fresh] = [linesOf(track.current), linesOf(next)];
  // However a diff would line the two up.
  const growth = track.hunks.reduce((sum, { length, original }) => sum + length - original.length, 0);
  const isBack =
    track.hunks.length > 0 &&
    old.length - growth === fresh.length &&
    sameLines(withSide(old, track.hunks, 'original'), fresh);
  if (isBack && (author.kind !== 'agent' || !hasConflict(track))) return { ...track, current: next, hunks: [] };
  const { hunks, buried } = followEdits(track.hunks, old, fresh, edits, author);
  return { ...track, current: next, hunks, buried: bury(track, buried) };
}

function withMode(track: Track, previous: FileState, { kind, seq }: Author): Track {
  const { current, mode } = track;
  if (sameMode(previous, current)) return track;
  const original = mode ? mode.original : previous?.mode;
  const isChanged = kind === 'agent' && original !== current?.mode;
  return {
    ...track,
    mode: isChanged ? { id: `${seq}.mode`, first: mode?.first ?? seq, last: seq, original } : undefined,
  };
}

export const withSide = (lines: string[], hunks: Hunk[], side: 'original' | 'written') =>
  substitute(lines, { from: 0, to: lines.length, hunks }, side);

/** A line that was the last, and had no ending, gets one if others now follow it. */
function withLines(state: FileState, lines: string[]): { state: FileState; isExact: boolean } {
  const isOpen = (line: string, index: number) => index < lines.length - 1 && line.charCodeAt(line.length - 1) !== 10;
  const isExact = !lines.some(isOpen);
  const ending = lines.find((line) => line.endsWith('\n'))?.endsWith('\r\n') ? '\r\n' : '\n';
  const ended = isExact ? lines : lines.map((line, index) => (isOpen(line, index) ? line + ending : line));
  const bytes = textOf(state)?.file.toBytes(ended.join(''));
  return { state: state && bytes ? { ...state, bytes } : state, isExact };
}

/** The file without what others have since changed within the agent's changes. */
export function asWritten(track: Track): FileState {
  const { current, hunks, whole } = track;
  if (whole) return whole.written;
  return hasConflict(track) ? withLines(current, withSide(linesOf(current), hunks, 'written')).state : current;
}

/** Lets go of parts that the user has kept. */
export function without(track: Track, ids: string[]): Track {
  const kept = new Set(ids.flatMap((id) => id.split('+')));
  const stays = ({ id }: { id: string }) => !id.split('+').every((each) => kept.has(each));
  const { whole, hunks, mode } = track;
  return {
    ...track,
    whole: whole && stays(whole) ? whole : undefined,
    hunks: hunks.filter(stays),
    mode: mode && stays(mode) ? mode : undefined,
  };
}

export interface Reverted {
  state: FileState;
  /** How many parts were left alone, because someone else has changed them. */
  conflicts: number;
  edits?: Edit[] | undefined;
}

/** The file without the agent's changes. `force` takes others' edits in them along. */
export function revert(track: Track, { force }: { force: boolean }): Reverted {
  const { current, whole, mode } = track;
  if (whole) {
    const isFree = !hasConflict(track) || (force && current?.kind !== 'other');
    return isFree ? { state: whole.original, conflicts: 0 } : { state: current, conflicts: 1 };
  }
  const lines = track.hunks.length > 0 ? linesOf(current) : [];
  const free = force ? track.hunks : freeHunks(track.hunks, lines);
  const { state, isExact } =
    free.length > 0 ? withLines(current, withSide(lines, free, 'original')) : { state: current, isExact: true };
  return {
    state: state && mode ? { ...state, mode: mode.original } : state,
    conflicts: track.hunks.length - free.length,
    edits: isExact
      ? free.map(({ at, length, original }) => ({ at, removed: length, added: original.length }))
      : undefined,
  };
}

/** Where lines were moved and their old place is in conflict, to undo the new place alone would leave them nowhere. */
function freeHunks(hunks: Hunk[], lines: string[]): Hunk[] {
  const free = new Set(hunks.filter((hunk) => isIntact(lines, hunk)));
  if (free.size === hunks.length) return hunks;
  const writers = Map.groupBy(
    [...free].flatMap((hunk) => hunk.written.map((line) => ({ hunk, line }))),
    ({ line }) => line,
  );
  const staying = hunks.filter((hunk) => !free.has(hunk));
  for (const { original } of staying) {
    for (const line of original.filter((each) => /\w/.test(each))) {
      for (const { hunk } of writers.get(line) ?? []) if (free.delete(hunk)) staying.push(hunk);
      writers.delete(line);
    }
  }
  return [...free];
}

/** Goes on through the buried changes, newest first. */
export function revertAll(track: Track, force: boolean): Reverted {
  let result = revert(track, { force });
  for (const earlier of track.buried.toReversed()) {
    const { state, conflicts } = revert(advance(earlier, result.state), { force });
    result = { state, conflicts: result.conflicts + conflicts };
  }
  return result;
}

/** `onto`, with the change from `from` to `to` made in it too. Nothing if they overlap, unless `force` lets the change win. */
export function merge(from: FileState, to: FileState, onto: FileState, { force = false } = {}): FileState | undefined {
  if (sameState(from, onto)) return to;
  const backwards = advance(unchanged(to), from, { kind: 'agent', seq: 0 });
  const { state, conflicts } = revert(advance(backwards, onto), { force });
  return conflicts === 0 ? state : undefined;
}
