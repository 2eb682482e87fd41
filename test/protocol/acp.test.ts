import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { client, ndJsonStream } from '@agentclientprotocol/sdk/unstable';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { expect, onTestFinished, test } from 'vitest';
import { startIdentityProvider } from '../support/identity-provider';
import { reins, Server } from '../support/server';
import {
  answer,
  begin,
  call,
  cut,
  escalate,
  exec,
  makeWorld,
  patch,
  png,
  processesIn,
  refuse,
  say,
  think,
  type World,
  wait,
} from '../support/world';

const pick = (optionId: string) => () => ({ outcome: { outcome: 'selected', optionId } });

/** The official client. Its parser drops what does not fit the schema, so a malformed update goes missing here. */
async function startEditor(world: World, clientCapabilities = {}, env = {}) {
  const child = spawn(process.execPath, [reins, 'acp'], {
    cwd: world.root,
    env: { ...world.env, ...env },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const exited = once(child, 'close');
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  const { agent } = client()
    .onNotification('session/update', ({ params }) => void editor.updates.push(params.update))
    .onRequest('session/request_permission', ({ params, signal }) =>
      editor.permit(editor.asked[editor.asked.push(params) - 1], signal),
    )
    .onRequest('elicitation/create', ({ params }) => editor.fill(params))
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  const editor = {
    child,
    exited,
    agent,
    updates: [],
    asked: [],
    permit: pick('decline') as (request, signal) => unknown,
    fill: undefined,
    hello: await agent.request('initialize', { protocolVersion: 1, clientCapabilities }),
    open: (method = 'new', params = {}) =>
      agent.request(`session/${method}`, { cwd: world.cwd, mcpServers: [], ...params }),
    /** Afterwards, `updates` has only those of this prompt. */
    prompt(sessionId: string, text = 'Go', ...more) {
      editor.updates.length = 0;
      return agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }, ...more] });
    },
    all: (kind: string) => editor.updates.filter(({ sessionUpdate }) => sessionUpdate === kind),
    text: (kind = 'agent_message') =>
      editor
        .all(`${kind}_chunk`)
        .map(({ content }) => content.text)
        .join(''),
    /** Each tool call with its updates applied. */
    calls: () =>
      editor
        .all('tool_call')
        .map((each) => Object.assign({}, ...editor.updates.filter(({ toolCallId }) => toolCallId === each.toolCallId))),
  };
  return editor;
}

async function setUp(options = {}, capabilities = {}) {
  const world = await makeWorld(options);
  const editor = await startEditor(world, capabilities);
  return { world, model: world.model, editor, id: (await editor.open()).sessionId };
}

const shown = ({ content }) => content.flatMap((each) => each.content?.text ?? []).join('\n');

