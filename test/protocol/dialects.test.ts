// Where providers differ from each other. Their rules and the wording of their errors are as documented or reported.
import { expect, test } from 'vitest';
import { Server, setUp } from '../support/server';
import { answer, call, chatStream, makeWorld, png, refuse, say } from '../support/world';

const chat = { provider: 'wire_api = "chat"' };
const done = chatStream([{ content: 'Done' }]);
const calling = (id: string, name: string, args = '{}') => ({
  tool_calls: [{ id, function: { name, arguments: args } }],
});
const event = (type: string, fields: object) => async (stream) => void stream.emit(type, fields);
const failed = (code: string, message = 'No') => event('response.failed', { response: { error: { code, message } } });
const warnings = (server: Server) => server.all('warning').map(({ message }) => message);

async function withBuiltIn(id: string, name: string) {
  const world = await makeWorld();
  world.configure(`model_provider = "${id}"\nmodel = "${name}"`);
  const server = await Server.start(world, { env: { OPENROUTER_API_KEY: 'dummy' } });
  return { server, model: world.model, threadId: await server.startThread() };
}

test('Mistral: no stream options, thinking inside the content, and no user message after a tool', async () => {
  const { server, model, threadId } = await setUp({ ...chat, files: { 'a.png': png } });
  const thinking = (text: string) => ({ type: 'thinking', thinking: [{ type: 'text', text }] });
  const forbidden = { type: 'extra_forbidden', loc: ['body', 'stream_options'], msg: 'Extra inputs are not permitted' };
  model.reply(
    answer(422, { object: 'error', message: { detail: [forbidden] } }),
    chatStream([
      { content: [thinking('Let me ')] },
      { content: [thinking('look.'), { type: 'text', text: 'Look' }] },
      { content: 'ing', ...calling('abcdefghi', 'view_image', '{"path":"a.png"}') },
    ]),
    answer(400, { object: 'error', message: "Unexpected role 'user' after role 'tool'" }),
    done,
  );
  expect((await server.turn(threadId)).status).toBe('completed');
  const { messages, stream_options } = model.requests.at(-1).body;
  expect(messages.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'tool', 'assistant', 'user']);
  expect([messages[2].content, messages[2].thinking, stream_options, warnings(server)]).toEqual([
    [thinking('Let me look.'), { type: 'text', text: 'Looking' }],
    undefined,
    undefined,
    [],
  ]);
  expect((await server.turns(threadId))[0].items.slice(1, 3)).toMatchObject([
    { content: ['Let me look.'] },
    { text: 'Looking' },
  ]);
});

test("a template's rule is followed though it comes as a 500, and tried only once", async () => {
  const { server, model, threadId } = await setUp(chat);
  const rule = refuse(500, { message: 'Jinja Exception: conversation roles must alternate user and assistant roles' });
  model.reply(rule, rule);
  expect((await server.turn(threadId)).error.codexErrorInfo).toBe('badRequest');
  expect(model.requests).toHaveLength(2);
});

test('two threads that meet a rule at once both go on', async () => {
  const { server, model, threadId } = await setUp(chat);
  const bothAsked = Promise.withResolvers();
  const refusal = async (stream) => {
    if (model.requests.length === 2) bothAsked.resolve(undefined);
    await bothAsked.promise;
    stream.emit('error', { code: 'invalid_request', message: 'stream_options is not permitted' });
  };
  model.reply(refusal, refusal, done, done);
  const turns = await Promise.all([threadId, await server.startThread()].map((id) => server.turn(id)));
  expect(turns.map(({ status }) => status)).toEqual(['completed', 'completed']);
});

test('DeepSeek: reasoning on every message, a busy server, and no answer formats', async () => {
  const { server, model, threadId } = await setUp(chat);
  model.reply(
    chatStream([{ content: 'Half' }], 'insufficient_system_resource'),
    chatStream([{ content: null, reasoning_content: '' }, calling('a', 'list_files')]),
    refuse(400, { message: 'The `reasoning_content` in the thinking mode must be passed back to the API.' }),
    chatStream([{ reasoning_content: 'Hm' }, { content: 'Draft' }]),
    refuse(400, { message: 'This response_format type is unavailable now' }),
    chatStream([{ content: '{}' }]),
  );
  expect((await server.turn(threadId, 'Go', { outputSchema: { type: 'object' } })).status).toBe('completed');
  const { messages, response_format } = model.requests.at(-1).body;
  expect(messages.flatMap((message) => (message.role === 'assistant' ? [message.reasoning_content] : []))).toEqual([
    '',
    'Hm',
  ]);
  expect([response_format, server.all('error').length]).toEqual([undefined, 1]);
});

