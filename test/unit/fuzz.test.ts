import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { lineEdits, withLines } from '../../server/changes/line-diff';
import { LineSearch } from '../../server/changes/line-search';
import { deniedBy } from '../../server/policy/rules';
import { isTooDeep } from '../../server/protocol/json-depth';
import { limits } from '../../server/protocol/limits';
import { LineSplitter } from '../../server/transport/lines';
import { envelopeOf, excessOf } from '../../server/transport/message-limits';
import { lex, lexGrowing } from '../../webview/markdown/lex';
import { parsers } from '../fuzz/parsers';

test.each(Object.entries(parsers))(
  '%s: any text is read or refused',
  async (_, { read, pieces, openings, refuses }) => {
    const run = fc.tuple(fc.constantFrom(...pieces), fc.constantFrom(1, 1, 1, 1, 1, 1, 2, 2, 3, 5, 40, 300));
    const piece = fc.oneof(
      { weight: 9, arbitrary: run.map(([text, count]) => text.repeat(count)) },
      fc.string({ unit: 'binary' }),
    );
    await fc.assert(
      fc.property(
        fc.constantFrom('', ...(openings ?? [])),
        fc.array(piece, { maxLength: 16, size: 'max' }),
        (opening, rest) => {
          try {
            read(opening + rest.join(''));
          } catch (error) {
            if (!refuses?.(error)) throw error;
          }
        },
      ),
    );
  },
);

const tricky = fc.string({ unit: fc.constantFrom('"', '\\', '[', '}', ',', '"id":7', 'é') });

test("a message's text shows the depth that its value has, whatever its strings hold", async () => {
  const depth = fc.integer({ min: limits.jsonDepth - 4, max: limits.jsonDepth + 2 });
  await fc.assert(
    fc.property(depth, tricky, fc.jsonValue({ maxDepth: 2 }), (levels, text, inner) => {
      let value: unknown = inner;
      for (let level = 0; level < levels; level++) value = level % 2 ? [text, value] : { [text]: value };
      expect(excessOf(JSON.stringify(value)) !== undefined).toBe(isTooDeep(value));
    }),
  );
});

test('an overlong message is traced to its own id, however it is cut and ordered', async () => {
  const order = fc.shuffledSubarray(['id', 'method', 'jsonrpc', 'params'], { minLength: 4 });
  const chunkSize = fc.constantFrom(1, 7, 1500, 9000);
  await fc.assert(
    fc.property(order, fc.oneof(fc.nat(), tricky), tricky, chunkSize, (keys, id, text, size) => {
      const fields = {
        id,
        method: 'a/b',
        jsonrpc: '2.0',
        params: { id: -1, text: text.padEnd(3000), more: { id: -2 } },
      };
      const bytes = Buffer.from(`${JSON.stringify(Object.fromEntries(keys.map((key) => [key, fields[key]])))}\r\n`);
      const seen = [];
      const lines = new LineSplitter(2000, { line: () => {}, tooLong: (...ends) => seen.push(envelopeOf(...ends)) });
      for (let at = 0; at < bytes.length; at += size) lines.push(bytes.subarray(at, at + size));
      expect(seen).toEqual([{ id, isRequest: true }]);
    }),
  );
});

const lines = fc.array(fc.constantFrom('', 'a', 'a', 'ab', 'abc', 'b', 'é'), { maxLength: 60, size: 'max' });

test('the line diff leads from any lines to any others', async () => {
  await fc.assert(
    fc.property(lines, lines, (old, fresh) => {
      const edits = withLines(lineEdits(old, fresh), fresh);
      expect(edits.reduceRight((all, { at, removed, added }) => all.toSpliced(at, removed, ...added), old)).toEqual(
        fresh,
      );
    }),
  );
});

test('searches by a start and within a block find what plain ones do, with an index and without', async () => {
  const query = fc.tuple(fc.constantFrom('a', 'ab', 'abc', 'abd', 'b', 'c', 'é'), fc.nat(40), fc.nat(60));
  await fc.assert(
    fc.property(lines, fc.array(query, { minLength: 20 }), (file, queries) => {
      const search = new LineSearch(file, (line) => line);
      for (const [text, from, to] of queries) {
        const where = (fits: (at: number) => boolean) =>
          [...file.keys()].filter((at) => at >= from && fits(at)).slice(0, 3);
        expect(search.findStart(text, from, 3)).toEqual(where((at) => file[at].startsWith(text)));
        expect(search.find(['a', text], from, 3, to)).toEqual(
          where((at) => at < to && file[at] === 'a' && file[at + 1] === text),
        );
      }
    }),
  );
});

test('nesting never hides a denied command: it is found, or the command is refused', async () => {
  const wrap = fc.constantFrom(['eval ', ''], ['( ', ' )'], ['echo "$(', ')"'], ['{ ', '; }'], ['if a; then ', '; fi']);
  await fc.assert(
    fc.property(wrap, fc.oneof(fc.nat(12), fc.nat(400)), ([open, close], depth) => {
      let outcome: string;
      try {
        outcome = deniedBy({ deny: ['git push'] }, `${open.repeat(depth)}git push${close.repeat(depth)}`);
      } catch (error) {
        outcome = error.message;
      }
      expect(outcome).toMatch(depth <= limits.shellDepth ? /^git push$/ : /^git push$|nested too deeply/);
    }),
  );
});

/** The text of the innermost tokens, which is what the sidebar shows. */
const shown = (tokens): string =>
  tokens.map((token) => ((token.tokens ?? token.items) ? shown(token.tokens ?? token.items) : token.raw)).join('');

test('Markdown past a limit loses no text', () => {
  expect(shown(lex(`${'>'.repeat(9000)} deep`))).toMatch(/^>{8900,} deep$/);
  expect(shown(lex(`${'- '.repeat(9000)}deep`))).toMatch(/- deep$/);
  for (const text of [
    '*a _\n'.repeat(400).trim(),
    `${'|a'.repeat(200)}|\n${'|-'.repeat(200)}|`,
    '# a\n'.repeat(60_000),
  ])
    expect(shown(lex(text))).toBe(text);
});

test('half-written emphasis is closed at the end of a long list', () => {
  const tokens = lexGrowing(`${'- item\n'.repeat(1000)}- **bol`, { text: '', tokens: [] });
  expect(shown(tokens)).toBe(`${'item'.repeat(1000)}bol`);
});
