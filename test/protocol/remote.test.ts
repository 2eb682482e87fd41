import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { Connection } from '../../server/client/connection';
import { despiteCuts } from '../../server/client/despite-cuts';
import { FollowedThread } from '../../server/client/followed-thread';
import { modes } from '../../server/client/modes';
import { reduceTimeline } from '../../server/client/timeline';
import { parseAddress } from '../../server/transport/address';
import { dial } from '../../server/transport/dial';
import { startListener, startRelay } from '../support/remote';
import { call, exec, makeWorld, patch, say, think, type World, wait } from '../support/world';

async function connectTo({ url, token }: { url: string; token?: string }, reconnectMs = 0) {
  const connection = await Connection.open({
    dial: () => dial(parseAddress(url, ''), token),
    clientInfo: { name: 'tests', version: '1' },
    reconnectMs,
  });
  onTestFinished(() => connection.close());
  return connection;
}

const { approvalPolicy, sandbox } = modes.ask;
const asking = ({ cwd }: World) => ({ cwd, approvalPolicy, sandbox });
const input = (text: string) => ({ input: [{ type: 'text' as const, text }] });
const start = async (connection: Connection, params: object, responder?: object) =>
  new FollowedThread(connection, await connection.request('thread/start', params), responder);
const follow = async (connection: Connection, threadId: string, responder?: object) =>
  new FollowedThread(connection, await connection.requestSurely('thread/resume', { threadId }), responder);

/** The status with which a listener answers the opening of a websocket. */
function statusOf(url: string, headers: Record<string, string>) {
  const socket = new WebSocket(url, { headers }).on('error', () => {});
  return new Promise((resolve) =>
    socket.on('open', () => resolve(101)).on('unexpected-response', (_, { statusCode }) => resolve(statusCode)),
  ).finally(() => socket.terminate());
}

test('a port always needs a token, which is made and kept if none is given, and no web page gets in', async () => {
  const world = await makeWorld();
  const first = await startListener(world);
  const { url, token } = first;
  const authorization = `Bearer ${token}`;
  expect(statSync(join(world.home, 'server-token')).mode & 0o777).toBe(0o600);
  expect(first.said()).not.toContain(token);
  expect(await statusOf(url, {})).toBe(401);
  expect(await statusOf(url, { authorization: `${authorization}x` })).toBe(401);
  expect(await statusOf(`${url}/?token=${token}`, {})).toBe(401);
  expect(await statusOf(url, { authorization, origin: 'http://127.0.0.1' })).toBe(403);
  expect(await statusOf(url, { authorization })).toBe(101);
  const probe = async (path: string, headers = {}) =>
    (await fetch(url.replace('ws', 'http') + path, { headers })).status;
  expect([await probe('/readyz'), await probe('/healthz'), await probe('/healthz', { origin: 'null' })]).toEqual([
    200, 200, 403,
  ]);
  await expect(connectTo({ url })).rejects.toThrow('needs a token');
  await expect(connectTo({ url, token: 'wrong' })).rejects.toThrow('does not accept the token');
  await expect(startListener(world, url)).rejects.toThrow(/Cannot listen on ws:.*EADDRINUSE/);
  await first.stop();
  expect((await startListener(world)).token).toBe(token);
});

test("a token of the user's own is taken as people save it, and the agent cannot read it", async () => {
  const world = await makeWorld({ files: { 'my token.txt': '\ufeffopen-sesame\r\n', empty: '\n' } });
  const withFile = (name: string) =>
    startListener(world, undefined, '--ws-auth', 'capability-token', '--ws-token-file', world.path(name));
  await expect(withFile('empty')).rejects.toThrow('must hold a token');
  await expect(withFile('missing')).rejects.toThrow('Cannot read the token');
  const { url } = await withFile('my token.txt');
  const thread = await start(await connectTo({ url, token: 'open-sesame' }), { cwd: world.cwd });
  world.model.reply(
    exec('cat "my token.txt"; grep -r sesame .'),
    call('read_file', { path: 'my token.txt' }),
    say('No'),
  );
  await thread.run(input('Read it'));
  expect(world.model.outputs().join()).not.toContain('open-sesame');

  const digest = createHash('sha256').update('other').digest('hex');
  const hashed = await startListener(world, undefined, '--ws-token-sha256', digest);
  expect(await statusOf(hashed.url, { authorization: 'Bearer other' })).toBe(101);
  expect(await statusOf(hashed.url, { authorization: `Bearer ${digest}` })).toBe(401);
});