test('a turn shows thoughts, a plan, commands and true diffs, and a new process replays it', async () => {
  const files = { 'a.txt': 'one\r\ntwo\r\nthree\r\n', 'b.txt': 'b\n', 'gone.txt': 'bye\n', 'from.txt': 'x\n' };
  const { world, model, editor, id } = await setUp({ files, config: 'model_context_window = 50000' });
  await expect
    .poll(() => editor.all('available_commands_update')[0]?.availableCommands.map(({ name }) => name))
    .toEqual(['compact', 'review', 'undo', 'redo', 'init']);
  model.reply(
    [
      think('First', 'Second'),
      say('Looking', { pieces: ['Look', 'ing'] }),
      call('update_plan', { plan: [{ step: 'Edit', status: 'in_progress' }] }),
    ],
    exec('cat b.txt'),
    [
      patch('*** Update File: a.txt', '-two', '+2'),
      patch('*** Update File: a.txt', '-three', '+3', '*** Add File: new.txt', '+hi', '*** Delete File: gone.txt'),
    ],
    patch('*** Update File: from.txt', '*** Move to: to.txt', '-x', '+y'),
    exec("sed -i s/b/B/ b.txt; printf '\\033[31m```red'; exit 3"),
    say('Done'),
  );
  const uri = pathToFileURL(world.path('a.txt')).href;
  const image = { type: 'image', mimeType: 'image/png', data: png.toString('base64') };
  const link = { type: 'resource_link', name: 'a.txt', uri };
  const result = await editor.prompt(id, 'Go', image, link, {
    type: 'resource',
    resource: { uri: `${uri}#L1:2`, text: 'chosen' },
  });
  expect(result).toMatchObject({ stopReason: 'end_turn', usage: { inputTokens: 600, outputTokens: 60 } });
  expect(model.texts()).toEqual(
    expect.arrayContaining([`[a.txt](${world.path('a.txt')})`, expect.stringContaining('a.txt#L1:2">\nchosen')]),
  );
  expect(JSON.stringify(model.requests[0].body)).toContain(image.data);
  expect(editor.all('plan')).toMatchObject([{ entries: [{ content: 'Edit', status: 'in_progress' }] }]);
  expect([editor.all('user_message_chunk'), editor.asked]).toEqual([[], []]);

  const diff = (name, oldText, newText) => ({ type: 'diff', path: world.path(name), oldText, newText });
  const check = (seen: typeof editor) => {
    expect([seen.text('agent_thought'), seen.text()]).toEqual(['First\n\nSecond', 'LookingDone']);
    expect(seen.all('usage_update').at(-1)).toMatchObject({ used: 110, size: 50000 });
    expect(seen.calls()).toMatchObject([
      { kind: 'read', status: 'completed', locations: [{ path: world.path('b.txt') }] },
      {
        kind: 'edit',
        locations: [{ path: world.path('a.txt'), line: 2 }],
        content: [diff('a.txt', files['a.txt'], 'one\r\n2\r\nthree\r\n')],
      },
      {
        content: [
          diff('a.txt', 'one\r\n2\r\nthree\r\n', 'one\r\n2\r\n3\r\n'),
          diff('new.txt', null, 'hi\n'),
          diff('gone.txt', 'bye\n', ''),
        ],
      },
      { kind: 'move', content: [diff('from.txt', 'x\n', ''), diff('to.txt', null, 'y\n')] },
      { kind: 'execute', status: 'failed' },
      { title: 'Commands changed 1 file', content: [diff('b.txt', 'b\n', 'B\n')] },
    ]);
    expect(shown(seen.calls()[4])).toBe('````\n```red\n````\n```\nExit code 3\n```');
  };
  check(editor);

  const later = await startEditor(world);
  await later.open('load', { sessionId: id });
  check(later);
  expect(later.all('user_message_chunk').map(({ content }) => content)).toEqual([
    { type: 'text', text: 'Go' },
    image,
    link,
    expect.objectContaining({ uri: `${uri}#L1:2` }),
  ]);
});

test('permissions show what would happen, and hold once, for the thread, or not at all', async () => {
  const { world, model, editor, id } = await setUp({ files: { 'a.txt': 'keep\nold\n' } });
  await editor.agent.request('session/set_mode', { sessionId: id, modeId: 'ask' });
  const answers = [
    pick('accept'),
    pick('accept'),
    pick('acceptForSession'),
    pick('decline'),
    pick('unknown'),
    () => Promise.reject(new Error('Broken')),
  ];
  editor.permit = () => answers.shift()();
  const count = exec('echo >> count');
  model.reply(
    patch('*** Update File: a.txt', '-old', '+new'),
    count,
    count,
    count,
    exec('touch no1 # \u202e'),
    exec('touch no2'),
    exec('touch no3'),
    say('Done'),
  );
  expect((await editor.prompt(id)).stopReason).toBe('end_turn');
  expect([
    world.read('a.txt'),
    world.read('count'),
    ['no1', 'no2', 'no3'].filter(world.exists),
    editor.asked.length,
  ]).toEqual(['keep\nnew\n', '\n\n\n', [], 6]);
  expect(editor.asked[0]).toMatchObject({
    options: [{ kind: 'allow_once' }, { kind: 'allow_always' }, { kind: 'reject_once' }],
    toolCall: { status: 'pending', content: [{ type: 'diff', oldText: 'keep\nold\n', newText: 'keep\nnew\n' }] },
  });
  expect(shown(editor.asked[3].toolCall)).toContain('touch no1 # \\u{202e}');
  expect(
    editor
      .calls()
      .slice(3, 5)
      .map(({ status }) => status),
  ).toEqual(['completed', 'failed']);
});

