import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { expectWellFormed, Server, setUp } from '../support/server';
import { begin, escalate, exec, makeWorld, patch, say, think, wait } from '../support/world';

test('a new process has the same timeline, settings and model history', async () => {
  const { server, world, model, threadId, play } = await setUp({ mode: 'ask' });
  server.decision = 'accept';
  await play([think('Hm'), exec('echo hi')], patch('*** Add File: a', '+a'));
  const before = await server.request('thread/resume', { threadId });
  await server.stop();
  expect(statSync(join(world.home, 'threads.sqlite')).mode & 0o777).toBe(0o600);

  const next = await Server.start(world);
  expect((await next.request('thread/read', { threadId })).thread).toMatchObject({
    status: { type: 'notLoaded' },
    preview: 'Go',
    turns: [],
  });
  expect(await next.request('thread/resume', { threadId })).toEqual(before);
  model.reply(say('Again'));
  await next.turn(threadId);
  const [earlier, later] = model.requests.slice(-2).map(({ body }) => body.input);
  expect(later.slice(0, -2)).toEqual(earlier);
});

test('threads are listed in pages, by time and by directory', async () => {
  const world = await makeWorld();
  const server = await Server.start(world);
  const ids = [];
  for (let count = 0; count < 5; count++) ids.push((await Promise.all([server.startThread(), sleep(3)]))[0]);
  const elsewhere = await server.startThread('auto', { cwd: world.user });
  const ephemeral = await server.startThread('auto', { ephemeral: true });
  world.model.reply(say('Done'), say('Done'));
  await server.turn(ephemeral);
  await server.turn(ids[0], 'Find 100% of it');

  const list = async (params: object) => {
    const { data, nextCursor } = await server.request('thread/list', { limit: 2, ...params });
    return [...data.map(({ id }) => id), ...(nextCursor ? await list({ ...params, cursor: nextCursor }) : [])];
  };
  expect(await list({ cwd: world.cwd, sortDirection: 'asc' })).toEqual(ids);
  expect(await list({ sortKey: 'updated_at' })).toEqual([ids[0], elsewhere, ...ids.slice(1).reverse()]);
  expect(await list({ searchTerm: 'FIND 100%' })).toEqual([ids[0]]);
  expect(await list({ modelProviders: ['openai'] })).toEqual([]);
});

test.each([
  ['mid-stream', 'auto', [begin('Half an ans'), wait()], 'item/agentMessage/delta', { text: 'Half an ans' }],
  [
    'mid-command',
    'auto',
    exec('echo x >> log; echo going; sleep 100'),
    'item/commandExecution/outputDelta',
    { status: 'failed', aggregatedOutput: 'going\n' },
  ],
  [
    'mid-command with no sandbox',
    'fullAccess',
    exec('echo x >> log; echo going; sleep 100 & sleep 100'),
    'item/commandExecution/outputDelta',
    { status: 'failed' },
  ],
  [
    'with an approval waiting',
    'auto',
    escalate('echo x >> log; echo x >> log'),
    'item/commandExecution/requestApproval',
    { status: 'failed' },
  ],
] as const)('after kill -9 %s, the thread resumes with all on record', async (_, mode, reply, moment, item) => {
  const { server, world, model, threadId } = await setUp({ mode, files: { log: '' } });
  model.reply(reply);
  await server.startTurn(threadId, 'First');
  await server.until(({ method }) => method === moment);
  await server.startTurn(threadId, 'Steered');
  await sleep(1000);
  const log = world.read('log');
  await server.kill();
  await expect.poll(world.processes).toEqual([]);

  const next = await Server.start(world);
  const { thread } = await next.request('thread/resume', { threadId });
  expect(thread.turns).toMatchObject([
    { status: 'interrupted', items: [{ content: [{ text: 'First' }] }, item, { content: [{ text: 'Steered' }] }] },
  ]);
  model.reply(say('Done'));
  expect((await next.turn(threadId)).status).toBe('completed');
  const { input } = model.requests.at(-1).body;
  expectWellFormed(input);
  expect(JSON.stringify(input)).toMatch(/First.*(Half an ans|may not have run).*Steered/);
  expect(world.read('log')).toBe(log);
});

test('a message is saved by the time it is acknowledged', async () => {
  const { server, world, model, threadId } = await setUp();
  model.reply(wait());
  await server.startTurn(threadId, 'Precious');
  await server.kill();
  expect(await (await Server.start(world)).turns(threadId)).toMatchObject([
    { status: 'interrupted', items: [{ content: [{ text: 'Precious' }] }] },
  ]);
});

