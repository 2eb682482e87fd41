import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { Server } from '../support/server';
import { answer, chatStream, makeWorld, png, refuse, serveModel } from '../support/world';

async function serve(reply: object) {
  const server = await serveModel(() => reply);
  onTestFinished(server.close);
  return server.url;
}

test('local servers are found at their configured addresses, and a silent or foreign one costs a second', async () => {
  const world = await makeWorld();
  const silent = createServer(() => {});
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => silent.close().closeAllConnections());
  const addresses = {
    ollama: await serve(answer(200, { data: [{ id: 'qwen', context_length: 8192 }, { id: 'nomic-embed' }] })),
    llamacpp: await serve({ status: 200, body: '<html>Some other program</html>' }),
    vllm: `http://127.0.0.1:${silent.address().port}/v1`,
  };
  const tables = Object.entries(addresses).map(([id, url]) => `[model_providers.${id}]\nbase_url = "${url}"`);
  world.configure(tables.join('\n'));
  const server = await Server.start(world);
  const began = Date.now();
  expect((await server.request('reins/providers/discover')).servers).toEqual([
    { id: 'ollama', name: 'Ollama', models: [{ id: 'qwen', name: 'qwen', contextWindow: 8192 }] },
  ]);
  expect(Date.now() - began).toBeLessThan(5000);
  await expect(server.request('reins/providers/models', { modelProvider: 'llamacpp' })).rejects.toThrow(
    'llama.cpp did not answer with a list of models',
  );
});

test('a key is saved for a provider before that is chosen, goes only there, and is not quoted back', async () => {
  const world = await makeWorld();
  world.configure('cli_auth_credentials_store = "file"');
  const server = await Server.start(world);
  const keys = async () =>
    Object.fromEntries((await server.request('reins/providers/list')).providers.map(({ id, key }) => [id, key]));
  await server.request('account/login/start', { type: 'apiKey', apiKey: 'dummy-key', 'reins/provider': 'openrouter' });
  expect(await keys()).toMatchObject({ openai: 'missing', openrouter: 'saved', ollama: 'notNeeded' });
  expect(await keys()).not.toHaveProperty('editor');

  world.model.catalog = refuse(401, { message: 'dummy-key is wrong' });
  await expect(server.request('reins/providers/models', { modelProvider: 'openrouter' })).rejects.toThrow(
    'OpenRouter: 401 [API key] is wrong',
  );
  await server.request('config/value/write', { keyPath: 'model_provider', value: 'openrouter' });
  world.model.reply(chatStream([{ content: 'Hello' }]));
  await server.turn(await server.startThread());
  expect(world.model.requests[0].headers.authorization).toBe('Bearer dummy-key');
  await server.request('account/logout', { 'reins/provider': 'openrouter' });
  expect((await keys()).openrouter).toBe('missing');
});

test("the connect screen's writes work where there is no home yet", async () => {
  const world = await makeWorld();
  rmSync(world.home, { recursive: true });
  const server = await Server.start(world);
  const { host } = new URL(world.model.url);
  const choose = (provider: string, model: string | null) =>
    server.request('config/batchWrite', {
      edits: [
        { keyPath: 'model_provider', value: provider },
        { keyPath: 'model', value: model },
      ],
    });
  await server.request('config/value/write', {
    keyPath: `model_providers."${host}"`,
    value: { base_url: world.model.url },
  });
  await choose(host, 'hosted');
  expect(await server.request('reins/setup/read')).toMatchObject({
    model: 'hosted',
    provider: { id: host },
    key: 'notNeeded',
  });
  await choose('openai', null);
  expect(await server.request('reins/setup/read')).toMatchObject({ model: 'gpt-5.5', provider: { id: 'openai' } });
});

const text = (words: string) => ({ type: 'text', text: words });
const failure = (reason: string, message = '') => ({ type: 'failure', reason, message });

/** Plays the editor. Each response is a list of parts, in which `undefined` never arrives. */
async function withEditor({ contextWindow = 100_000, config = '' } = {}) {
  const world = await makeWorld({ files: { 'a.txt': 'apple\n', 'dot.png': png } });
  world.configure(`model_provider = "editor"\nmodel = "acme/gpt-5"\n${config}`);
  const server = await Server.start(world);
  const responses = [];
  let parts = [];
  server.answer = ({ method }) => {
    if (method === 'reins/lm/list') return { models: [{ id: 'acme/gpt-5', name: 'Five', contextWindow }] };
    if (method === 'reins/lm/open') parts = responses.shift();
    if (method !== 'reins/lm/read') return {};
    const part = parts.length > 0 ? parts.shift() : null;
    return part === undefined ? undefined : { part };
  };
  const threadId = await server.startThread();
  const play = (...more) => {
    responses.push(...more);
    return server.turn(threadId);
  };
  const offer = () => server.request('reins/lm/offer');
  return { world, server, threadId, responses, play, offer };
}

