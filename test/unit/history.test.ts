import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { extendVisible } from '../../server/model/compacted';
import { assistantMessage, userMessage } from '../../server/model/history';
import { repairHistory } from '../../server/model/repair';
import { encodeBody } from '../../server/model/request-body';
import { expectWellFormed } from '../support/well-formed';

const id = fc.constantFrom('a', 'b', 'c');
const entry = fc.oneof(
  fc.string({ minLength: 1, maxLength: 200 }).map((text) => userMessage(text, 'input')),
  fc.constant(assistantMessage('Hi')),
  fc.constant({ type: 'reasoning', encrypted_content: 'sealed' }),
  fc.constantFrom('one', 'two').map((origin) => ({ type: 'origin', origin })),
  fc.record({
    type: fc.constant('function_call'),
    call_id: id,
    name: fc.constant('t'),
    arguments: fc.constantFrom('{}', '{', ''),
  }),
  fc.record({ type: fc.constant('custom_tool_call'), call_id: id, name: fc.constant('t'), input: fc.string() }),
  fc.record({ type: fc.constant('function_call_output'), call_id: id, output: fc.string() }),
);
const history = fc.array(entry, { maxLength: 30, size: 'max' });
const userTexts = (items) => items.filter(({ role }) => role === 'user').map(({ content }) => content[0].text);

test("any history is repaired into a well-formed one, with all the user's words and none of our marks", async () => {
  await fc.assert(
    fc.property(history, fc.boolean(), (entries, freeformTools) => {
      const input = repairHistory([{ type: 'origin', origin: 'one' }, ...entries], {
        origin: 'three',
        freeformTools,
        refused: new WeakSet(),
      });
      expectWellFormed(input);
      expect(userTexts(input)).toEqual(userTexts(entries));
      expect(input.filter((item) => item.kind || ['origin', 'reasoning'].includes(item.type))).toEqual([]);
      for (const item of input.filter(({ type }) => type === 'function_call'))
        expect(JSON.parse(item.arguments)).toBeTypeOf('object');
    }),
  );
});

test('a compaction keeps the task and the unanswered input, within its budget, live or on reloading', async () => {
  await fc.assert(
    fc.property(history, history, (before, between) => {
      const compaction = { type: 'compaction', summary: 'Summary', keptChars: 300 };
      const stored = [
        userMessage('The task', 'input'),
        ...before,
        assistantMessage('Hi'),
        compaction,
        ...between,
        assistantMessage('Hi'),
        userMessage('Next', 'input'),
        compaction,
      ];
      const visible = extendVisible([], stored);
      const texts = userTexts(visible);
      expect([texts[0], texts.at(-2), texts.at(-1)]).toEqual(['The task', expect.stringContaining('Summary'), 'Next']);
      expect(texts.slice(0, -2).join('').length).toBeLessThan(400);
      expect(stored.reduce((live, each) => extendVisible(live, [each]), [])).toEqual(visible);
    }),
  );
});

test('a request is its own JSON, whatever the requests before it held', async () => {
  const entry = fc.oneof(
    fc.constantFrom({ a: [] }, { a: {} }, { a: undefined }, { b: 1 }, { a: ['é'] }),
    fc.jsonValue(),
  );
  const body = fc.record({
    model: fc.option(fc.string(), { nil: undefined }),
    input: fc.array(entry, { maxLength: 4 }),
  });
  await fc.assert(
    fc.property(fc.array(body), (bodies) => {
      const history = [];
      for (const each of bodies.map((given) => structuredClone(given)))
        expect(JSON.parse(Buffer.concat(encodeBody(history, each)).toString())).toEqual(
          JSON.parse(JSON.stringify(each)),
        );
    }),
  );
});
