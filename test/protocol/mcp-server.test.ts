import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OldTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { reins, Server } from '../support/server';
import { escalate, exec, makeWorld, patch, refuse, say, type World, wait } from '../support/world';

const clients = ['the older SDK', 'the 2025 protocol', 'the 2026 protocol'] as const;
const yes = { action: 'accept', content: { allow: true } };

interface HostOptions {
  kind?: (typeof clients)[number];
  args?: string[];
  cwd?: string;
  /** Without it, the client has no elicitation. */
  answer?: (message: string) => unknown;
}

async function startHost(world: World, { kind = 'the 2026 protocol', args = [], cwd, answer }: HostOptions = {}) {
  const server = {
    command: process.execPath,
    args: [reins, 'mcp-server', ...args],
    cwd: cwd ?? world.cwd,
    env: world.env,
  };
  const [info, capabilities] = [{ name: 'tests', version: '1' }, answer ? { elicitation: {} } : {}];
  const isOld = kind === 'the older SDK';
  const mode = kind === 'the 2026 protocol' ? { pin: '2026-07-28' } : 'legacy';
  const client = isOld
    ? new OldClient(info, { capabilities })
    : new Client(info, { capabilities, versionNegotiation: { mode } });
  if (answer)
    client.setRequestHandler(isOld ? ElicitRequestSchema : 'elicitation/create', ({ params }) =>
      answer(params.message),
    );
  const transport = isOld ? new OldTransport(server) : new StdioClientTransport(server);
  await client.connect(transport);
  onTestFinished(() => client.close());
  // From then on, the clients check each result against the output schema.
  const { tools } = await client.listTools();
  const call = (name: string, args: object, options = {}) =>
    client.callTool({ name, arguments: { prompt: 'Go', ...args } }, ...(isOld ? [undefined, options] : [options]));
  return { tools, call };
}

const textOf = (result) => result.content.map(({ text }) => text).join('\n');
const refusal = (words: string) => ({
  isError: true,
  content: expect.arrayContaining([{ type: 'text', text: expect.stringContaining(words) }]),
});

describe.each(clients)('with %s', (kind) => {
  test('a turn runs a command and a patch, a failure keeps its thread, and a reply goes on', async () => {
    const world = await makeWorld({ files: { 'a.txt': 'old\n' } });
    const { call, tools } = await startHost(world, { kind });
    expect(tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties)])).toEqual([
      ['reins', ['prompt', 'cwd', 'model', 'sandbox', 'approval-policy']],
      ['reins-reply', ['threadId', 'prompt']],
    ]);
    world.model.reply(
      exec('echo made > b.txt'),
      patch('*** Update File: a.txt', '-old', '+new'),
      escalate('touch ../out'),
      say('Done'),
    );
    const progress = [];
    const first = await call('reins', { model: 'other' }, { onprogress: ({ message }) => progress.push(message) });
    const { threadId, content } = first.structuredContent;
    expect(content).toMatch(/^Done\n\nDeclined, because .* no elicitation\): \$ touch \.\.\/out$/);
    expect([first.isError, textOf(first)]).toEqual([undefined, `${content}\nthreadId: ${threadId}`]);
    expect([world.read('a.txt'), world.read('b.txt'), world.exists('../out')]).toEqual(['new\n', 'made\n', false]);
    expect(progress).toEqual(expect.arrayContaining(['$ echo made > b.txt', 'Edit a.txt']));

    world.model.reply(refuse(400, { message: 'Not today.' }), say('Again'));
    expect(await call('reins-reply', { threadId })).toMatchObject({
      ...refusal('Not today.'),
      structuredContent: { threadId },
    });
    expect((await call('reins-reply', { threadId })).structuredContent).toEqual({ threadId, content: 'Again' });
    expect([world.model.texts().includes('Done'), world.model.requests.at(-1).body.model]).toEqual([true, 'other']);
  });

  test('only a yes approves, and the question shows all of what would happen', async () => {
    const world = await makeWorld({ files: { 'a.txt': 'old\n' } });
    const answers = [
      { action: 'accept', content: { allow: false } },
      { action: 'decline' },
      { action: 'cancel' },
      yes,
      yes,
    ];
    const questions = [];
    const answer = (message) => answers[questions.push(message) - 1];
    const { call } = await startHost(world, { kind, answer });
    const long = `touch yes # ${'x'.repeat(5000)}\u202e\x1b[2K\ntrue`;
    world.model.reply(
      ...['no1', 'no2', 'no3'].map((name) => exec(`touch ${name}`)),
      exec(long),
      patch('*** Add File: huge', `+${'x'.repeat(100_000)}`),
      patch('*** Update File: a.txt', '-old', '+new\u200b'),
      say('Done'),
    );
    const { content } = (await call('reins', { 'approval-policy': 'untrusted' })).structuredContent;
    expect(['no1', 'no2', 'no3', 'huge', 'yes'].filter(world.exists)).toEqual(['yes']);
    expect(world.read('a.txt')).toBe('new\u200b\n');
    expect(questions[3]).toContain(`in ${world.cwd} (2 lines below).`);
    expect(questions[3]).toContain(`${'x'.repeat(5000)}\\u{202e}\\u{1b}[2K\ntrue`);
    expect(questions[4]).toMatch(/Edit a\.txt\n@@.*\n-old\n\+new\\u\{200b\}$/);
    expect(content.match(/the user did not allow it/g)).toHaveLength(3);
    expect(content).toContain('too long to show the user whole: Add huge');
  });

  test('progress goes on through a silent command, and cancelling stops it', async () => {
    const world = await makeWorld();
    const { call } = await startHost(world, { kind, answer: () => yes });
    world.model.reply(exec('sleep 600'), say('Back'));
    const [progress, cancel] = [[], new AbortController()];
    const options = { signal: cancel.signal, onprogress: ({ message }) => progress.push(message) };
    const cancelled = call('reins', { 'approval-policy': 'untrusted' }, options).catch(() => 'cancelled');
    await expect.poll(world.processes).toContain('sleep 600');
    progress.length = 0;
    await expect.poll(() => progress).toContain('$ sleep 600');
    cancel.abort();
    expect(await cancelled).toBe('cancelled');
    await expect.poll(world.processes).not.toContain('sleep 600');
    const server = await Server.start(world);
    const [{ id: threadId }] = (await server.request('thread/list')).data;
    expect((await call('reins-reply', { threadId })).structuredContent.content).toBe('Back');
    expect((await server.turns(threadId)).map(({ status }) => status)).toEqual(['interrupted', 'completed']);
  });

  test('a call that is given up with its question open runs nothing, and frees its thread', async () => {
    const world = await makeWorld();
    const cancel = new AbortController();
    const { call } = await startHost(world, { kind, answer: () => new Promise(() => cancel.abort()) });
    world.model.reply(say('Hello'), escalate('touch out'), say('Back'));
    const { threadId } = (await call('reins', {})).structuredContent;
    const givenUp = call('reins-reply', { threadId }, { signal: cancel.signal }).catch(() => {});
    await Promise.race([givenUp, once(cancel.signal, 'abort')]);
    expect((await call('reins-reply', { threadId })).structuredContent.content).toBe('Back');
    expect(world.exists('out')).toBe(false);
  });
});

