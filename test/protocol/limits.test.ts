import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { Connection } from '../../server/client/connection';
import { limits } from '../../server/protocol/limits';
import { dial } from '../../server/transport/dial';
import { startListener } from '../support/remote';
import { Server, setUp } from '../support/server';
import { call, chatStream, exec, makeWorld, patch, png, say, type World, wait } from '../support/world';

const clientInfo = { name: 'tests', version: '1' };
const nested = (depth: number) => `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`;
const many = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));

/** Each gives the means to send raw text, and calls `receive` with each message. */
const carriers = {
  async stdio(world: World, receive: (json: string) => void) {
    const { child } = new Server(world);
    child.stdout.removeAllListeners('data');
    createInterface(child.stdout).on('line', receive);
    return (text: string) => child.stdin.write(`${text}\n`);
  },
  async websocket(world: World, receive: (json: string) => void) {
    const { url, token } = await startListener(world);
    const websocket = new WebSocket(url, { headers: { authorization: `Bearer ${token}` } });
    onTestFinished(() => websocket.terminate());
    await once(
      websocket.on('message', (data) => receive(String(data))),
      'open',
    );
    return (text: string) => websocket.send(text);
  },
};

test.each(Object.keys(carriers))(
  'over %s, a request past a limit gets its own error, and the rest go on',
  async (name) => {
    const world = await makeWorld();
    const seen = [];
    const send = await carriers[name](world, (json) => seen.push(JSON.parse(json)));
    const first = (fits) =>
      expect
        .poll(() => seen.some(fits), { timeout: 40_000 })
        .toBe(true)
        .then(() => seen.find(fits));
    let last = 0;
    const post = (method: string, params: string | object) => {
      send(
        `{"method":"${method}","params":${typeof params === 'string' ? params : JSON.stringify(params)},"id":${++last}}`,
      );
      return last;
    };
    const ask = async (method: string, params: string | object) => {
      const id = post(method, params);
      const { result, error } = await first((message) => message.id === id && !message.method);
      return result ?? error.message;
    };

    await ask('initialize', { clientInfo });
    expect(await ask('thread/start', `{"config":${nested(200_000)}}`)).toContain('nested more than 128');
    expect(await ask('thread/list', `{"a":[${'0,'.repeat(limits.jsonValues)}0]}`)).toContain('1000000 values');
    expect(await ask('thread/list', { a: 'x'.repeat(limits.messageBytes) })).toContain('67108864 bytes');
    expect(await ask('thread/start', { config: { ['a.'.repeat(50_000)]: 1 } })).toContain('nested more than 128');

    // An answer that is refused must not leave the turn waiting.
    const dynamicTools = [{ name: 'look', description: '', inputSchema: {} }];
    const threadId = (await ask('thread/start', { cwd: world.cwd, dynamicTools })).thread.id;
    expect(await ask('thread/name/set', { threadId, name: 'x'.repeat(1001) })).toContain('limit of 1000 characters');
    world.model.reply(call('look', {}), wait());
    const { turn } = await ask('turn/start', { threadId, input: [{ type: 'text', text: 'Go' }] });
    const request = await first(({ method }) => method === 'item/tool/call');
    send(`{"id":${request.id},"result":${nested(200)}}`);
    await expect.poll(() => world.model.requests.length).toBe(2);

    const steer = () => ({ threadId, expectedTurnId: turn.id, input: [{ type: 'text', text: 'More' }] });
    for (let count = 0; count < limits.waitingInputs; count++) post('turn/steer', steer());
    expect(await ask('turn/steer', steer())).toContain('100 messages wait');
    await ask('turn/interrupt', { threadId, turnId: turn.id });
    await first(({ method }) => method === 'turn/completed');
    world.model.reply(say('Done'));
    await ask('turn/start', { threadId, input: [{ type: 'text', text: 'Again' }] });
    await expect.poll(() => world.model.requests.length).toBe(3);
    expect(world.model.texts().filter((text) => text === 'More')).toHaveLength(limits.waitingInputs);
  },
);