test('a unix socket is private, is taken over only from a dead server, and replaces no file', async () => {
  const world = await makeWorld({ files: { 'notes.txt': 'mine' } });
  const first = await startListener(world, 'unix://');
  const path = join(world.home, 'server.sock');
  expect([first.url, statSync(path).mode & 0o777]).toEqual([`unix://${path}`, 0o600]);
  await expect(startListener(world, 'unix://')).rejects.toThrow('EADDRINUSE');
  await expect(startListener(world, `unix://${world.path('notes.txt')}`)).rejects.toThrow('Cannot listen');
  await expect(startListener(world, `unix://${world.path('x'.repeat(120))}`)).rejects.toThrow('at most 107 bytes');
  await expect(startListener(world, 'http://127.0.0.1:0')).rejects.toThrow('is not an address');
  expect(world.read('notes.txt')).toBe('mine');
  await first.stop('SIGKILL');

  const second = await startListener(world, 'unix://');
  const thread = await start(await connectTo(second), { cwd: world.cwd });
  world.model.reply(exec('echo ran > ran.txt'), patch('*** Add File: new.txt', '+patched'), say('Done'));
  expect((await thread.run(input('Go'))).status).toBe('completed');
  expect([world.read('ran.txt'), world.read('new.txt')]).toEqual(['ran\n', 'patched\n']);
  await second.stop();
  expect(statSync(path, { throwIfNoEntry: false })).toBeUndefined();
});

test('a turn goes on with no client, its approval waits for the next ones, and the first answer wins', async () => {
  const world = await makeWorld();
  const listener = await startListener(world);
  const gone = Promise.withResolvers<void>();
  world.model.reply([wait(gone.promise), say('Alone'), exec('echo once >> log.txt')], say('Done'));
  const starter = await connectTo(listener);
  const begun = await start(starter, asking(world));
  const turnId = await begun.send(input('Go'));
  await starter.close();
  gone.resolve();

  const asked = [];
  const hesitant = { approve: (_, signal) => new Promise((decide) => asked.push({ decide, signal })) };
  const [a, b] = [
    await follow(await connectTo(listener), begun.id, hesitant),
    await follow(await connectTo(listener), begun.id, hesitant),
  ];
  await expect.poll(() => asked.length).toBe(2);
  // It refuses with an error, which must not answer for the others.
  const watcher = await follow(await connectTo(listener), begun.id);
  await watcher.connection.request('thread/loaded/list', {});
  asked[1].decide('accept');
  await expect.poll(() => asked[0].signal.aborted).toBe(true);
  asked[0].decide('decline');
  const turn = await a.outcome(turnId);
  expect(turn.items.map((item) => item.text ?? item.status)).toEqual([undefined, 'Alone', 'completed', 'Done']);
  expect([await b.outcome(turnId), await watcher.outcome(turnId)]).toEqual([turn, turn]);
  expect(world.read('log.txt')).toBe('once\n');
});