test("OpenRouter: Claude's cache is asked for, a late signature is kept, and the real cause is read", async () => {
  const { server, model, threadId } = await withBuiltIn('openrouter', 'anthropic/claude');
  const details = [
    { type: 'reasoning.text', text: 'Hm' },
    { type: 'reasoning.encrypted', data: 'sealed' },
  ];
  const passedOn = (message: string) =>
    refuse(400, { code: 400, message: 'Provider returned error', metadata: { raw: JSON.stringify({ message }) } });
  model.reply(
    refuse(402, { code: 402, message: 'Too much in flight' }, { 'retry-after': '0' }),
    chatStream([
      { reasoning_details: [details[0]] },
      { content: 'Looking' },
      { reasoning_details: [details[1]], ...calling('a', 'list_files') },
    ]),
    passedOn('The real cause'),
    done,
  );
  expect((await server.turn(threadId)).error.message).toContain('The real cause');
  expect(model.requests[2].body.messages[2].reasoning_details).toEqual(details);
  await server.turn(threadId, 'Go', { model: 'other/model' });
  expect(model.requests.slice(2).map(({ body }) => body.cache_control)).toEqual([{ type: 'ephemeral' }, undefined]);
});

test('Ollama: an answer format comes last, and the window of the loaded model is learned', async () => {
  const { server, model, threadId } = await withBuiltIn('ollama', 'small');
  model.reply(say('First'), call('list_files', {}), say('Draft'), say('{}'));
  await server.turn(threadId);
  model.catalog = answer(200, { models: [{ name: 'small:latest', model: 'small:latest', context_length: 4096 }] });
  await server.turn(threadId, 'Go', { outputSchema: { type: 'object' } });
  expect(model.requests.map(({ body }) => body.text?.format.type)).toEqual([
    undefined,
    undefined,
    undefined,
    'json_schema',
  ]);
  expect(server.all('thread/tokenUsage/updated').at(-1).tokenUsage.modelContextWindow).toBe(4096);
  expect(warnings(server)).toEqual([expect.stringMatching(/only 4096 tokens.*OLLAMA_CONTEXT_LENGTH/)]);
});

test("earlier calls are sent in a form that any provider takes, and an image with vLLM's detail", async () => {
  const { server, model, threadId } = await setUp({ files: { 'a.png': png } });
  model.reply([call('functions.view<|channel|>', []), call('view_image', { path: 'a.png' })], say('One'), say('Two'));
  await server.turn(threadId);
  await server.turn(threadId, 'Go', { model: 'another' });
  const items = model.requests.at(-1).body.input.filter(({ call_id }) => call_id);
  const [first, second] = items.map(({ call_id }) => call_id);
  expect(`${first} ${second}`).toMatch(/^([a-z\d]{9}) (?!\1)[a-z\d]{9}$/);
  expect(items).toMatchObject([
    { name: 'functions_view__channel__', arguments: '{"malformed":"[]"}' },
    { name: 'view_image' },
    { call_id: first },
    { call_id: second, output: [{ detail: 'auto' }] },
  ]);
});

test("another model gets a refusal as text, and the same one keeps a message's phase without its reasoning", async () => {
  const { server, model, threadId } = await setUp();
  const content = [{ type: 'refusal', refusal: 'No' }];
  const bare = async () => ({ type: 'reasoning', id: 'rs_bare', summary: [] });
  model.reply(
    [bare, async () => ({ type: 'message', role: 'assistant', content, phase: 'final_answer' })],
    say('2'),
    say('3'),
  );
  for (const name of ['scripted', 'scripted', 'another']) await server.turn(threadId, 'Go', { model: name });
  const plain = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'No' }] };
  expect(model.requests.slice(1).map(({ body }) => body.input.find(({ role }) => role === 'assistant'))).toEqual([
    { ...plain, phase: 'final_answer' },
    plain,
  ]);
});

