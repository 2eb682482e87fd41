// A contained server, the runner's relay and the backend's server, with no container. test/heavy/ has the real ones.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Connection } from '../../server/client/connection';
import { withRelay } from '../../server/frontends/web/runners/relay';
import type { Peer, PeerHandlers } from '../../server/protocol/peer';
import { startIdentityProvider } from '../support/identity-provider';
import { Server } from '../support/server';
import { commitProject, startWeb } from '../support/web';
import {
  answer,
  begin,
  chatStream,
  cut,
  escalate,
  exec,
  makeWorld,
  patch,
  refuse,
  say,
  type WorldOptions,
  wait,
} from '../support/world';

const [key, header, query] = ['dummy/key-of-the-provider', 'dummy-header', 'dummy-query'];

async function setUp({ provider = '', ...options }: WorldOptions = {}) {
  const secrets = `env_key = "KEY"\nhttp_headers = { x-pass = "${header}" }\nquery_params = { pass = "${query}" }`;
  const world = await makeWorld({ ...options, provider: `${secrets}\n${provider}` });
  writeFileSync(join(world.home, 'AGENTS.md'), 'Mind the gap.');
  const backend = await Server.start(world, { env: { KEY: key } });
  const settings = await backend.request('reins/forward/settings');
  const home = join(world.root, 'contained');
  world.write(join(home, 'config.toml'), settings.config);
  const server = await Server.start(world, { args: ['--contained'], env: { REINS_HOME: home } });

  let relay: PeerHandlers;
  const peer = {
    listen(handlers) {
      relay = handlers;
    },
  } as Peer;
  const connection = { request: (method, params) => backend.request(method, params) } as Connection;
  withRelay(peer, connection, settings.modelProvider).listen({ request() {}, notification() {}, closed() {} });
  const handed: unknown[] = [settings];
  const ask = async (method: string, params: object) => relay.request(`reins/relay/${method}`, params, 0);
  server.answer = ({ id, method, params }) =>
    void ask(method.split('/').at(-1), params)
      .then(
        (result) => ({ result }),
        ({ message }) => ({ error: { code: -32603, message } }),
      )
      .then((reply) => handed.push(reply) && server.send({ id, ...reply }));
  return { world, model: world.model, server, settings, ask, hangUp: () => relay.closed(), handed };
}

test('a turn streams through the relay, which adds the secrets, and keeps them out of all that comes back', async () => {
  const config =
    'model_reasoning_effort = "high"\ndeveloper_instructions = "Be brief."\n[mcp_servers.x]\ncommand = "dummy-program"';
  const { model, server, settings, handed } = await setUp({ config });
  const threadId = await server.startThread();
  const gate = Promise.withResolvers();
  model.reply(
    refuse(429, { message: `Slow down, ${key}` }, { 'retry-after': '0', 'set-cookie': 'dummy-cookie' }),
    [begin('Lost'), cut()],
    [say('Wörd'), wait(gate.promise), say(`A ${header} is only a word here`)],
  );
  const turnId = await server.startTurn(threadId);
  await server.until(({ params }) => params?.delta === 'Wörd');
  gate.resolve(undefined);
  expect((await server.turnEnd(turnId)).status).toBe('completed');
  expect(server.items('agentMessage').at(-1).text).toBe(`A ${header} is only a word here`);
  expect(server.all('error').map(({ willRetry }) => willRetry)).toEqual([true, true]);
  expect(handed).toContainEqual({
    result: { status: 429, headers: { 'content-type': 'application/json', 'retry-after': '0' } },
  });
  expect(model.requests[2]).toMatchObject({
    url: `/v1/responses?pass=${query}`,
    headers: { authorization: `Bearer ${key}`, 'x-pass': header },
    body: { model: 'scripted', reasoning: { effort: 'high' }, instructions: expect.stringContaining('Be brief.') },
  });
  expect(settings.instructions).toBe('Mind the gap.');

  handed.length = 1;
  const message = `Wrong: ${key} ${encodeURIComponent(key)} ${header} ${query}`;
  const inPieces = async ({ response }) => {
    for (const letter of `data: ${JSON.stringify({ error: { message, code: 'invalid' } })}\n\n`)
      await new Promise((resolve) => response.write(letter, resolve));
  };
  model.reply(refuse(401, { message }), inPieces);
  for (const codexErrorInfo of ['unauthorized', 'badRequest'])
    expect((await server.turn(threadId)).error).toMatchObject({
      codexErrorInfo,
      message: expect.stringContaining('Wrong: [API key]'),
    });
  expect(JSON.stringify(handed)).not.toContain('dummy');
});

