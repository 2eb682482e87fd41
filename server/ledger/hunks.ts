// The agent's changes to a text, followed through the edits that come after them.

import { crc32 } from 'node:zlib';
import { type Edit, lineEdits, sameLines, withLines } from '../changes/line-diff';
import type { Splice } from '../changes/unified-diff';

export interface Hunk {
  /** The same in every replay of the ledger. Where someone's edit has joined several hunks, theirs with `+` between. */
  id: string;
  /** The first and the last of the ledger's entries that made it. */
  first: number;
  last: number;
  /** Its lines in the text as it is now. */
  at: number;
  length: number;
  original: string[];
  /** What the agent left there. If the text differs, someone else has been at it. */
  written: string[];
}

export interface Author {
  /** A `reversal` is an undo: it takes the agent's hunks back, and makes none where there was none. */
  kind: 'agent' | 'reversal' | 'other';
  /** The ledger's entry. */
  seq: number;
  /** For an undo by someone else: the first and the last entry whose work it takes back. */
  undoes?: [number, number] | undefined;
}

export const isUndoneBy = ({ undoes }: Author, { first, last }: Pick<Hunk, 'first' | 'last'>) =>
  undoes !== undefined && undoes[0] <= first && last <= undoes[1];

export const isIntact = (lines: string[], { at, length, written }: Hunk) =>
  sameLines(lines.slice(at, at + length), written);

/** Hunks and edits that overlap, over the old text's lines `from` to `to`. */
interface Cluster {
  from: number;
  to: number;
  hunks: Hunk[];
  edits: Edit[];
}

/**
 * The hunks after `edits` have turned `old` into `fresh`. Where the agent rewrites a hunk that someone else had changed,
 * that person's text becomes the new hunk's original, and the earlier hunk is `buried`.
 */
export function followEdits(hunks: Hunk[], old: string[], fresh: string[], edits: Edit[], author: Author) {
  const [result, buried]: [Hunk[], Hunk[]] = [[], []];
  let growth = 0;
  const remaining = author.kind === 'other' ? notTakenBack(hunks, old, fresh, edits, author) : hunks;
  for (const cluster of clustersOf(remaining, edits, author.kind !== 'other')) {
    const shift = growth;
    if (cluster.edits.length === 0) {
      for (const hunk of cluster.hunks) result.push({ ...hunk, at: hunk.at + shift });
      continue;
    }
    for (const { added, removed } of cluster.edits) growth += added - removed;
    if (author.kind !== 'agent' && cluster.hunks.length === 0) continue;

    const at = cluster.from + shift;
    const text = fresh.slice(at, cluster.to + growth);
    const overwritten = cluster.hunks.filter((hunk) => !isIntact(old, hunk));
    const isOwn = author.kind === 'agent' || (author.kind === 'reversal' && overwritten.length === 0);
    if (isOwn) {
      const intact = cluster.hunks.filter((hunk) => !overwritten.includes(hunk));
      for (const hunk of overwritten) buried.push(hunk);
      for (const hunk of rewritten({ ...cluster, hunks: intact }, old, text, at, author.seq)) result.push(hunk);
    } else {
      result.push(...widened(cluster, old, text, at));
    }
  }
  return { hunks: result, buried };
}

/** Leaves out the hunks that went as part of a larger edit: by a wider undo, or deleted lines that are back. */
function notTakenBack(hunks: Hunk[], old: string[], fresh: string[], edits: Edit[], author: Author): Hunk[] {
  const splices = withLines(edits, fresh);
  let next = 0;
  return hunks.filter((hunk) => {
    const { at, length, original } = hunk;
    while (next < splices.length && endOf(splices[next] as Splice) < at) next++;
    const splice = splices[next];
    if (!splice || splice.at > at + length || !isIntact(old, hunk)) return true;
    if (isUndoneBy(author, hunk)) return false;
    const isBack = (start: number) => sameLines(splice.added.slice(start, start + original.length), original);
    const isRestored =
      (splice.at === at && isBack(0)) || (endOf(splice) === at && isBack(splice.added.length - original.length));
    return length > 0 || !isRestored;
  });
}

