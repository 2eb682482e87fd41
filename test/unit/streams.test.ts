import { getEventListeners } from 'node:events';
import { Readable } from 'node:stream';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { plainOutput, revealInvisible } from '../../server/client/display';
import { readEvents } from '../../server/model/event-stream';
import { relayThrough } from '../../server/model/relay';
import type { Subscriber } from '../../server/threads/subscriber';
import { HeadAndTail } from '../../server/tools/head-and-tail';
import { LineSplitter } from '../../server/transport/lines';

const cuts = fc.array(fc.nat(400));

function inChunks(bytes: Buffer, at: number[]): Buffer[] {
  const edges = [0, ...at.toSorted((a, b) => a - b), bytes.length + 400];
  return edges.slice(1).map((end, index) => bytes.subarray(edges[index], end));
}

test('lines come out the same however the bytes are cut, and an overlong one costs only itself', async () => {
  const line = fc.string({ unit: fc.constantFrom('a', '\r', '\u2028', '😀'), minLength: 1, maxLength: 20 });
  await fc.assert(
    fc.property(fc.array(line), cuts, (lines, at) => {
      const seen = [];
      const splitter = new LineSplitter(20, {
        line: (bytes) => seen.push(bytes.toString()),
        tooLong: () => seen.push(null),
      });
      for (const chunk of inChunks(Buffer.from(lines.join('\n')), at)) splitter.push(chunk);
      splitter.endLine();
      expect(seen).toEqual(lines.map((text) => (Buffer.byteLength(text) > 20 ? null : text)));
    }),
  );
});

test('the head and the tail are true, whole characters, and the count between them is exact', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', 'é', '😀'), maxLength: 300, size: 'max' });
  await fc.assert(
    fc.property(text, cuts, fc.integer({ min: 10, max: 40 }), (whole, at, wanted) => {
      const kept = new HeadAndTail(40);
      for (const chunk of inChunks(Buffer.from(whole), at)) kept.push(chunk);
      const [head, omitted = 0, tail = ''] = kept
        .bytes(wanted)
        .toString()
        .split(/\n\[… (\d+) bytes omitted …\]\n/);
      expect([whole.startsWith(head), whole.endsWith(tail)]).toEqual([true, true]);
      expect(Buffer.byteLength(head + tail) + Number(omitted)).toBe(Buffer.byteLength(whole));
      expect(Buffer.byteLength(head + tail)).toBeLessThanOrEqual(wanted);
    }),
  );
});

test('terminal escapes are dropped from output, and spelled out in a command', () => {
  expect(plainOutput('\x1b[1;31mred\x1b[0m \x1b]8;;http://x\x07link\x1b]8;;\x07\r\n10%\r100%\n')).toBe(
    'red link\n100%\n',
  );
  expect(revealInvisible('ls\r\u202erm\x1b\n\tx')).toBe('ls\\u{d}\\u{202e}rm\\u{1b}\n\tx');
});

test("a model's events come out the same however they are framed and cut", async () => {
  const text = fc.string({ unit: fc.constantFrom('a', '\n', '\u2028', '😀'), maxLength: 8 });
  const framing = fc.record({
    start: fc.constantFrom('', '\ufeff', ': waiting\n\n'),
    field: fc.constantFrom('data:', 'data: '),
    newline: fc.constantFrom('\n', '\r\n', '\r'),
    isClosed: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(text), framing, cuts, async (texts, { start, field, newline, isClosed }, at) => {
      const gap = newline + newline;
      const events = texts.map((delta) => field + JSON.stringify({ delta })).join(gap);
      const stream = start + events + (isClosed ? `${gap}${field}[DONE]${gap}${field}no JSON${gap}` : '');
      const response = {
        status: 200,
        headers: {},
        body: Readable.from(inChunks(Buffer.from(stream), at)),
        cancel() {},
      };
      const seen = [];
      await readEvents(response, ({ delta }) => void seen.push(delta), Error);
      expect(seen).toEqual(texts);
    }),
  );
});

test('a relayed response is closed once however it ends, and leaves nothing on the signal of its turn', async () => {
  const { signal } = new AbortController();
  const asked: string[] = [];
  const open = (...replies: unknown[]) => {
    asked.length = 0;
    const request = ({ method }) => {
      asked.push(method.split('/').at(-1));
      const reply = replies.shift();
      return { reply: reply instanceof Error ? Promise.reject(reply) : Promise.resolve(reply) };
    };
    const send = relayThrough({ request } as unknown as Subscriber);
    return send(new URL('http://127.0.0.1/responses'), { method: 'POST', headers: {}, body: [], signal, idleMs: 0 });
  };
  const [head, piece] = [{ status: 200, headers: {} }, { text: 'data: no JSON\n\n' }];

  await expect(open(new Error('Refused'))).rejects.toThrow('Refused');
  await Array.fromAsync((await open(head, piece, { text: null })).body);
  expect(asked).toEqual(['open', 'read', 'read']);
  await expect(readEvents(await open(head, piece), () => {}, Error)).rejects.toThrow('JSON');
  expect(asked).toEqual(['open', 'read', 'close']);
  for await (const _ of (await open(head, piece)).body) break;
  expect(asked).toEqual(['open', 'read', 'close']);
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});