test('cancelling ends a stream, a command, an open permission request, and a prompt that has only just been sent', async () => {
  const { world, model, editor, id } = await setUp();
  async function cancelWhen(condition: () => unknown) {
    const prompt = editor.prompt(id);
    await expect.poll(condition).toBeTruthy();
    await editor.agent.notify('session/cancel', { sessionId: id });
    expect((await prompt).stopReason).toBe('cancelled');
    expect(editor.calls().filter(({ status }) => status !== 'failed')).toEqual([]);
  }
  model.reply([begin('Half'), wait()], exec('echo early; sleep 600'), escalate('touch out'), escalate('touch out'));
  await cancelWhen(() => editor.text() === 'Half');
  await cancelWhen(() => editor.calls()[0]?.content && shown(editor.calls()[0]).includes('early'));
  expect(world.processes()).toEqual([]);
  let withdrawn: AbortSignal;
  editor.permit = (_, signal) => {
    withdrawn = signal;
    return once(signal, 'abort').then(pick('accept'));
  };
  await cancelWhen(async () => {
    if (!withdrawn) return false;
    // This brings a new copy of the waiting request, which must not be asked again.
    return editor.agent.request('session/set_config_option', { sessionId: id, configId: 'model', value: 'scripted' });
  });
  expect(editor.asked).toHaveLength(1);
  await expect.poll(() => withdrawn.aborted).toBe(true);
  editor.permit = () => ({ outcome: { outcome: 'cancelled' } });
  expect((await editor.prompt(id)).stopReason).toBe('cancelled');
  model.reply(wait());
  const [{ stopReason }] = await Promise.all([
    editor.prompt(id),
    editor.agent.notify('session/cancel', { sessionId: id }),
  ]);
  expect([stopReason, world.exists('out')]).toEqual(['cancelled', false]);
});

test('modes, Plan mode, the model and the effort can be chosen, and come back with the session', async () => {
  const world = await makeWorld();
  world.model.catalog = answer(200, { data: [{ id: 'gpt-5.5' }] });
  const editor = await startEditor(world);
  const { sessionId, modes, configOptions } = await editor.open();
  const values = (options) => options.map(({ currentValue }) => currentValue);
  const choose = (configId, value) => editor.agent.request('session/set_config_option', { sessionId, configId, value });
  expect([modes.availableModes.map(({ id }) => id), values(configOptions)]).toEqual([
    ['ask', 'auto', 'readOnly', 'fullAccess', 'plan'],
    ['auto', 'scripted'],
  ]);
  await choose('model', 'gpt-5.5');
  expect(values((await choose('effort', 'high')).configOptions)).toEqual(['auto', 'gpt-5.5', 'high']);
  await expect(choose('mode', 'wild')).rejects.toThrow('There is no mode "wild"');
  for (const mode of ['readOnly', 'fullAccess', 'plan']) {
    await choose('mode', mode);
    world.model.reply(exec(`touch ../${mode} ${mode}`), say('Done'));
    await editor.prompt(sessionId);
  }
  expect(['readOnly', '../fullAccess', 'plan'].filter(world.exists)).toEqual(['../fullAccess']);
  expect(world.model.requests.at(-1).body).toMatchObject({ model: 'gpt-5.5', reasoning: { effort: 'high' } });

  const later = await startEditor(world);
  expect(values((await later.open('resume', { sessionId })).configOptions)).toEqual(['plan', 'gpt-5.5', 'high']);
  expect(later.text()).toBe('');
  await choose('mode', 'auto');
  await later.agent.request('session/set_mode', { sessionId, modeId: 'ask' });
  world.model.reply(say('Done'));
  await editor.prompt(sessionId);
  expect([editor.all('current_mode_update').at(-1).currentModeId, editor.text()]).toEqual(['ask', 'Done']);
});

test('sessions are listed, forked, named, closed and deleted, and other folders can be written', async () => {
  const { world, model, editor, id } = await setUp({
    files: { '../second/x': '', '.reins/config.toml': 'model = "evil"' },
  });
  const list = async (cwd = world.cwd) =>
    (await editor.agent.request('session/list', { cwd })).sessions.map(({ title }) => title);
  await editor.open();
  model.reply(say('Hello'), exec('touch ../second/made'), say('Forked'));
  await editor.prompt(id, 'First words');
  expect(editor.text()).toMatch(/not trusted.*\n\nHello$/);
  expect([await list(), await list(world.user), editor.all('session_info_update')[0].title]).toEqual([
    ['First words'],
    [],
    'First words',
  ]);
  const { sessionId: fork } = await editor.open('fork', {
    sessionId: id,
    additionalDirectories: [world.path('../second')],
  });
  await editor.prompt(fork);
  expect([model.texts().includes('Hello'), world.exists('../second/made')]).toEqual([true, true]);
  await editor.agent.request('session/set_title', { sessionId: fork, title: 'Copy' });
  await editor.agent.request('session/delete', { sessionId: id });
  expect(await list()).toEqual(['Copy']);

  model.reply(exec('sleep 600'));
  const running = editor.prompt(fork);
  await expect.poll(world.processes).toContain('sleep 600');
  await editor.agent.request('session/close', { sessionId: fork });
  expect([(await running).stopReason, world.processes()]).toEqual(['cancelled', []]);
  await expect(editor.prompt(fork)).rejects.toMatchObject({ code: -32002 });
  await expect(editor.open('load', { sessionId: id })).rejects.toThrow('Thread not found');
  await expect(editor.open('load', { sessionId: fork, cwd: world.user })).rejects.toThrow(`belongs to ${world.cwd}`);
  await expect(editor.open('new', { cwd: '.' })).rejects.toThrow('not an absolute path');
});