test('an interrupt, a silence and a closed channel each end the request at the provider', async () => {
  const { model, server, ask, hangUp, world } = await setUp({
    config: 'model_context_window = 100000',
    provider: 'stream_max_retries = 0',
  });
  const threadId = await server.startThread();
  let open = 0;
  const hang = [async ({ response }) => void (++open && response.on('close', () => open--)), wait()];
  model.reply(hang);
  const turnId = await server.startTurn(threadId);
  await expect.poll(() => open).toBe(1);
  await server.request('turn/interrupt', { threadId, turnId });
  await expect.poll(() => open).toBe(0);

  const call = (streamId: string, endpoint = '/responses') => ask('open', { streamId, endpoint, body: '{}' });
  await expect(call('a', '/../files')).rejects.toThrow('endpoint');
  await expect(ask('read', { streamId: 'unknown' })).rejects.toThrow('no such response');
  model.reply(...Array(8).fill(hang));
  await Promise.all([...'12345678'].map((id) => call(id)));
  await expect(call('9')).rejects.toThrow('8 model requests');
  hangUp();
  await expect.poll(() => open).toBe(0);

  world.write(
    join(world.home, 'config.toml'),
    world.read(join(world.home, 'config.toml')).replace('stream_max', 'stream_idle_timeout_ms = 1000\n$&'),
  );
  model.reply(hang);
  expect((await server.turn(threadId)).error.message).toContain('nothing arrived for 1 s');
});

test('the other wire format and the list of models come through, and what cannot is refused', async () => {
  const { world, model, server } = await setUp({ provider: 'wire_api = "chat"' });
  model.catalog = answer(200, { data: [{ id: 'listed' }] });
  expect((await server.request('model/list')).data.map(({ id }) => id)).toEqual(['scripted', 'listed']);
  model.reply(chatStream([{ content: 'Hello' }]));
  await server.turn(await server.startThread());
  expect(server.items('agentMessage')).toMatchObject([{ text: 'Hello' }]);

  const keyless = await Server.start(world);
  expect((await keyless.request('reins/forward/settings')).obstacle).toContain('There is no API key for test');

  const identity = await startIdentityProvider();
  world.configure(`chatgpt_issuer = "${identity.issuer}"`);
  await identity.visit((await keyless.request('account/login/start', { type: 'chatgpt' })).authUrl);
  await keyless.until(({ method }) => method === 'account/login/completed');
  expect((await keyless.request('reins/forward/settings')).obstacle).toContain('cannot use Sign in with ChatGPT');
  const call = { streamId: 'a', modelProvider: 'openai', endpoint: '/responses', body: '{}' };
  expect((await keyless.request('reins/forward/open', call)).status).toBe(401);
});

test('where the container is the sandbox, Auto asks nothing, Ask First asks, and Read Only and Plan cannot write', async () => {
  const { world, model, server } = await setUp({
    files: { 'a.txt': 'b\na\n', '-delete': '' },
    config: '[rules]\ndeny = ["rm"]',
  });
  const play = async (threadId: string, ...calls) => {
    model.reply(...calls, say('Done'));
    await server.turn(threadId);
    return model.outputs();
  };
  server.decision = 'decline';
  await play(await server.startThread('auto'), exec('touch one'), escalate('touch two'), exec('rm a.txt'));
  expect([world.exists('one'), world.exists('two'), world.exists('a.txt'), server.approvals()]).toEqual([
    true,
    true,
    true,
    [],
  ]);

  const writes = [
    'touch new',
    `awk 'BEGIN { print ";" > "new" }'`,
    'uniq - new',
    `test -v 'a[$(touch new)]'`,
    'find . -d*',
  ];
  const calls = [
    exec("sort a.txt | uniq -c; find . -name '*.txt'"),
    ...writes.map((command) => exec(command)),
    escalate('touch new'),
    patch('*** Add File: new', '+x'),
  ];
  const planning = await server.startThread('auto');
  await server.request('reins/thread/planning/set', { threadId: planning, isPlanning: true });
  for (const threadId of [await server.startThread('readOnly'), planning]) {
    const [read, ...others] = await play(threadId, ...calls);
    expect(read).toContain('1 b\n./a.txt');
    expect(others).toEqual(Array(7).fill(expect.stringContaining('Refused')));
  }
  expect(server.approvals()).toEqual([]);
  await play(await server.startThread('ask'), ...calls);
  expect([server.approvals().length, world.exists('new'), world.exists('a.txt')]).toEqual([7, false, true]);
});

test.each([
  ['a message that is too long', 'head -c 70000000 /dev/zero', 'sent a message of over'],
  ['an answer of the wrong shape', `grep -aqm1 initialize; echo '{"id":0,"result":{}}'`, 'initialize is malformed'],
])('a container that sends %s is stopped, with the cause', async (_, misdeed, cause) => {
  const world = await makeWorld();
  commitProject(world);
  const engine = join(world.root, 'engine');
  writeFileSync(engine, `#!/bin/sh\ncase "$*" in *stage=agent*) ${misdeed};; esac\ncat > /dev/null`, { mode: 0o755 });
  const task = await (await startWeb(world, '--runner=container', `--engine=${engine}`)).begin('Go');
  await expect.poll(() => task.task.error).toContain(cause);
});