test('a connection that is cut at random points gives the same timeline as one that is never cut', async () => {
  const world = await makeWorld();
  const listener = await startListener(world);
  const relay = await startRelay(listener.url);
  const [steady, shaky] = [await connectTo(listener), await connectTo({ ...listener, url: relay.url }, 60_000)];
  const rounds = Number(process.env.RUNS ?? 8);
  const budgets = await fc.sample(fc.noBias(fc.integer({ min: 0, max: 9000 })), {
    seed: Number(process.env.SEED ?? 1),
    numRuns: 1000,
  });
  const pieces = Array.from({ length: 30 }, (_, index) => `wörd ${index} `);
  const dynamicTools = [{ name: 'count', description: 'Counts', inputSchema: { type: 'object' } }];

  for (let round = 0; round < rounds; round++) {
    const whole = await start(steady, { ...asking(world), dynamicTools }, { approve: never, callTool: never });
    const asked = [];
    const cut = await follow(shaky, whole.id, {
      approve: ({ params }) => asked.push(params.itemId) && 'accept',
      callTool: ({ callId }) => asked.push(callId) && { success: true, contentItems: [] },
    });
    const heard = [];
    cut.listen({ notification: (event) => heard.push(event), replaced: () => heard.push({ method: 'replaced' }) });
    // One in three is long enough for a snapshot, so that there is progress.
    relay.budget = () => budgets[relay.connections % budgets.length] + (relay.connections % 3 === 0 ? 8000 : 0);
    relay.cut();

    for (const name of [`${round}a`, `${round}b`]) {
      world.model.reply(
        [think('First', 'Second'), say(pieces.join(''), { pieces, gapMs: 2 }), call('count', {})],
        exec(`echo ${name} >> log.txt; for n in 1 2 3; do echo $n; sleep 0.02; done`),
        patch(`*** Add File: ${name}.txt`, '+patched'),
        say('Done'),
      );
      await whole.outcome((await cut.run(input(name))).id);
    }
    expect(cut.turns).toEqual(whole.turns);
    expect(heard.reduce(reduceTimeline, [])).toEqual(whole.turns);
    expect(cut.usage).toEqual(whole.usage);
    const lifecycle = heard.flatMap(({ method, params }) =>
      /^(?:item|turn)\/(?:started|completed)|replaced/.test(method)
        ? `${method} ${(params.item ?? params.turn).id}`
        : [],
    );
    expect([lifecycle.length, new Set(lifecycle).size, asked.length]).toEqual([32, 32, 6]);
    await cut.leave();
  }
  expect(world.read('log.txt').trim().split('\n')).toHaveLength(2 * rounds);
  expect(relay.connections).toBeGreaterThan(4 * rounds);
}, 600_000);

const never = () => new Promise(() => {});

test('a message that arrives by two connections is taken once', async () => {
  const world = await makeWorld();
  const listener = await startListener(world);
  const [one, other] = [await connectTo(listener), await connectTo(listener)];
  const thread = await start(one, { cwd: world.cwd });
  world.model.reply(say('Once'), say('Again'));
  const message = { threadId: thread.id, ...input('Go'), clientUserMessageId: 'm1' };
  const { id } = await thread.outcome((await one.request('turn/start', message)).turn.id);
  expect((await other.request('turn/start', message)).turn.id).toBe(id);
  const { turn } = await other.request('turn/start', { ...message, ...input('Other words') });
  await thread.outcome(turn.id);
  expect(thread.turns.map(({ items }) => items.at(-1).text)).toEqual(['Once', 'Again']);
});

test('a start or a fork whose answer is lost makes one thread', async () => {
  const world = await makeWorld();
  const listener = await startListener(world);
  const relay = await startRelay(listener.url);
  const request = despiteCuts(await connectTo({ ...listener, url: relay.url }, 15_000));
  async function withLostAnswer(method, params) {
    Object.assign(relay, { drops: 'toClient', dropped: 0 });
    const opened = request(method, params);
    await expect.poll(() => relay.dropped).toBeGreaterThan(0);
    relay.cut();
    relay.drops = undefined;
    return (await opened).thread.id;
  }
  const threadId = await withLostAnswer('thread/start', { cwd: world.cwd });
  const forkId = await withLostAnswer('thread/fork', { threadId });
  expect((await request('thread/loaded/list', {})).data.sort()).toEqual([threadId, forkId].sort());
});