test('the eleventh question of a call is declined, so that the newer client still gets its result', async () => {
  const world = await makeWorld();
  const { call } = await startHost(world, { answer: () => yes });
  world.model.reply(
    Array.from({ length: 11 }, () => exec('echo >> count')),
    say('Done'),
  );
  expect(textOf(await call('reins', { 'approval-policy': 'untrusted' }))).toMatch(
    /^Done\n\nDeclined, because one call can ask only 10/,
  );
  expect(world.read('count')).toHaveLength(10);
});

test('two threads work at once, the calls of one take turns, and a finished thread is left', async () => {
  const world = await makeWorld({ config: 'thread_unload_delay_secs = 0' });
  const { call } = await startHost(world);
  const contents = async (...calls) =>
    (await Promise.all(calls)).map(({ structuredContent }) => structuredContent.content);
  const held = Promise.withResolvers();
  world.model.reply([wait(held.promise), say('Slow')], say('Quick'), say('First'), say('Second'));
  const slow = call('reins', {});
  await expect.poll(() => world.model.requests).toHaveLength(1);
  expect(await contents(call('reins', {}))).toEqual(['Quick']);
  held.resolve(undefined);
  const { threadId } = (await slow).structuredContent;
  expect(
    await contents(call('reins-reply', { threadId, prompt: 'One' }), call('reins-reply', { threadId, prompt: 'Two' })),
  ).toEqual(['First', 'Second']);
  expect(world.model.texts().slice(-4)).toEqual(['Slow', 'One', 'First', 'Two']);

  // A background command ends when its thread is unloaded, which needs the thread to have been left.
  world.model.reply(exec('sleep 600', { yield_time_ms: 300 }), say('Started'));
  await call('reins-reply', { threadId });
  await expect.poll(world.processes).not.toContain('sleep 600');
});

