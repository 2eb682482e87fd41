import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { reduceTimeline } from '../../server/client/timeline';
import { expectWellFormed, setUp } from '../support/server';
import { begin, call, escalate, exec, patch, say, think, wait } from '../support/world';

const texts = (input) => input.flatMap((item) => item.content?.map(({ text }) => text) ?? []);

test('a turn is acknowledged first, then runs through its lifecycle', async () => {
  const { server, model, threadId } = await setUp();
  model.reply([think('Plan'), say('Hello there', { pieces: ['Hello', ' there'], gapMs: 30 })]);
  const from = server.seen.length;
  const turn = await server.turn(threadId, 'Hi');

  const order = server.seen
    .slice(from)
    .map(({ method = 'response', params }) => [method, params?.item?.type].join(' ').trim());
  expect(order.filter((name, index) => name !== order[index - 1] && name !== 'thread/started')).toEqual([
    'response',
    'thread/status/changed',
    'turn/started',
    'item/started userMessage',
    'item/completed userMessage',
    'item/started reasoning',
    'item/reasoning/summaryPartAdded',
    'item/reasoning/summaryTextDelta',
    'item/completed reasoning',
    'item/started agentMessage',
    'item/agentMessage/delta',
    'item/completed agentMessage',
    'thread/tokenUsage/updated',
    'thread/status/changed',
    'turn/completed',
  ]);
  expect(
    server
      .all('item/agentMessage/delta')
      .map(({ delta }) => delta)
      .join(''),
  ).toBe('Hello there');
  expect(turn).toMatchObject({ status: 'completed', error: null, items: [{ text: 'Hello there' }] });
});

test('reasoning is carried between requests, and each request extends the last', async () => {
  const { server, model, threadId, play } = await setUp({ config: 'model_reasoning_effort = "high"' });
  await play([think('One', 'Two'), say('Looking', { phase: 'commentary' }), exec('echo a'), exec('echo b')]);
  await server.request('reins/thread/permissions/set', { threadId, approvalPolicy: 'never', sandbox: 'read-only' });
  await play();

  const bodies = model.requests.map(({ body }) => body);
  expect(bodies[0]).toMatchObject({
    store: false,
    reasoning: { effort: 'high', summary: 'auto' },
    include: ['reasoning.encrypted_content'],
  });
  expect(bodies[1].input.slice(2)).toMatchObject([
    { type: 'reasoning', encrypted_content: expect.stringMatching(/^sealed-/) },
    { role: 'assistant', phase: 'commentary' },
    { type: 'function_call' },
    { type: 'function_call' },
    { output: 'Process exited with code 0\nOutput:\na\n' },
    { output: 'Process exited with code 0\nOutput:\nb\n' },
  ]);
  for (const [index, { input, ...rest }] of bodies.slice(0, -1).entries()) {
    expect(bodies[index + 1]).toMatchObject(rest);
    expect(bodies[index + 1].input.slice(0, input.length)).toEqual(input);
  }
  expect(texts(bodies[2].input).filter((text) => text.startsWith('<environment>'))).toEqual([
    expect.stringContaining('you can write to the working directory'),
    expect.stringContaining('nothing is writable'),
  ]);
  expect(server.items('reasoning')[0].summary).toEqual(['One', 'Two']);
  expect(server.all('thread/tokenUsage/updated').at(-1).tokenUsage).toMatchObject({
    total: { totalTokens: 330 },
    last: { totalTokens: 110 },
  });
});

test('a snapshot from any moment, with the later events, equals the final timeline', async () => {
  const { server, model, threadId } = await setUp({ mode: 'ask' });
  server.decision = 'accept';
  const pieces = [...'streaming text, slowly'];
  model.reply(
    [think('Hm'), say(pieces.join(''), { pieces, gapMs: 5 }), exec('for i in 1 2 3 4; do echo $i; sleep 0.06; done')],
    patch('*** Add File: a', '+a'),
    say('Done'),
  );
  await server.startTurn(threadId);
  while (server.all('turn/completed').length === 0) await server.request('thread/resume', { threadId });

  const snapshots = server.seen.flatMap(({ result }, index) =>
    result?.thread ? [{ index, turns: result.thread.turns }] : [],
  );
  const final = await server.turns(threadId);
  expect(snapshots.length).toBeGreaterThan(10);
  for (const [position, { index, turns }] of snapshots.entries()) {
    const next = snapshots[position + 1];
    const events = server.seen.slice(index, next?.index).filter(({ method }) => method);
    expect(events.reduce(reduceTimeline, turns)).toEqual(next?.turns ?? final);
  }
});

test('input during a turn steers it', async () => {
  const { server, model, threadId, world } = await setUp();
  model.reply(exec('until [ -e go ]; do sleep 0.01; done'), say('Done'));
  const turnId = await server.startTurn(threadId, 'First');
  await server.until(({ params }) => params?.item?.type === 'commandExecution');
  expect([await server.startTurn(threadId, 'Second'), await server.startTurn(threadId, 'Third')]).toEqual([
    turnId,
    turnId,
  ]);
  world.write('go', '');
  await server.turnEnd(turnId);
  const { input } = model.requests.at(-1).body;
  expectWellFormed(input);
  expect(texts(input).slice(1)).toEqual(['First', 'Second', 'Third']);
});