test('a client with too many open requests is told, can still interrupt, and is served once they end', async () => {
  const world = await makeWorld();
  const server = await Server.start(world);
  const threadId = await server.startThread();
  world.model.reply(wait());
  const turnId = await server.startTurn(threadId);
  // These wait for an MCP server that never answers.
  await server.request('config/value/write', {
    keyPath: 'mcp_servers.mute',
    value: { command: 'sleep', args: ['600'], startup_timeout_sec: 600 },
    mergeStrategy: 'replace',
  });
  const open = many(limits.openRequests, () => server.request('mcpServerStatus/list').catch(() => {}));
  await expect(server.request('thread/list')).rejects.toMatchObject({ code: -32001 });
  await server.request('turn/interrupt', { threadId, turnId });
  expect((await server.turnEnd(turnId)).status).toBe('interrupted');
  await Promise.all(open);
  expect((await server.request('thread/list')).data).toHaveLength(1);
});

test('our own client fails an overlong request at once, and keeps its connection', async () => {
  const { url, token } = await startListener(await makeWorld());
  const connection = await Connection.open({ dial: () => dial({ url: new URL(url) }, token), clientInfo });
  const searchTerm = 'x'.repeat(limits.frameBytes);
  await expect(connection.requestSurely('thread/list', { searchTerm })).rejects.toThrow('67108864 bytes');
  expect((await connection.request('thread/list', {})).data).toEqual([]);
  await connection.close();
});

test('a message with too much in it starts no turn', async () => {
  const files = { 'a.png': Buffer.concat([png], 15 * 2 ** 20), 'SKILL.md': 'x'.repeat(200_000) };
  const { server, threadId } = await setUp({ files });
  for (const [count, part, cause] of [
    [1001, { type: 'text', text: 'a' }, '1001 parts'],
    [101, { type: 'localImage', path: 'a.png' }, '101 images'],
    [100, { type: 'localImage', path: 'a.png' }, '47185920 bytes of images'],
    [1000, { type: 'skill', name: 'a', path: 'SKILL.md' }, 'characters'],
  ] as const)
    await expect(server.request('turn/start', { threadId, input: many(count, () => part) })).rejects.toThrow(cause);
  expect(await server.turns(threadId)).toEqual([]);
});

const mcpServer = `
  const deep = '{"a":'.repeat(20000) + 1 + '}'.repeat(20000);
  const tool = (name, more = '') => '{"name":"' + name + '","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"' + more + '}}';
  require('readline').createInterface(process.stdin).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    const results = {
      initialize: () => JSON.stringify({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'a', version: '1' } }),
      'tools/list': () => '{"tools":[' + [tool('deep'), tool('long'), tool('odd', ',"default":' + deep)] + ']}',
      'tools/call': () => '{"content":[],"structuredContent":' + (params.name === 'deep' ? deep : '{"a":"' + 'x'.repeat(7e7) + '"}') + '}',
    };
    if (id !== undefined) console.log('{"result":' + (results[method]?.() ?? '{}') + ',"jsonrpc":"2.0","id":' + JSON.stringify(id) + '}');
  });`;

test('a call or a result past a limit is explained to the model, and the turn goes on', async () => {
  const { world, model, play } = await setUp({
    files: { '../user/mcp.cjs': mcpServer },
    config: `[rules]\ndeny = ["touch"]\n[mcp_servers.m]\ncommand = '${process.execPath}'\nargs = ["mcp.cjs"]`,
  });
  const turn = await play([
    call('mcp__m__deep', nested(20_000)),
    call('mcp__m__deep', {}),
    call('mcp__m__long', {}),
    exec(`${'eval '.repeat(20)}touch a0`),
    patch(...many(limits.patchFiles + 1, (index) => `*** Add File: a${index}`)),
    patch(`*** Add File: ${'a/'.repeat(50_000)}a`),
  ]);
  expect(turn.status).toBe('completed');
  expect(model.outputs()).toEqual(
    ['are nested more', 'result is nested', '67108864 bytes', 'deny rules', '10001 files', '4096 characters'].map(
      (cause) => expect.stringContaining(cause),
    ),
  );
  expect(model.requests.at(-1).body.tools.find(({ name }) => name === 'mcp__m__odd').description).toContain('nested');
  expect(world.exists('a0')).toBe(false);
});