test('no call gets looser permissions than the user has configured, on a new thread or a stored one', async () => {
  const world = await makeWorld();
  const server = await Server.start(world);
  const stored = {
    'sandbox_mode="danger-full-access"': await server.startThread('fullAccess'),
    network_access: await server.startThread('auto', { config: { 'sandbox_workspace_write.network_access': true } }),
    writable_roots: await server.startThread('auto', {
      config: { 'sandbox_workspace_write.writable_roots': [world.user] },
    }),
    '--root': await server.startThread('auto', { cwd: world.user }),
  };
  const { call } = await startHost(world);
  for (const [cure, threadId] of Object.entries(stored))
    expect(await call('reins-reply', { threadId })).toMatchObject(refusal(cure));
  expect(await call('reins', { sandbox: 'danger-full-access' })).toMatchObject(
    refusal(join(world.home, 'config.toml')),
  );
  expect(await call('reins', { approval_policy: 'untrusted' })).toMatchObject(refusal('approval_policy'));
  expect(await call('reins-reply', { threadId: 'none' })).toMatchObject(refusal('Thread not found'));

  const asking = await startHost(world, { args: ['-c', 'approval_policy="untrusted"'] });
  expect(await asking.call('reins', { 'approval-policy': 'never' })).toMatchObject(refusal('approval_policy="never"'));
  const shut = await startHost(world, { args: ['-c', 'approval_policy="never"', '-c', 'sandbox_mode="read-only"'] });
  expect(await shut.call('reins', { 'approval-policy': 'on-request' })).toMatchObject(refusal('Refused'));
  expect(await shut.call('reins', { sandbox: 'workspace-write' })).toMatchObject(refusal('Refused'));

  const free = await startHost(world, { args: ['-c', 'sandbox_mode="danger-full-access"'] });
  world.model.reply(say('Allowed'));
  expect(textOf(await free.call('reins-reply', { threadId: Object.values(stored)[0] }))).toContain('Allowed');
});

test('a call writes only where the user has let it, and reads anywhere', async () => {
  const files = [
    '.git/hooks/x',
    'sub/x',
    '../other/.git/x',
    '../plain/x',
    '../user/.git/x',
    '../user/notes/x',
    '../user/.nvm/.git/x',
  ];
  const world = await makeWorld({ files: Object.fromEntries(files.map((name) => [name, ''])) });
  symlinkSync(world.user, world.path('link'));
  const places = [
    '.',
    'sub',
    '.git/hooks',
    'link',
    '..',
    '../other',
    '../plain',
    '../user',
    '../user/notes',
    '../user/.nvm',
  ];
  async function allowed(options: HostOptions, args = {}) {
    const { call } = await startHost(world, options);
    const found = [];
    for (const place of places) {
      world.model.reply(say('Done'));
      const result = await call('reins', { cwd: world.path(place), ...args });
      if (result.isError) expect(result).toMatchObject(refusal('--root DIR'));
      else found.push(place);
    }
    return found;
  }
  expect(await allowed({})).toEqual(['.', 'sub']);
  world.write('../user/.host/x', '');
  expect(await allowed({ cwd: join(world.user, '.host') })).toEqual(['.', 'sub', '../other']);
  expect(await allowed({ cwd: world.user })).toEqual(['.', 'sub', '../other']);
  expect(await allowed({ args: ['--root', '../plain', '--root', '~/notes'] })).toEqual(['../plain', '../user/notes']);
  expect(await allowed({}, { sandbox: 'read-only' })).toEqual(places);
});

test.each(['its input ends', 'SIGTERM'])(
  'bad lines are answered, and when %s the turn is saved and nothing is left',
  async (how) => {
    const world = await makeWorld();
    world.model.reply(exec('sleep 600'));
    const child = spawn(process.execPath, [reins, 'mcp-server'], { cwd: world.cwd, env: world.env });
    onTestFinished(() => void child.kill('SIGKILL'));
    let output = '';
    child.stdout.on('data', (chunk) => {
      output += chunk;
    });
    const request = (id, method, params) => `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;
    child.stdin.write('{oops\n[1]\n');
    child.stdin.write(
      request(1, 'initialize', {
        protocolVersion: '2025-06-18',
        capabilities: {},
        clientInfo: { name: 't', version: '1' },
      }),
    );
    child.stdin.write(request(2, 'tools/call', { name: 'reins', arguments: { prompt: 'Go' } }));
    await expect.poll(world.processes).toContain('sleep 600');
    if (how === 'SIGTERM') child.kill('SIGTERM');
    else child.stdin.end();
    expect(await once(child, 'close')).toEqual([0, null]);
    const messages = output
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(messages.slice(0, 3).map(({ id, error }) => error?.code ?? id)).toEqual([-32700, -32600, 1]);
    expect(world.processes()).toEqual([]);
    const server = await Server.start(world);
    const [{ id }] = (await server.request('thread/list')).data;
    expect(await server.turns(id)).toMatchObject([{ status: 'interrupted' }]);
  },
);
