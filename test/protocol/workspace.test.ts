import { expect, test } from 'vitest';
import { withEarlier } from '../../server/client/timeline';
import { setUp } from '../support/server';
import { escalate, exec, patch, say } from '../support/world';

test('Plan mode only reads, even in Full Access, and the mode is back after it', async () => {
  const { server, world, model, threadId } = await setUp({ mode: 'fullAccess' });
  model.reply(
    exec('touch a'),
    escalate('touch b'),
    patch('*** Add File: c', '+c'),
    say('A plan'),
    exec('touch d'),
    say('Done'),
  );
  await server.turn(threadId, 'Plan', { collaborationMode: { mode: 'plan', settings: { model: 'scripted' } } });
  await server.request('reins/thread/planning/set', { threadId, isPlanning: false });
  await server.turn(threadId, 'Go', { cwd: world.cwd });
  expect([['a', 'b', 'c', 'd'].filter(world.exists), server.approvals()]).toEqual([['d'], []]);
  expect(server.items('userMessage').map((item) => item['reins/planning'])).toEqual([true, undefined]);
});

test('the pages of a timeline, of any size, add up to the whole', async () => {
  const { server, threadId, play } = await setUp();
  for (const steps of [0, 4, 1, 0]) await play(...Array.from({ length: steps }, () => exec('true')));
  const whole = await server.turns(threadId);
  for (const limit of [1, 2, 3, 5, 13, 50]) {
    let [turns, cursor] = [[], undefined];
    do {
      const page = await server.request('reins/thread/timeline', { threadId, cursor, limit });
      [turns, cursor] = [withEarlier(page.turns, turns), page.earlier];
    } while (cursor);
    expect(turns).toEqual(whole);
  }
});
