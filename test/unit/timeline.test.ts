import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { missedNotifications } from '../../server/client/catch-up';
import { reduceTimeline } from '../../server/client/timeline';
import { limits } from '../../server/protocol/limits';

const kinds = {
  agentMessage: { method: 'item/agentMessage/delta', body: (text: string) => ({ text }) },
  reasoning: { method: 'item/reasoning/summaryTextDelta', body: (text: string) => ({ summary: [text], content: [] }) },
  commandExecution: {
    method: 'item/commandExecution/outputDelta',
    body: (text: string) => ({ aggregatedOutput: text }),
  },
};

const step = fc.record({
  action: fc.constantFrom('start', 'delta', 'delta', 'delta', 'complete', 'nextTurn'),
  type: fc.constantFrom(...Object.keys(kinds)),
  pick: fc.nat(),
  text: fc.string(),
});

/** Plays the steps on a plain mutable model, and returns each event with the snapshot that follows it. */
function simulate(steps) {
  const turns = [];
  const moments = [];
  let open = [];
  const emit = (method: string, params: object) =>
    moments.push(structuredClone({ event: { method, params }, snapshot: turns }));
  for (const [index, { action, type, pick, text }] of steps.entries()) {
    const turn = turns.at(-1);
    const entry = open[pick % open.length];
    if (!turn || action === 'nextTurn') {
      if (turn)
        emit('turn/completed', {
          turn: { ...Object.assign(turn, { status: 'completed' }), items: [], itemsView: 'summary' },
        });
      turns.push({ id: `turn ${index}`, status: 'inProgress', items: [], itemsView: 'full' });
      open = [];
      emit('turn/started', { turn: { ...turns.at(-1), itemsView: 'notLoaded' } });
    } else if (action === 'start' || !entry) {
      const item = { id: `item ${index}`, type, completedAtMs: null, ...kinds[type].body('') };
      turn.items.push(item);
      open.push({ item, text: '' });
      emit('item/started', { turnId: turn.id, item });
    } else if (action === 'delta') {
      entry.text += text;
      Object.assign(entry.item, kinds[entry.item.type].body(entry.text));
      emit(kinds[entry.item.type].method, { turnId: turn.id, itemId: entry.item.id, delta: text, summaryIndex: 0 });
    } else {
      open = open.filter((other) => other !== entry);
      emit('item/completed', {
        turnId: turn.id,
        item: Object.assign(entry.item, { completedAtMs: index }, kinds[entry.item.type].body(text)),
      });
    }
  }
  return moments;
}

test('any snapshot with the later events equals the live timeline, and is itself left alone', async () => {
  await fc.assert(
    fc.property(fc.array(step, { minLength: 1, maxLength: 40, size: 'max' }), fc.nat(), (steps, pick) => {
      const moments = simulate(steps);
      const at = pick % moments.length;
      const untouched = structuredClone(moments[at].snapshot);
      const replay = (from: number, turns) =>
        moments.slice(from).reduce((state, { event }) => reduceTimeline(state, event), turns);
      expect(replay(at + 1, moments[at].snapshot)).toEqual(moments.at(-1).snapshot);
      expect(replay(0, [])).toEqual(moments.at(-1).snapshot);
      expect(moments[at].snapshot).toEqual(untouched);
    }),
  );
});

test('a client that was away is told of each start and end that it missed, once, and arrives at the snapshot', async () => {
  const lifecycle = (events) =>
    events
      .filter(({ method }) => /started|completed/.test(method))
      .map(({ method, params }) => `${method} ${(params.item ?? params.turn).id}`)
      .sort();
  const texts = (turns) =>
    turns.map(({ id, status, items }) => [
      id,
      status,
      items.map((item) => [item.id, item.completedAtMs, item.text ?? item.summary?.[0] ?? item.aggregatedOutput ?? '']),
    ]);
  await fc.assert(
    fc.property(fc.array(step, { minLength: 1, maxLength: 40, size: 'max' }), fc.nat(), fc.nat(), (steps, a, b) => {
      const moments = simulate(steps);
      const [from, to] = [a % moments.length, b % moments.length].sort((x, y) => x - y);
      const [before, after] = [moments[from].snapshot, moments[to].snapshot];
      const missed = missedNotifications('thread', before, after);
      expect(lifecycle(missed)).toEqual(lifecycle(moments.slice(from + 1, to + 1).map(({ event }) => event)));
      expect(texts(missed.reduce(reduceTimeline, before))).toEqual(texts(after));
      expect(missedNotifications('thread', before, after.slice(0, before.length - 1))).toBeUndefined();
    }),
  );
});

test('live output is bounded, and the rest of the timeline keeps its identity', () => {
  const earlier = { id: 'earlier', items: [] };
  let turns = [earlier, { id: 'turn', items: [{ id: 'item', type: 'commandExecution', aggregatedOutput: 'start' }] }];
  for (let count = 0; count < 100; count++) {
    const params = { turnId: 'turn', itemId: 'item', delta: `${'x'.repeat(50_000)}${count}` };
    turns = reduceTimeline(turns, { method: 'item/commandExecution/outputDelta', params });
  }
  const output = turns[1].items[0].aggregatedOutput;
  expect([output.slice(0, 5), output.slice(-2), output.length <= 2 * limits.keptOutputBytes]).toEqual([
    'start',
    '99',
    true,
  ]);
  expect(turns[0]).toBe(earlier);
});