test("the editor's models are listed, stream text, and call tools", async () => {
  const { server, play, offer } = await withEditor();
  expect((await play()).error.message).toContain('No editor is connected');
  expect(server.seen.filter(({ method }) => method?.startsWith('reins/lm/'))).toEqual([]);

  await offer();
  expect((await server.request('model/list')).data).toMatchObject([
    { id: 'acme/gpt-5', displayName: 'Five', supportedReasoningEfforts: [] },
  ]);
  const calls = [
    { type: 'call', callId: 'one', name: 'exec_command', input: { cmd: 'cat a.txt' } },
    { type: 'call', callId: 'two', name: 'view_image', input: { path: 'dot.png' } },
  ];
  expect((await play([text('Let me '), text('look.'), ...calls], [text('An apple.')])).status).toBe('completed');
  expect(server.items('agentMessage').map((item) => item.text)).toEqual(['Let me look.', 'An apple.']);
  expect(
    server
      .all('item/agentMessage/delta')
      .map(({ delta }) => delta)
      .join(''),
  ).toBe('Let me look.An apple.');

  const { messages, tools, model } = server.all('reins/lm/open')[1];
  expect(model).toBe('acme/gpt-5');
  expect(tools.find(({ name }) => name === 'exec_command').inputSchema.properties).toHaveProperty('cmd');
  expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user']);
  expect(messages[1].parts).toEqual([text('Let me look.'), ...calls]);
  expect(messages[2].parts).toEqual([
    { type: 'result', callId: 'one', content: [text(expect.stringContaining('apple'))] },
    {
      type: 'result',
      callId: 'two',
      content: expect.arrayContaining([{ type: 'image', mimeType: 'image/png', base64: png.toString('base64') }]),
    },
  ]);
  expect(server.all('reins/lm/close')).toHaveLength(2);
});

test('an interrupt closes the response, and each failure of the editor is explained', async () => {
  const { server, threadId, responses, play, offer } = await withEditor({
    config: '[model_providers.editor]\nstream_idle_timeout_ms = 3000',
  });
  await offer();
  responses.push([text('Half'), undefined]);
  const turnId = await server.startTurn(threadId);
  await server.until(({ method }) => method === 'item/agentMessage/delta');
  await server.request('turn/interrupt', { threadId, turnId });
  expect((await server.turnEnd(turnId)).status).toBe('interrupted');
  await expect
    .poll(() => server.all('reins/lm/close'))
    .toEqual([{ streamId: server.all('reins/lm/open')[0].streamId }]);

  const problem = async (part) => (await play([part])).error.message;
  expect(await problem(failure('refused'))).toContain('has not allowed Reins to use acme/gpt-5');
  expect(await problem(failure('notFound'))).toContain('The editor has no model acme/gpt-5');
  expect(await problem(failure('blocked', 'Out of quota'))).toContain('Out of quota');
  expect(await problem(failure('other', 'Boom'))).toBe('The editor: Boom');
  expect(await problem({ type: 'nonsense' })).toContain('malformed');
  expect(await problem(undefined)).toContain('nothing arrived for 3 s');
});

test("the editor's context window sets off a compaction, in which no tool is offered", async () => {
  const { server, play, offer } = await withEditor({ contextWindow: 10_000 });
  expect((await play()).status).toBe('failed');
  await offer();
  await play([text('word '.repeat(8000))]);
  expect((await play([text('A summary.')], [text('Done')])).status).toBe('completed');
  expect(server.items('contextCompaction')).toHaveLength(1);
  expect(server.all('reins/lm/open')[1].tools).toEqual([]);
  expect(JSON.stringify(server.all('reins/lm/open')[2].messages)).toContain('A summary.');
});

test('an answer format is asked for in words, after the work with tools', async () => {
  const { server, threadId, responses, offer } = await withEditor();
  await offer();
  responses.push([text('It is an apple.')], [text('{"fruit":"apple"}')]);
  const outputSchema = { type: 'object', properties: { fruit: { type: 'string' } } };
  await server.turn(threadId, 'Which fruit?', { outputSchema });
  expect(server.all('reins/lm/open')[1].messages.at(-1).parts.at(-1).text).toContain(JSON.stringify(outputSchema));
  expect(server.items('agentMessage').at(-1).text).toBe('{"fruit":"apple"}');
});
