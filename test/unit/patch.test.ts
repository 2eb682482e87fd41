import { applyPatch, structuredPatch } from 'diff';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyHunks } from '../../server/changes/apply-hunks';
import { gitDiff } from '../../server/changes/git-diff';
import { LineSearch } from '../../server/changes/line-search';
import { PatchError, parsePatch } from '../../server/changes/patch-format';
import { replacementHunks } from '../../server/changes/replace-text';

function apply(file: string | Buffer, ...lines: string[]) {
  const [edit] = parsePatch(['*** Begin Patch', '*** Update File: f', ...lines, '*** End Patch'].join('\n'));
  return applyHunks(Buffer.from(file), edit.hunks);
}

const twoFunctions = 'def a():\n    return 1\n\ndef b():\n    return 1\n';

test.each([
  ['CRLF', 'a\r\nb\r\n', ['-a', '+x', '+y'], 'x\r\ny\r\nb\r\n'],
  ['mixed endings', 'a\nb\r\nc\n', [' a', '-b', '+x', ' c'], 'a\nx\r\nc\n'],
  ['a BOM before the changed line', '\ufeffa\n', ['-a', '+x'], '\ufeffx\n'],
  ['a BOM that the model copied', '\ufeffa\n', ['-\ufeffa', '+\ufeffx'], '\ufeffx\n'],
  ['no final newline', 'a\nb', ['-b', '+x'], 'a\nx'],
  ['no final newline, appended to', 'a\r\nb', [' b', '+c'], 'a\r\nb\r\nc'],
  ['no final newline, and the last line removed', 'a\nb', [' a', '-b'], 'a'],
  ['an empty file', '', ['+a'], 'a\n'],
  [
    'context with other whitespace and quotes',
    '\tsay(“hi”)  \nb\n',
    ['   say("hi")', '-b', '+x'],
    '\tsay(“hi”)  \nx\n',
  ],
  ['an anchor', twoFunctions, ['@@ def b():', '-    return 1', '+    return 2'], twoFunctions.replace(/1\n$/, '2\n')],
  [
    'the start of a line as an anchor',
    twoFunctions,
    ['@@ def a', '-    return 1', '+    return 2'],
    twoFunctions.replace('1', '2'),
  ],
  [
    'a near match under the anchor, before an exact one',
    twoFunctions.replace('1', '1 '),
    ['@@ def a():', '-    return 1', '+    return 2'],
    twoFunctions.replace('1', '2'),
  ],
  ['added lines after a hunk of context', 'a\nb\n', ['@@', ' a', '@@', '+x'], 'a\nx\nb\n'],
  ['a blank line between hunks', 'a\nb\n', ['@@', '-a', '+x', '', '@@', '-b', '+y'], 'x\ny\n'],
  ['an insertion under an anchor', 'a\nb\n', ['@@ a', '+x'], 'a\nx\nb\n'],
  ['the end of the file', 'a\nb\na\n', ['-a', '+x', '*** End of File'], 'a\nb\nx\n'],
  ['a unified diff header', 'a\nb\n', ['@@ -1,2 +1,2 @@', ' a', '-b', '+x'], 'a\nx\n'],
  ['a blank context line without its space', 'a\n\nb\n', [' a', '', '-b', '+x'], 'a\n\nx\n'],
])('%s', (_, before, hunk, after) => {
  expect(apply(before, ...hunk).bytes.toString()).toBe(after);
});

test('UTF-16 stays UTF-16, in either byte order', () => {
  const little = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');
  expect(apply(little('a\r\nb\r\n'), '-b', '+é').bytes).toEqual(little('a\r\né\r\n'));
  expect(apply(little('a\n').swap16(), '-a', '+é').bytes).toEqual(little('é\n').swap16());
});

test.each([
  [twoFunctions, ['-    return 1', '+x'], 'at lines 2, 5'],
  [twoFunctions, ['@@ def', '-    return 1', '+x'], 'at lines 2, 5'],
  ['def f():\n  x\n  y\n  x\n', ['@@ def f():', '-  x', '+  z'], 'at lines 2, 4'],
  ['a\nb\n', ['@@ -1,0 +2,1 @@', '+x'], 'needs lines of context'],
  [twoFunctions, ['@@ def c():', '-    return 1', '+x'], 'no line matches the anchor'],
  ['a\nb\n', ['-b', '+x', '@@', '-a', '+y'], 'after the hunk or anchor before them'],
  [Buffer.from('caf\xe9\nb\n', 'latin1'), ['-b', '+é'], 'only ASCII'],
  ['a\n', ['-a', '+\ud800'], 'surrogate'],
  ['a\0\n', ['+x'], 'not a text file'],
  ['a\n', ['-a', 'stray'], 'Line 4 of the patch'],
  ['a\n', [' a'], 'no "+" or "-" line'],
])('what cannot be done faithfully is refused (%#)', (file, hunk, cause) => {
  expect(() => apply(file, ...hunk)).toThrow(cause);
});