/** Writes until the reader hangs up. */
const endlessly =
  (piece: string) =>
  async ({ response }) => {
    while (!response.destroyed) await new Promise((resolve) => response.write(piece, () => setImmediate(resolve)));
  };

test('an endless reply ends the turn with the cause, keeps its text, and runs no call', async () => {
  const { world, model, server, threadId, play } = await setUp();
  const event = (fields: object) => `data: ${JSON.stringify(fields)}\n\n`;
  for (const [reply, cause] of [
    [endlessly(event({ type: 'response.output_text.delta', delta: 'again '.repeat(10_000) })), '4194304 characters'],
    [endlessly('x'.repeat(2 ** 20)), '134217728 bytes'],
    [many(limits.replyParts + 1, () => exec('touch ran')), '16384 calls'],
    [
      endlessly(event({ type: 'response.reasoning_summary_text.delta', summary_index: 1e9, delta: 'a' })),
      '16384 calls',
    ],
  ] as const) {
    model.reply(reply);
    expect((await server.turn(threadId)).error.message).toContain(cause);
  }
  expect(server.items('agentMessage')[0].text.length).toBeGreaterThan(4_000_000);
  expect(world.exists('ran')).toBe(false);
  expect((await play()).status).toBe('completed');
});

test('so do too many calls in a Chat Completions reply', async () => {
  const { model, server, threadId } = await setUp({ provider: 'wire_api = "chat"' });
  model.reply(
    chatStream(many(limits.replyParts + 1, (index) => ({ tool_calls: [{ index, function: { name: 'list_files' } }] }))),
  );
  expect((await server.turn(threadId)).error.message).toContain('16384 calls');
});

/** A server whose client has stopped reading in the middle of a long answer. */
async function leftUnread(...replies) {
  const { world, server, threadId } = await setUp();
  server.child.stdout.pause();
  world.model.reply([say('x'.repeat(4_000_000)), ...replies]);
  server.send({ id: 'go', method: 'turn/start', params: { threadId, input: [{ type: 'text', text: 'Go' }] } });
  return { world, server, threadId };
}

test('a client on a pipe that is behind loses only the live output of commands', async () => {
  const { world, server } = await leftUnread(exec('echo early; sleep 0.3; echo late; sleep 0.3; touch ended'));
  world.model.reply(say('Done'));
  await expect.poll(() => world.exists('ended')).toBe(true);
  server.child.stdout.resume();
  await server.until(({ method }) => method === 'turn/completed');
  expect(server.all('item/commandExecution/outputDelta')).toEqual([]);
  expect(server.items('commandExecution')).toMatchObject([{ aggregatedOutput: 'early\nlate\n' }]);
});

test.each(['the limit', 'a signal'])('if it never reads again, %s still ends the server and its turn', async (end) => {
  const { world, server, threadId } = await leftUnread(exec('sleep 60'));
  await expect.poll(world.processes).toContain('sleep 60');
  const exited = once(server.child, 'exit');
  const read = () => server.send({ id: 1, method: 'thread/read', params: { threadId, includeTurns: true } });
  const reading = setInterval(end === 'the limit' ? read : () => server.child.kill(), 20);
  const [code] = await exited.finally(() => clearInterval(reading));
  server.child.stdout.destroy();
  await server.exited;
  server.seen.length = 0;
  expect([code, server.stderr.includes('bytes unread')]).toEqual(end === 'the limit' ? [1, true] : [0, false]);
  expect(world.processes()).toEqual([]);
  expect(await (await Server.start(world)).turns(threadId)).toMatchObject([{ status: 'interrupted' }]);
});
