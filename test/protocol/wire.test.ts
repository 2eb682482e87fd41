import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { limits } from '../../server/protocol/limits';
import { reins, Server, setUp } from '../support/server';
import { makeWorld, say } from '../support/world';

const clientInfo = { name: 'editor', version: '1' };

test('the handshake comes first, once, and names the protocol level', async () => {
  const world = await makeWorld();
  const server = new Server(world);
  await expect(server.request('thread/list')).rejects.toMatchObject({ code: -32600, message: 'Not initialized' });
  const result = await server.request('initialize', { clientInfo, capabilities: null, unknownField: 1 });
  expect(result.userAgent).toMatch(/^editor\/0\.177\.4 \(reins \d+\.\d+\.\d+; linux\)$/);
  expect(result.codexHome).toBe(world.home);
  await expect(server.request('initialize', { clientInfo })).rejects.toMatchObject({
    code: -32600,
    message: 'Already initialized',
  });
});

test('errors name their cause', async () => {
  const { server, threadId } = await setUp();
  const failure = (method: string, params: object) =>
    server.request(method, params).catch(({ code, message }) => `${code} ${message}`);
  expect(await failure('thread/dance', {})).toBe('-32601 Method not found: thread/dance');
  expect(await failure('constructor', {})).toMatch(/^-32601/);
  expect(await failure('thread/read', {})).toBe('-32600 Invalid params for thread/read: threadId: expected string');
  expect(await failure('thread/resume', { threadId: 'nope' })).toBe('-32600 Thread not found: nope');
  expect(await failure('thread/start', { sandbox: 'loose' })).toMatch(/^-32600 .*sandbox: expected "read-only" or/);
  expect(await failure('thread/start', { cwd: 'missing' })).toMatch(/^-32600 cwd: there is no directory/);
  expect(await failure('thread/start', { modelProvider: 'acme' })).toMatch(/^-32600 .*\[model_providers\.acme\]/);
  expect(await failure('thread/list', { cursor: 'x' })).toBe('-32600 Invalid cursor: x');
  expect(await failure('turn/start', { threadId, input: [] })).toMatch(/input: must not be empty/);
  expect(await failure('turn/interrupt', { threadId, turnId: 'x' })).toMatch(/^-32600 No active turn/);
  await expect(server.startTurn(threadId, 'x'.repeat(limits.inputChars + 1))).rejects.toMatchObject({
    code: -32602,
    data: { input_error_code: 'input_too_large' },
  });
  expect(await server.turns(threadId)).toEqual([]);
});

test('bad input gets an error reply, and the server lives', async () => {
  const { server } = await setUp();
  const lines = [
    '{"id":',
    Buffer.from('{"id":1,"method":"\xff"}', 'latin1'),
    '[]',
    'null',
    '7',
    '{"id":null,"method":"x"}',
  ];
  for (const line of [
    ...lines,
    '',
    '{"method":"$/cancelRequest"}',
    '{"id":99,"result":{}}',
    'x'.repeat(limits.messageBytes + 1),
  ]) {
    server.child.stdin.write(line);
    server.child.stdin.write('\n');
  }
  expect((await server.request('thread/list')).data).toHaveLength(1);
  const codes = server.seen.filter(({ id }) => id === null).map(({ error }) => error.code);
  expect(codes).toEqual([-32700, -32700, -32600, -32600, -32600, -32600, -32600]);
});

test('it takes what real clients send', async () => {
  const world = await makeWorld();
  const server = await Server.start(world, { args: ['--listen', 'stdio://', '-c', 'model=from-flag'] });
  server.child.stdin.write('{"jsonrpc":"2.0","id":7,"method":"thread/list"}\r\n');
  expect((await server.until(({ id }) => id === 7)).result.data).toEqual([]);

  const started = await server.request('thread/start', {
    cwd: 'my project',
    model: null,
    approvalsReviewer: 'auto_review',
    approvalPolicy: 'on-failure',
  });
  expect(started).toMatchObject({
    cwd: world.cwd,
    model: 'from-flag',
    approvalPolicy: 'on-request',
    sandbox: { type: 'workspaceWrite' },
  });
  world.model.reply(say('Hi'));
  expect(
    (await server.turn(started.thread.id, 'Hi', { sandboxPolicy: { type: 'workspaceWrite' }, effort: null })).status,
  ).toBe('completed');
});

test('U+2028 is escaped on output, and arrives whole', async () => {
  const { server, model, threadId } = await setUp();
  model.reply(say('a\u2029b'));
  await server.turn(threadId, 'x\u2028y');
  expect(server.stdout).not.toMatch(/[\u2028\u2029]/);
  expect(server.items('userMessage')[0].content[0].text).toBe('x\u2028y');
  expect(server.items('agentMessage')[0].text).toBe('a\u2029b');
});

test('a client can opt out of notifications', async () => {
  const world = await makeWorld();
  const server = new Server(world);
  await server.request('initialize', {
    clientInfo,
    capabilities: { optOutNotificationMethods: ['item/agentMessage/delta'] },
  });
  world.model.reply(say('Hi'));
  await server.turn(await server.startThread());
  expect(server.all('item/agentMessage/delta')).toEqual([]);
  expect(server.items('agentMessage')).toMatchObject([{ text: 'Hi' }]);
});

test('the executable answers all that was piped to it, and prints nothing else', async () => {
  const { env } = await makeWorld();
  const requests = [
    { id: 1, method: 'initialize', params: { clientInfo } },
    { id: 2, method: 'thread/list' },
  ];
  const run = (...args: string[]) =>
    spawnSync(reins, args, {
      env,
      encoding: 'utf8',
      input: requests.map((request) => JSON.stringify(request)).join('\n'),
    });
  const { stdout, stderr, status } = run('app-server');
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).id),
  ).toEqual([1, 2]);
  expect([stderr, status]).toEqual(['', 0]);
  expect(run('dance')).toMatchObject({ status: 2, stderr: expect.stringContaining('Unknown command "dance"') });
});