const line = fc.oneof(
  fc.constantFrom('', '}', '  x', '@@', '*** End of File', '+1', 'é😀'),
  fc.stringMatching(/^[a-z ]{0,6}$/),
);

test('any diff of two files gives the second or is refused as ambiguous, and the reported diff is true', async () => {
  const edits = fc.array(fc.tuple(fc.constantFrom(' ', ' ', ' ', '-', '+'), line), { maxLength: 40, size: 'max' });
  let applied = 0;
  await fc.assert(
    fc.property(edits, fc.constantFrom('\n', '\r\n'), fc.constantFrom('', '\ufeff'), (lines, ending, mark) => {
      const side = (without: string) =>
        ['top', ...lines.flatMap(([sign, text]) => (sign === without ? [] : text)), ''].join('\n');
      const [before, after] = [side('+'), side('-')];
      fc.pre(before !== after);
      const hunks = structuredPatch('', '', before, after).hunks.flatMap((hunk) => ['@@', ...hunk.lines]);
      const asSaved = (text: string) => mark + text.replaceAll('\n', ending);
      try {
        const { bytes, diff } = apply(asSaved(before), ...hunks);
        expect(bytes.toString()).toBe(asSaved(after));
        expect(applyPatch(before, diff)).toBe(after);
        applied++;
      } catch (error) {
        if (!error.message.includes('several places')) throw error;
      }
    }),
  );
  expect(applied).toBeGreaterThan(200);
});

test('whatever bytes surround a change, they stay', async () => {
  const bytes = fc.uint8Array({ min: 1, maxLength: 60 }).map((array) => Buffer.from(array));
  await fc.assert(
    fc.property(bytes, bytes, (above, below) => {
      const file = (word: string) => Buffer.concat([Buffer.from('#'), above, Buffer.from(`\n${word}\n`), below]);
      expect(apply(file('the target'), '-the target', '+changed').bytes).toEqual(file('changed'));
    }),
  );
});

test('any text either parses or gets a PatchError', async () => {
  const piece = fc.oneof(
    line,
    fc.string(),
    fc.constantFrom('*** Add File: a', '*** Update File: a', '*** Delete File:', '*** Move to: b', '-x'),
  );
  await fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      try {
        return parsePatch(['*** Begin Patch', ...pieces, '*** End Patch'].join('\n')).length > 0;
      } catch (error) {
        return error instanceof PatchError;
      }
    }),
  );
});

test('replacing text gives what replaceAll would, in either line ending, with a true diff', async () => {
  const text = (minLength: number, maxLength: number) =>
    fc.string({ unit: fc.constantFrom('a', 'b', '\n', 'é'), minLength, maxLength, size: 'max' });
  await fc.assert(
    fc.property(text(0, 30), text(1, 3), text(0, 4), fc.constantFrom('\n', '\r\n'), (body, old, fresh, ending) => {
      const before = `top\n${body}${old}${body}end\n`;
      const after = before.replaceAll(old, fresh);
      fc.pre(after.endsWith('\n') && after !== before);
      const { bytes, diff } = applyHunks(Buffer.from(before.replaceAll('\n', ending)), (lines) =>
        replacementHunks(lines, old, fresh, true),
      );
      expect(bytes.toString()).toBe(after.replaceAll('\n', ending));
      expect(applyPatch(before, diff)).toBe(after);
    }),
  );
});

test('the line search finds what a plain search does, before and after it builds its index', async () => {
  const run = (minLength: number, maxLength: number) =>
    fc.array(fc.constantFrom('a', 'a', 'b', 'c'), { minLength, maxLength, size: 'max' });
  await fc.assert(
    fc.property(run(0, 60), fc.array(fc.tuple(run(1, 5), fc.nat(20)), { minLength: 8 }), (lines, searches) => {
      const search = new LineSearch(lines, (text) => text);
      for (const [wanted, from] of searches) {
        const expected = [...lines.keys()].filter(
          (start) => start >= from && lines.join('').startsWith(wanted.join(''), start),
        );
        expect(search.find(wanted, from, 5)).toEqual(expected.slice(0, 5));
      }
    }),
  );
});

test("the turn's diff leads from any text to any other", async () => {
  const text = fc.string({ unit: fc.constantFrom('a\n', 'b\n', '\n', 'c'), maxLength: 30, size: 'max' });
  await fc.assert(
    fc.property(text, text, text, text, (head, old, fresh, tail) => {
      const [before, after] = [head + old + tail, head + fresh + tail];
      fc.pre(before !== after);
      const side = (text: string) => ({ name: 'f', state: { kind: 'file' as const, bytes: Buffer.from(text) } });
      const diff = gitDiff(side(before), side(after));
      expect(applyPatch(before, diff, { autoConvertLineEndings: false })).toBe(after);
    }),
  );
});
