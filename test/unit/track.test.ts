import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { lineEdits, splitLines, withLines } from '../../server/changes/line-diff';
import { advance, hasConflict, merge, revert, revertAll, unchanged } from '../../server/ledger/track';

const file = (text: string) => ({ kind: 'file' as const, bytes: Buffer.from(text, 'latin1') });
const agent = (seq: number) => ({ kind: 'agent' as const, seq });
const text = fc.string({
  unit: fc.constantFrom('a\n', 'b\n', '}\r\n', '\n', 'c', '\xe9', '\xef\xbb\xbf'),
  maxLength: 25,
  size: 'max',
});

function applied(old: string[], fresh: string[]): string[] {
  const result = [...old];
  for (const { at, removed, added } of withLines(lineEdits(old, fresh), fresh).reverse())
    result.splice(at, removed, ...added);
  return result;
}

test('a diff leads from one text to the other', async () => {
  await fc.assert(
    fc.property(text, text, (a, b) => void expect(applied(splitLines(a), splitLines(b)).join('')).toBe(b)),
  );
});

test('thousands of scattered changes stay apart', () => {
  const old = Array.from({ length: 20_000 }, (_, line) => (line % 4 === 3 ? '}\n' : `line ${line}\n`));
  const fresh = old.map((line, index) => (index % 8 === 1 ? `new ${line}` : line));
  expect(lineEdits(old, fresh)).toHaveLength(2500);
  expect(applied(old, fresh)).toEqual(fresh);
});

test("any run of the agent's edits is taken back to the same bytes, at once or hunk by hunk", async () => {
  await fc.assert(
    fc.property(text, fc.array(text, { maxLength: 4 }), (first, later) => {
      let track = later.reduce(
        (sofar, each, index) => advance(sofar, file(each), agent(index + 1)),
        unchanged(file(first)),
      );
      expect(revertAll(track, false)).toMatchObject({ state: file(first), conflicts: 0 });
      // Halfway, a line without an ending would have to be lent one, and a mark could appear.
      if ([first, ...later].some((each) => !each.endsWith('\n') || each.includes('\xef'))) return;
      for (let seq = 10; track.hunks.length > 0; seq++) {
        const { state, edits } = revert({ ...track, hunks: track.hunks.slice(0, 1) }, { force: false });
        track = advance(track, state, { kind: 'reversal', seq }, edits);
      }
      expect(track.current).toEqual(file(first));
    }),
  );
});

test.each([
  ['the line above', 'a\nB\nc\n', 'mine\nB\nc\n', 'mine\nb\nc\n'],
  ['a new line just below', 'a\nB\nc\n', 'a\nB\nmine\nc\n', 'a\nb\nmine\nc\n'],
  ['the line beside a deletion', 'a\nc\n', 'a\nmine\n', 'a\nb\nmine\n'],
  ['the last line, leaving it open', 'a\nb\n', 'a\nmine', 'a\nmine\nc\n'],
  ['a deleted line back in, and its neighbour', 'a\nc\n', 'a\nb\nmine\n', 'a\nb\nmine\n'],
  ['the same line', 'a\nB\nc\n', 'a\nB!\nc\n', undefined],
  ['the middle of an insertion', 'a\nX\nY\nb\nc\n', 'a\nX\nmine\nY\nb\nc\n', undefined],
  ['the place of a deletion', 'a\nc\n', 'a\nmine\nc\n', undefined],
])('an undo after the user has edited %s', (_, written, now, expected) => {
  const track = advance(advance(unchanged(file('a\nb\nc\n')), file(written), agent(1)), file(now));
  expect(hasConflict(track)).toBe(expected === undefined);
  expect(revert(track, { force: false }).state).toEqual(file(expected ?? now));
});

test('moved lines stay if their old place is in conflict', () => {
  const moved = advance(unchanged(file('move\na\nb\n')), file('a\nb\nmove\n'), agent(1));
  const now = file('mine\na\nb\nmove\n');
  expect(revert(advance(moved, now), { force: false })).toMatchObject({ state: now, conflicts: 2 });
});

test('a merge into either end of the change gives its result', async () => {
  await fc.assert(
    fc.property(text, text, (from, to) => {
      for (const onto of [from, to]) expect(merge(file(from), file(to), file(onto))).toEqual(file(to));
    }),
  );
});

test("no undo takes a word of the user's, and one without conflicts gives all of them back", async () => {
  const step = fc.record({
    by: fc.constantFrom('agent', 'agent', 'user', 'user', 'undo'),
    edits: fc.array(fc.tuple(fc.nat(8), fc.nat(2), fc.constantFrom('none', 'word', 'brace', 'both')), {
      minLength: 1,
      maxLength: 2,
    }),
  });
  const wordsIn = (state): string[] => state.bytes.toString().match(/user\d+/g) ?? [];
  const missing = (words: Iterable<string>, state) => [...words].filter((word) => !wordsIn(state).includes(word));
  const run = (steps) => {
    let [track, serial] = [unchanged(file('user1\n}\nuser2\n}\n')), 2];
    const theirs = new Set(wordsIn(track.current));
    for (const [seq, { by, edits }] of steps.entries()) {
      const before = wordsIn(track.current);
      if (by === 'undo') {
        const { state, edits: how } = revert({ ...track, hunks: track.hunks.slice(edits[0][1]) }, { force: false });
        track = advance(track, state, { kind: 'reversal', seq }, how);
        // A diff may see a line as moved. With one half of that undone, the other still holds it.
        const held = [track, ...track.buried].flatMap(({ hunks }) => hunks.flatMap(({ original }) => original));
        expect(missing(before, state).filter((word) => !held.includes(`${word}\n`))).toEqual([]);
        continue;
      }
      const lines = splitLines(track.current.bytes.toString());
      for (const [at, removed, what] of edits)
        lines.splice(
          at,
          removed,
          ...(/word|both/.test(what) ? [`${by}${++serial}\n`] : []),
          ...(/brace|both/.test(what) ? ['}\n'] : []),
        );
      track = advance(track, file(lines.join('')), by === 'agent' ? agent(seq) : undefined);
      if (by === 'agent') continue;
      for (const word of missing(before, track.current)) theirs.delete(word);
      for (const word of wordsIn(track.current)) theirs.add(word);
    }
    const { state, conflicts } = revertAll(track, false);
    expect(missing(conflicts === 0 ? theirs : wordsIn(track.current), state)).toEqual([]);
  };
  await fc.assert(fc.property(fc.array(step, { maxLength: 8 }), run), { numRuns: Number(process.env.RUNS ?? 5000) });
});