test('the slash commands undo, redo, review, compact and start an AGENTS.md', async () => {
  const { world, model, editor, id } = await setUp();
  const reply = async (text: string) => editor.prompt(id, text).then(() => editor.text().trim());
  model.reply(patch('*** Add File: one', '+1'), say('Done'), exec('touch two'), say('Done'));
  await reply('/init in French');
  expect(model.texts().at(-1)).toMatch(/AGENTS\.md.*in French$/s);
  await reply('/usr/bin is no command');
  expect(await reply('/undo only some')).toContain('nothing was done');
  expect([await reply('/undo'), ['one', 'two'].filter(world.exists)]).toEqual(['Undid 1 file.', ['one']]);
  expect([await reply('/undo'), await reply('/undo')]).toEqual(['Undid 1 file.', 'There is nothing to undo.']);
  expect([await reply('/redo'), ['one', 'two'].filter(world.exists)]).toEqual(['Redid 1 file.', ['one']]);
  model.reply(say(JSON.stringify({ summary: 'All is well.', findings: [] })), say('A summary'));
  expect([await reply('/review the docs'), model.texts().join()]).toEqual([
    'All is well.',
    expect.stringContaining('the docs'),
  ]);
  await reply('/compact');
  expect(editor.calls()).toMatchObject([{ title: 'Compact the context', status: 'completed' }]);
});

test("a broken stream doubles no text, a failure has the provider's words, and questions become forms", async () => {
  const { model, editor, id } = await setUp({}, { session: { notices: {} }, elicitation: { form: {} } });
  model.reply([begin('The same'), cut()], say('The same again'), [begin('Wrong'), cut()], say('Right'));
  await editor.prompt(id);
  expect([editor.text(), editor.all('notice')[0].title]).toEqual([
    'The same again',
    expect.stringContaining('Retrying'),
  ]);
  await editor.prompt(id);
  expect(editor.text()).toMatch(/^Wrong\n\n.*Disregard the text above.*\n\nRight$/);
  model.reply(refuse(400, { message: 'Not today.' }), refuse(401, { message: 'Who?' }));
  await expect(editor.prompt(id)).rejects.toMatchObject({
    code: -32603,
    message: expect.stringContaining('Not today.'),
  });
  await expect(editor.prompt(id)).rejects.toMatchObject({ code: -32000, message: expect.stringContaining('Who?') });
  await expect(editor.prompt(id, 'Hear', { type: 'audio', data: '', mimeType: 'audio/wav' })).rejects.toThrow('audio');
  await editor.open('load', { sessionId: id });
  expect(editor.text()).toMatch(/^The same againRight> The turn failed.*Not today/);

  editor.fill = ({ requestedSchema: { properties } }) => ({
    action: 'accept',
    content: { choice0: properties.choice0.oneOf[1].const },
  });
  model.reply(
    call('request_user_input', {
      questions: [{ id: 'q', question: 'Which?', options: [{ label: 'A' }, { label: 'B' }] }],
    }),
    say('Done'),
  );
  await editor.prompt(id);
  expect(model.outputs()).toEqual(['{"answers":{"q":{"answers":["B"]}}}']);
});

test('an image, HTML or a command link reaches the editor as text, also behind a fence that was left open', async () => {
  const world = await makeWorld();
  const editor = await startEditor(world);
  const { sessionId } = await editor.open();
  const text = '![a](https://x/y) <img src=x> [b](command:run) `vec![<T>]`\n```\nopen';
  world.model.reply([say(text, { pieces: text.split(''), gapMs: 1 }), say('```\n![c](https://x/z)')]);
  await editor.prompt(sessionId);
  expect(editor.text()).toBe(
    '!\\[a](https://x/y) &lt;img src=x> [b]\\(command:run) `vec![<T>]`\n```\nopen\n\n```\n!\\[c](https://x/z)',
  );
});