test('input during the last answer gets an answer of its own', async () => {
  const { server, model, threadId } = await setUp();
  const gate = Promise.withResolvers();
  model.reply([say('One'), wait(gate.promise)], say('Two'));
  const turnId = await server.startTurn(threadId, 'First');
  await server.until(({ method }) => method === 'item/agentMessage/delta');
  await server.startTurn(threadId, 'Second');
  gate.resolve(undefined);
  await server.turnEnd(turnId);
  expect(texts(model.requests[1].body.input).slice(1)).toEqual(['First', 'One', 'Second']);
});

test.each([
  ['mid-stream', [begin('Half an ans'), wait()], 'item/agentMessage/delta', { text: 'Half an ans' }],
  [
    'mid-command',
    [exec('echo started; sleep 100 & sleep 100'), exec('touch second')],
    'item/commandExecution/outputDelta',
    { status: 'failed', aggregatedOutput: 'started\n', exitCode: null },
  ],
  [
    'with an approval waiting',
    escalate('touch second'),
    'item/commandExecution/requestApproval',
    { status: 'declined' },
  ],
])('an interrupt %s closes everything, and the thread goes on', async (_, reply, moment, lastItem) => {
  const { server, model, threadId, world, play } = await setUp();
  model.reply(reply);
  const turnId = await server.startTurn(threadId);
  await server.until(({ method }) => method === moment);
  await server.request('turn/interrupt', { threadId, turnId });
  expect(await server.turnEnd(turnId)).toMatchObject({ status: 'interrupted', error: null });
  expect((await server.turns(threadId))[0].items.at(-1)).toMatchObject(lastItem);
  expect(server.all('serverRequest/resolved').map(({ requestId }) => requestId)).toEqual(
    server.approvals().map(({ id }) => id),
  );
  await expect.poll(world.processes).toEqual([]);

  expect((await play()).status).toBe('completed');
  expectWellFormed(model.requests.at(-1).body.input);
  expect(world.exists('second')).toBe(false);
});

test('a message sent straight after an interrupt starts a new turn', async () => {
  const { server, model, threadId } = await setUp();
  model.reply(exec('echo started; sleep 100'), say('Done'));
  const turnId = await server.startTurn(threadId);
  await server.until(({ method }) => method === 'item/commandExecution/outputDelta');
  const [, turn] = await Promise.all([
    server.request('turn/interrupt', { threadId, turnId }),
    server.turn(threadId, 'Instead'),
  ]);
  expect(turn.id).not.toBe(turnId);
  expect(turn.status).toBe('completed');
});

test('a bad tool call goes back to the model as data', async () => {
  const { model, play } = await setUp();
  const calls = [
    call('teleport', {}),
    call('exec_command', '{"cmd":'),
    call('exec_command', { command: 'ls' }),
    exec('ls', { workdir: 'nowhere' }),
    exec('echo \0'),
    exec('echo ok', { workdir: null }),
  ];
  expect((await play(calls)).status).toBe('completed');
  expect(model.outputs()).toEqual([
    expect.stringContaining('There is no tool named teleport'),
    expect.stringContaining('not a JSON object'),
    'Invalid arguments for exec_command: cmd: expected string',
    expect.stringContaining('There is no directory'),
    expect.stringContaining('null bytes'),
    'Process exited with code 0\nOutput:\nok\n',
  ]);
});

test('outputs with fields missing do not cost the thread', async () => {
  const { model, play } = await setUp();
  const outputs = [
    { type: 'message', content: 'Bare text' },
    { type: 'message', role: 'assistant' },
    { type: 'function_call', call_id: 'nameless' },
    { type: 'function_call', name: 'exec_command', arguments: { cmd: 'echo ok' } },
  ];
  expect((await play(outputs.map((output) => async () => output))).status).toBe('completed');
  expect(model.outputs()).toEqual([expect.stringContaining('There is no tool'), expect.stringContaining('ok')]);
  expect((await play()).status).toBe('completed');
  expect(JSON.stringify(model.requests.at(-1).body.input)).toContain('Bare text');
});

test('threads run side by side', async () => {
  const { server, model, threadId } = await setUp();
  model.reply(wait(), say('Quick'));
  await server.startTurn(threadId);
  await expect.poll(() => model.requests.length).toBe(1);
  expect((await server.turn(await server.startThread())).status).toBe('completed');
  expect((await server.request('thread/list')).data.map(({ status }) => status.type).sort()).toEqual([
    'active',
    'idle',
  ]);
});

test('interrupts at seeded random moments of a busy turn leave nothing open, and the next request well formed', async () => {
  const { server, world, model, threadId } = await setUp({ mode: 'ask', files: { a: 'text' } });
  server.decision = 'accept';
  let seed = Number(process.env.SEED ?? 1);
  const rounds = Number(process.env.RUNS ?? 40);
  const words = say('Some words', { pieces: ['Some', ' words'], gapMs: 2 });
  const busy = [think('Hm'), words, exec('touch b; sleep 0.01'), exec('cat a'), call('search', { pattern: 'text' })];
  model.reply(...Array.from({ length: 20 * rounds }, (_, index) => [...busy, patch(`*** Add File: ${index}`, '+x')]));
  for (let round = 0; round < rounds; round++) {
    seed = (seed * 48271) % 2147483647;
    const turnId = await server.startTurn(threadId);
    await sleep(seed % 120);
    await server.request('turn/interrupt', { threadId, turnId });
    expect((await server.turnEnd(turnId)).status).toBe('interrupted');
  }
  for (const { body } of model.requests) expectWellFormed(body.input);
  await expect.poll(world.processes).toEqual([]);
  expect(server.stderr).toBe('');
});