test('when the client leaves, its turn is saved as interrupted and nothing is left behind', async () => {
  const { server, world, model, threadId } = await setUp();
  model.reply(exec('echo going; sleep 100'));
  await server.startTurn(threadId);
  await server.until(({ method }) => method === 'item/commandExecution/outputDelta');
  await server.stop();
  await expect.poll(world.processes).toEqual([]);
  expect(readdirSync(join(world.home, 'locks'))).toEqual([]);
  expect(await (await Server.start(world)).turns(threadId)).toMatchObject([{ status: 'interrupted', error: null }]);
});

test("a second process can read a running thread and is told who holds it, until the holder's claim lapses", async () => {
  const { server, world, model, threadId } = await setUp();
  model.reply(wait());
  await server.startTurn(threadId);
  await expect.poll(() => model.requests.length).toBe(1);

  const second = await Server.start(world);
  expect((await second.request('thread/resume', { threadId })).thread.turns).toMatchObject([{ status: 'inProgress' }]);
  await expect(second.startTurn(threadId)).rejects.toThrow(`another window (tests, process ${server.child.pid})`);
  expect(second.all('warning')).toHaveLength(1);

  await server.kill();
  await second.until(({ method }) => method === 'reins/thread/outdated');
  model.reply(say('Mine now'));
  await second.turn(threadId);
  expect((await second.turns(threadId)).map(({ status }) => status)).toEqual(['interrupted', 'completed']);
});

test('a process that gets a thread just as its holder dies keeps it', async () => {
  const { server, world, model, threadId } = await setUp();
  model.reply(wait());
  await server.startTurn(threadId);
  await expect.poll(() => model.requests.length).toBe(1);
  const second = await Server.start(world);
  await second.request('thread/list');
  // While the store is locked, the second has seen the holder alive and waits to write.
  const db = new DatabaseSync(join(world.home, 'threads.sqlite'));
  db.exec('BEGIN IMMEDIATE');
  const goOn = Promise.withResolvers<void>();
  model.reply([wait(goOn.promise), say('Mine')]);
  const started = second.startTurn(threadId);
  await sleep(300);
  await server.kill();
  db.close();
  const turnId = await started;
  await sleep(800);
  expect((await second.turns(threadId)).map(({ status }) => status)).toEqual(['interrupted', 'inProgress']);
  goOn.resolve();
  await second.turnEnd(turnId);
});

test('two processes take turns on a thread, and each sends the model what the other added', async () => {
  const { server, world, model, threadId } = await setUp();
  const second = await Server.start(world);
  model.reply(say('A'), say('B'), say('C'));
  for (const [index, each] of [server, second, server].entries()) await each.turn(threadId, `${index}`);
  expect(model.requests[2].body.input.slice(1).map(({ content }) => content[0].text)).toEqual([
    '0',
    'A',
    '1',
    'B',
    '2',
  ]);
  expect(server.all('reins/thread/outdated')).toHaveLength(1);
});

test('processes that start together share one new store', async () => {
  const world = await makeWorld();
  const servers = await Promise.all(Array.from({ length: 4 }, () => Server.start(world)));
  await Promise.all(servers.map((server) => server.startThread()));
  expect((await servers[0].request('thread/list')).data).toHaveLength(4);
});

test('on a full disk nothing is reported as saved that is not, and the thread goes on once there is room', async () => {
  const world = await makeWorld();
  const disk = join(world.root, 'small');
  world.write(join(disk, 'mount point'), '');
  const through = ['bwrap', '--dev-bind', '/', '/', '--size', '1000000', '--tmpfs', disk, '--'];
  const server = await Server.start(world, {
    through,
    env: { REINS_HOME: disk, OPENAI_API_KEY: 'dummy' },
    args: ['-c', `openai_base_url=${world.model.url}`],
  });
  const threadId = await server.startThread('fullAccess');
  // The small disk exists only for the server, so its own command must fill it, and free it later.
  const freeLater = `setsid sh -c 'timeout 30 sh -c "until [ -e free ]; do sleep 0.05; done"; rm "$REINS_HOME/filler"; touch freed'`;
  world.model.reply(exec(`${freeLater} >/dev/null 2>&1 & sleep 0.2; cat /dev/zero > "$REINS_HOME/filler"`));
  expect(await server.turn(threadId, 'First')).toMatchObject({
    status: 'failed',
    error: { message: expect.stringContaining('disk is full') },
  });
  await expect(server.startTurn(threadId, 'Refused')).rejects.toThrow('disk is full');

  world.write('free', '');
  await expect.poll(() => world.exists('freed')).toBe(true);
  world.model.reply(say('Done'));
  await server.turn(threadId, 'Second');
  expect((await server.turns(threadId)).map(({ items }) => items[0].content[0].text)).toEqual(['First', 'Second']);
  expectWellFormed(world.model.requests.at(-1).body.input);
});