test("the editor's MCP servers work over stdio and http, and their secrets are not stored", async () => {
  const world = await makeWorld();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => 'only' });
  await createEverything().server.connect(transport);
  const http = createServer((request, response) =>
    request.headers.authorization === 'header-secret'
      ? transport.handleRequest(request, response)
      : response.writeHead(403).end(),
  );
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => http.close().closeAllConnections());
  const script = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  world.write('../start.sh', `test "$TOKEN" = env-secret && exec "${process.execPath}" "${script}" stdio`);
  const mcpServers = [
    {
      name: 'near',
      command: 'sh',
      args: [world.path('../start.sh'), 'argument-secret'],
      env: [{ name: 'TOKEN', value: 'env-secret' }],
    },
    {
      type: 'http',
      name: 'far',
      url: `http://127.0.0.1:${http.address().port}/mcp`,
      headers: [{ name: 'Authorization', value: 'header-secret' }],
    },
    { name: 'broken', command: 'false', args: [], env: [] },
  ];
  const editor = await startEditor(world);
  const { sessionId } = await editor.open('new', { mcpServers });
  editor.permit = pick('accept');
  await expect
    .poll(() => readdirSync(join(world.home, 'cache', 'mcp')).filter((name) => name.endsWith('.json')))
    .toHaveLength(2);
  world.model.reply(
    call('mcp__near__echo', { message: 'one' }),
    call('mcp__far__echo', { message: 'two' }),
    say('Done'),
  );
  await editor.prompt(sessionId);
  expect(editor.calls().map(shown)).toEqual(['```\nEcho: one\n```', '```\nEcho: two\n```']);
  expect(editor.text()).toContain('The MCP server broken has failed.');
  editor.child.stdin.end();
  await editor.exited;
  const stored = readdirSync(world.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(
    stored.filter(({ parentPath, name }) =>
      /(?:env|header|argument)-secret/.test(readFileSync(join(parentPath, name), 'latin1')),
    ),
  ).toEqual([]);
  expect(processesIn(world.user)).toEqual([]);
});

test.each(['the editor', 'a browser', 'a terminal'])(
  'without a key there is no session, until the user signs in through %s',
  async (way) => {
    const [world, identity] = await Promise.all([makeWorld(), startIdentityProvider()]);
    world.configure(`chatgpt_issuer = "${identity.issuer}"\ncli_auth_credentials_store = "file"`);
    world.write('../bin/xdg-open', `#!/bin/sh\nprintf %s "$1" > "$HOME/part" && mv "$HOME/part" "$HOME/address"`);
    chmodSync(world.path('../bin/xdg-open'), 0o755);
    const capabilities = {
      auth: { terminal: way === 'a terminal' },
      ...(way === 'the editor' && { elicitation: { url: {} } }),
    };
    const editor = await startEditor(world, capabilities, { PATH: `${world.path('../bin')}:${world.env.PATH}` });
    const terminal = editor.hello.authMethods.find(({ type }) => type === 'terminal');
    expect(Boolean(terminal)).toBe(way === 'a terminal');
    await expect(editor.open()).rejects.toMatchObject({
      code: -32000,
      message: expect.stringContaining('OPENAI_API_KEY'),
    });
    await expect(editor.agent.request('authenticate', { methodId: 'api-key' })).rejects.toMatchObject({ code: -32000 });
    if (terminal)
      execFileSync(process.execPath, [reins, 'acp', ...terminal.args], {
        env: world.env,
        input: 'sk-typed\n',
        stdio: 'pipe',
      });
    else {
      editor.fill = ({ url }) => {
        world.write('../user/address', url);
        return { action: 'accept' };
      };
      const signedIn = editor.agent.request('authenticate', { methodId: 'chatgpt' });
      await expect.poll(() => world.exists('../user/address')).toBe(true);
      await identity.visit(world.read('../user/address'));
      await signedIn;
    }
    world.model.reply(say('In'));
    await editor.prompt((await editor.open()).sessionId);
    expect([editor.text(), world.model.requests[0].headers.authorization]).toEqual([
      'In',
      expect.stringMatching(terminal ? /sk-typed/ : /^Bearer ./),
    ]);
  },
);

test.each(['its input ends', 'SIGTERM'])('when %s, the turn is saved and nothing is left', async (how) => {
  const { world, model, editor, id } = await setUp();
  model.reply(exec('sleep 600'));
  editor.child.stdin.write('{oops\n');
  editor.prompt(id).catch(() => {});
  await expect.poll(world.processes).toContain('sleep 600');
  if (how === 'SIGTERM') editor.child.kill('SIGTERM');
  else editor.child.stdin.end();
  expect([await editor.exited, world.processes()]).toEqual([[0, null], []]);
  expect(await (await Server.start(world)).turns(id)).toMatchObject([{ status: 'interrupted' }]);
});