test('a client that stops reading is dropped, holds up no one, and catches up afterwards', async () => {
  const world = await makeWorld();
  const listener = await startListener(world);
  const quick = await start(await connectTo(listener), { cwd: world.cwd });
  const stuck = new WebSocket(listener.url, { headers: { authorization: `Bearer ${listener.token}` } });
  await once(stuck, 'open');
  for (const [method, params] of [
    ['initialize', { clientInfo: { name: 'stuck', version: '1' } }],
    ['thread/resume', { threadId: quick.id }],
  ]) {
    stuck.send(JSON.stringify({ id: method, method, params }));
    await once(stuck, 'message');
  }
  stuck.pause();

  const megabyte = 'x'.repeat(2 ** 20);
  const peakMb = () =>
    Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${listener.child.pid}/status`, 'utf8'))[1]) / 1024;
  world.model.reply(Array.from({ length: 20 }, () => say(megabyte)));
  expect((await quick.run(input('Talk'))).items).toHaveLength(21);
  // Unread, these answers would take 2 GB.
  for (let id = 0; id < 100; id++)
    stuck.send(JSON.stringify({ id, method: 'thread/read', params: { threadId: quick.id, includeTurns: true } }));
  stuck.on('error', () => {}).resume();
  expect((await once(stuck, 'close'))[0]).toBe(1006);
  expect(peakMb()).toBeLessThan(700);
  // The snapshot alone is over the limit of what may be left unread.
  expect((await follow(await connectTo(listener), quick.id)).turns).toEqual(quick.turns);
});

test('a client outlasts the death of the server, and one that is told to stop saves its turn first', async () => {
  const world = await makeWorld();
  let listener = await startListener(world, 'unix://');
  const thread = await start(await connectTo(listener, 60_000), { cwd: world.cwd });
  for (const signal of ['SIGKILL', 'SIGTERM'] as const) {
    world.model.reply([say('So far'), exec('sleep 30')]);
    const outcome = thread.run(input(signal));
    await expect.poll(() => world.processes()).toContain('sleep 30');
    await listener.stop(signal);
    listener = await startListener(world, 'unix://');
    expect(await outcome).toMatchObject({
      status: 'interrupted',
      items: [{}, { text: 'So far' }, { status: 'failed' }],
    });
  }
});

test('a listener that is told to stops when it is left alone: with its last turn, or in the middle of it', async () => {
  const world = await makeWorld();
  async function leaveDuring(seconds: string, ...replies) {
    const listener = await startListener(world, 'unix://', '--exit-when-alone', seconds);
    const connection = await connectTo(listener);
    world.model.reply(...replies);
    const thread = await start(connection, { cwd: world.cwd });
    await thread.send(input('Go'));
    await expect.poll(() => world.processes().join()).toContain('sleep');
    await connection.close();
    expect(await listener.exited).toEqual([0, null]);
    return thread.id;
  }
  await leaveDuring('3600', exec('sleep 3; echo late > late.txt'), say('Done'));
  expect(world.read('late.txt')).toBe('late\n');

  const threadId = await leaveDuring('3', exec('sleep 600', { yield_time_ms: 30_000 }));
  expect(world.processes()).toEqual([]);
  const { turns } = await follow(await connectTo(await startListener(world, 'unix://')), threadId);
  expect(turns).toMatchObject([{ status: 'interrupted' }]);
});

test("each client hears of another's change of mode, and a list heeds the filters of Codex's clients", async () => {
  const world = await makeWorld();
  const listener = await startListener(world);
  const [one, other] = [await connectTo(listener), await connectTo(listener)];
  const [thread, second] = [await start(one, asking(world)), await start(one, asking(world))];
  await other.request('thread/settings/update', { threadId: thread.id, permissions: ':read-only', model: 'next' });
  await expect.poll(() => thread.opened).toMatchObject({ model: 'next', sandbox: { type: 'readOnly' } });

  const listed = async (filter: object) => (await other.request('thread/list', filter)).data.map(({ id }) => id);
  expect(await listed({ includedThreadIds: [thread.id] })).toEqual([thread.id]);
  expect(await listed({ excludedThreadIds: [thread.id], sourceKinds: ['cli', 'vscode'] })).toEqual([second.id]);
  for (const filter of [{ ancestorThreadId: thread.id }, { sourceKinds: ['subAgent'] }, { includedThreadIds: [] }])
    expect(await listed(filter)).toEqual([]);
});