const endOf = ({ at, removed }: Splice) => at + removed;

function clustersOf(hunks: Hunk[], edits: Edit[], joinNeighbours: boolean): Cluster[] {
  const spans = [
    ...hunks.map((hunk) => ({ from: hunk.at, to: hunk.at + hunk.length, hunk, edit: undefined })),
    ...edits.map((edit) => ({ from: edit.at, to: edit.at + edit.removed, hunk: undefined, edit })),
  ].sort((a, b) => a.from - b.from || a.to - b.to);
  const clusters: Cluster[] = [];
  for (const { from, to, hunk, edit } of spans) {
    let last = clusters.at(-1);
    // Two insertions at one point overlap too.
    const joins = last && (from < last.to || (from === last.to && (joinNeighbours || last.from === to)));
    if (!last || !joins) {
      last = { from, to, hunks: [], edits: [] };
      clusters.push(last);
    }
    last.to = Math.max(last.to, to);
    if (hunk) last.hunks.push(hunk);
    if (edit) last.edits.push(edit);
  }
  return clusters;
}

/** Lines `from` to `to`, with one side of each hunk in its place. */
export function substitute(
  lines: string[],
  { from, to, hunks }: Omit<Cluster, 'edits'>,
  side: 'original' | 'written',
): string[] {
  const result: string[] = [];
  let next = from;
  for (const hunk of hunks) {
    while (next < hunk.at) result.push(lines[next++] as string);
    for (const line of hunk[side]) result.push(line);
    next = hunk.at + hunk.length;
  }
  while (next < to) result.push(lines[next++] as string);
  return result;
}

/** The first and the last entry that any of them comes from. */
export function spanOf(parts: Pick<Hunk, 'first' | 'last'>[]): [number, number] {
  return [
    parts.reduce((least, { first }) => Math.min(least, first), Number.MAX_SAFE_INTEGER),
    parts.reduce((most, { last }) => Math.max(most, last), 0),
  ];
}

/** What is left between the cluster's original and its new text: the net change. */
function rewritten(cluster: Cluster, old: string[], text: string[], start: number, seq: number): Hunk[] {
  const original = substitute(old, cluster, 'original');
  const [edit, ...more] = cluster.edits as [Edit, ...Edit[]];
  const edits =
    cluster.hunks.length + more.length === 0 ? [{ ...edit, at: edit.at - cluster.from }] : lineEdits(original, text);
  const lineage = crc32(cluster.hunks.map(({ id }) => id).join()).toString(36);
  const first = Math.min(spanOf(cluster.hunks)[0], seq);
  let growth = 0;
  return edits.map(({ at, removed, added }, index) => {
    const from = at + growth;
    growth += added - removed;
    return {
      id: `${seq}.${cluster.from}.${index}.${lineage}`,
      first,
      last: seq,
      at: start + from,
      length: added,
      original: original.slice(at, at + removed),
      written: text.slice(from, from + added),
    };
  });
}

/** Someone else's edit becomes part of the hunks that it touches, unless it has put the original back. */
function widened(cluster: Cluster, old: string[], text: string[], at: number): Hunk[] {
  const [original, written] = [substitute(old, cluster, 'original'), substitute(old, cluster, 'written')];
  if (sameLines(original, text)) return [];
  const room = Math.min(original.length, written.length, text.length);
  const agree = (index: number) => original.at(index) === text.at(index) && written.at(index) === text.at(index);
  let [head, tail] = [0, 0];
  while (head < room && agree(head)) head++;
  while (head + tail < room && agree(-1 - tail)) tail++;
  const [first, last] = spanOf(cluster.hunks);
  const inner = (lines: string[]) => lines.slice(head, lines.length - tail);
  return [
    {
      id: cluster.hunks.map(({ id }) => id).join('+'),
      first,
      last,
      at: at + head,
      length: text.length - head - tail,
      original: inner(original),
      written: inner(written),
    },
  ];
}