test('an overflow is known in the words of each provider, with the size where they name it', async () => {
  const { server, model } = await setUp();
  for (const [status, message, size] of [
    [400, 'prompt is too long: 213462 tokens > 200000 maximum', 200000],
    [400, 'The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)', 1048575],
    [400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens", 131072],
    [400, 'Prompt contains 40000 tokens, too large for model with 32768 maximum context length', 32768],
    [400, 'prompt token count of 70000 exceeds the limit of 64000', 64000],
    [400, 'However, the model is loaded with context length of only 48000 tokens', 48000],
    [429, 'Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 31538.', 30000],
    [400, 'Please reduce the length of the messages or completion', 30000],
    [400, 'Message exceeds token limit.', 30000],
  ] as const) {
    const threadId = await server.startThread();
    model.reply(refuse(status, { message }), say('Done'));
    expect((await server.turn(threadId)).error.codexErrorInfo, message).toBe('contextWindowExceeded');
    await server.turn(threadId);
    expect(server.all('thread/tokenUsage/updated').at(-1).tokenUsage.modelContextWindow, message).toBe(size);
  }
});

test('a wait is read from any header or from the message, and what cannot pass is not retried', async () => {
  const { server, model, threadId } = await setUp();
  // A wait of a day is out of reach, so each of these ends its turn.
  for (const [reply, kind] of [
    [refuse(429, { message: 'Slow' }, { 'retry-after-ms': '86400000' }), 'rateLimitExceeded'],
    [refuse(409, { message: 'Locked' }, { 'retry-after': '86400' }), 'internalServerError'],
    [failed('rate_limit_exceeded', 'Please try again in 86400.5s.'), 'rateLimitExceeded'],
    [failed('429', 'Please retry after 86400 seconds.'), 'rateLimitExceeded'],
    [refuse(500, { message: 'Never' }, { 'x-should-retry': 'false' }), 'internalServerError'],
    [failed('image_too_large'), 'badRequest'],
    [failed('data_residency_mismatch'), 'badRequest'],
    [failed('subscription_sharing_user_not_eligible'), 'badRequest'],
    [failed('subscription_sharing_invalid_user'), 'unauthorized'],
    [refuse(404, { message: "Item with id 'rs_1' not found." }), 'badRequest'],
  ] as const) {
    model.reply(reply);
    expect((await server.turn(threadId)).error.codexErrorInfo).toBe(kind);
  }
  expect(model.requests.map(({ headers }) => headers['accept-encoding'])).toEqual(Array(10).fill('identity'));
});

test('tools past the limit, and one whose schema is refused, are left out with a warning', async () => {
  const { server, model } = await setUp();
  const dynamicTools = Array.from({ length: 130 }, (_, index) => ({
    name: `mcp__big__t${index}`,
    description: '',
    inputSchema: {},
  }));
  const { thread } = await server.request('thread/start', { dynamicTools });
  model.reply(
    refuse(400, {
      message: "Invalid 'tools': array too long. Expected an array with maximum length 128, but got 140.",
    }),
    refuse(400, { message: "Invalid schema for function 'mcp__big__t0': In context=('properties', 'image')" }),
    refuse(400, { message: 'tools.20.custom.input_schema: JSON schema is invalid' }),
    refuse(400, { message: 'tools[0].function_declarations[30].parameters.properties[data].items: missing field' }),
    refuse(400, { message: 'tools.0.custom.input_schema: one of our own' }),
  );
  expect((await server.turn(thread.id)).error.message).toContain('one of our own');
  const names = model.requests.map(({ body }) => body.tools.map(({ name }) => name));
  const dropped = ['mcp__big__t0', names[2][20], names[3][30]];
  expect(names[4]).toEqual(names[0].filter((name) => !dropped.includes(name)).slice(0, 128));
  expect(warnings(server)).toEqual(['first 128', ...dropped].map((words) => expect.stringContaining(words)));
});

test("a tool's schema becomes one object, and its arrays say what they hold", async () => {
  const { server, model } = await setUp();
  const branch = (kind: string, more = {}) => ({ properties: { kind: { const: kind }, ...more }, required: ['kind'] });
  const inputSchema = { oneOf: [branch('a'), branch('b', { list: { type: 'array' } })] };
  const { thread } = await server.request('thread/start', {
    dynamicTools: [{ name: 't', description: '', inputSchema }],
  });
  model.reply(say('Done'));
  await server.turn(thread.id);
  expect(model.requests[0].body.tools.at(-1).parameters).toEqual({
    type: 'object',
    properties: { kind: { anyOf: [{ const: 'a' }, { const: 'b' }] }, list: { type: 'array', items: {} } },
  });
  // Some deployments take no more.
  for (const { description } of model.requests[0].body.tools) expect(description.length).toBeLessThanOrEqual(1024);
});

test("Gemini's, Mistral's and Anthropic's lists are read", async () => {
  const { server, model, threadId } = await setUp();
  model.catalog = answer(200, {
    data: [
      { id: 'models/gemini-3' },
      { id: 'mistral', max_context_length: 32768 },
      { id: 'claude', max_input_tokens: 200000 },
    ],
  });
  expect((await server.request('model/list')).data.map(({ id }) => id)).toContain('gemini-3');
  model.reply(say('1'), say('2'));
  for (const name of ['mistral', 'claude']) await server.turn(threadId, 'Go', { model: name });
  expect(server.all('thread/tokenUsage/updated').map(({ tokenUsage }) => tokenUsage.modelContextWindow)).toEqual([
    32768, 200000,
  ]);
});
