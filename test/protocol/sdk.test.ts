import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020';
import { toStrictJsonSchema } from 'openai/lib/transform';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import * as mini from 'zod/mini';
import * as z3 from 'zod/v3';
import { root } from '../../scripts/lib/commands.mjs';
import type * as Sdk from '../../server/frontends/sdk';
import { copyCheckout, expectCommandWorks, npm, run, typeErrors } from '../support/package';
import { startListener, startRelay } from '../support/remote';
import {
  begin,
  call,
  escalate,
  exec,
  makeWorld,
  patch,
  png,
  refuse,
  say,
  used,
  type World,
  wait,
} from '../support/world';

const sdkPath = join(root, 'dist/sdk/index.js');
const sdk: typeof Sdk = createRequire(import.meta.url)(sdkPath);
const { tool, jsonSchema } = sdk;

async function connectTo(options: Parameters<typeof sdk.connect>[0]) {
  const reins = await sdk.connect(options);
  onTestFinished(() => reins.close());
  return reins;
}

const nothingInherited = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
const spawned = (world: World) => connectTo({ env: { ...nothingInherited, ...world.env } });
const remote = async (world: World) => {
  const { url, token } = await startListener(world);
  return connectTo({ url, token });
};

async function setUp(options: Sdk.StartOptions = {}, files = {}) {
  const world = await makeWorld({ files });
  const reins = await spawned(world);
  return { world, model: world.model, reins, thread: await reins.startThread({ cwd: world.cwd, ...options }) };
}

const failureOf = (promise: Promise<unknown>) =>
  promise.then(
    () => expect.unreachable('It did not reject.'),
    (error) => error,
  );
const rename = patch('*** Update File: a.txt', '@@', '-total', '+sum');
const statuses = ({ turns }: Sdk.Thread) => turns.map(({ status }) => status);

test.each([
  ['spawned', spawned],
  ['remote', remote],
])('on a %s server, a turn runs a command and a patch, which can be undone and redone', async (_, open) => {
  const world = await makeWorld({ files: { 'a.txt': 'total\n', 'shot.png': png } });
  const approve = vi.fn(() => true);
  const thread = await (await open(world)).startThread({ cwd: world.cwd, mode: 'ask', approve });
  world.model.reply(exec('echo ran > b.txt'), rename, say('Done'));
  const turn = await thread.run(['Go', { image: world.path('shot.png') }]);

  expect(turn).toMatchObject({ text: 'Done', output: undefined, warnings: [], usage: { totalTokens: 330 } });
  expect(turn.items.map(({ type }) => type)).toEqual(['userMessage', 'commandExecution', 'fileChange', 'agentMessage']);
  expect(approve.mock.calls).toMatchObject([
    [{ type: 'command', command: 'echo ran > b.txt' }, { turnId: turn.id }],
    [{ type: 'fileChange', changes: [{ path: world.path('a.txt') }] }, { threadId: thread.id }],
  ]);
  expect(JSON.stringify(world.model.requests[0].body)).toContain(`data:image/png;base64,${png.toString('base64')}`);
  expect((await thread.changes(turn)).files.map(({ kind }) => kind)).toEqual(['update', 'add']);
  expect(await thread.diff(turn)).toMatch(/-total\n\+sum\n.*b\.txt.*\+ran\n/s);

  await expect(thread.undo(undefined)).rejects.toThrow('Name a turn');
  expect(await thread.undo(turn)).toMatchObject({ fileCount: 2, conflictCount: 0 });
  expect([world.read('a.txt'), world.exists('b.txt')]).toEqual(['total\n', false]);
  await thread.redo();
  world.write('a.txt', 'my sum\n');
  expect((await thread.undo('all')).files.map(({ conflict }) => conflict)).toEqual([true, false]);
  expect(world.read('a.txt')).toBe('my sum\n');
  world.write('b.txt', 'mine\n');
  await expect(thread.redo()).rejects.toBeInstanceOf(sdk.RequestError);
  expect(world.read('b.txt')).toBe('mine\n');
});

test('only a plain yes approves, and a callback that throws stops the turn with its error', async () => {
  const { world, model, reins, thread } = await setUp({ mode: 'ask' });
  const questions = ['Which?', 'Why?'].map((question) => ({ id: question, question }));
  model.reply(exec('touch x'), call('request_user_input', { questions }), say('Declined'));
  await thread.run('Go');
  expect(model.outputs()[1]).toContain('There was no answer');

  const ask = ({ question }) => (question === 'Which?' ? 'This' : undefined);
  expect(await reins.resumeThread(thread.id, { approve: () => 'no' as never, ask })).toBe(thread);
  model.reply(escalate('touch x'), call('request_user_input', { questions }), say('Declined'));
  await thread.run('Go');
  expect(JSON.parse(model.outputs()[3]).answers).toEqual({ 'Which?': { answers: ['This'] }, 'Why?': { answers: [] } });

  const bug = new Error('A bug');
  await reins.resumeThread(thread.id, { approve: () => Promise.reject(bug) });
  model.reply(exec('touch x'));
  expect(await failureOf(thread.run('Go'))).toBe(bug);
  await reins.resumeThread(thread.id, { approve: () => 'cancel' });
  model.reply(exec('touch x'));
  await expect(thread.run('Go')).rejects.toBeInstanceOf(sdk.TurnInterruptedError);
  expect([statuses(thread), world.exists('x')]).toEqual([
    ['completed', 'completed', 'interrupted', 'interrupted'],
    false,
  ]);

  await thread.configure({ mode: 'auto', effort: 'low' });
  model.reply(exec('touch x'), say('Done'));
  await thread.run('Go');
  expect([thread.mode, world.exists('x'), model.requests.at(-1).body.reasoning.effort]).toEqual(['auto', true, 'low']);
});

test("tools get checked arguments, and their failures are the model's to read", async () => {
  const add = vi.fn(({ a, b }) => ({ sum: a + b }));
  const plain = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] };
  const tools = {
    add: tool({ description: 'Adds.', input: z.object({ a: z.number(), b: z.number().default(1) }), run: add }),
    greet: tool({ description: 'Greets.', input: jsonSchema<{ name: string }>(plain), run: ({ name }) => name }),
    old: tool({ description: 'Old.', input: jsonSchema(plain, z3.object({ name: z3.string() })), run: () => {} }),
    broken: tool({ description: 'Fails.', run: () => Promise.reject(new Error('The tracker is down')) }),
    huge: tool({ description: 'Too much.', run: () => 'x'.repeat(70_000_000) }),
    draw: tool({ description: 'Draws.', run: () => png }),
  };
  const { model, reins, thread } = await setUp({ tools });
  const calls = [
    ['add', { a: 2 }, '{"sum":3}'],
    ['add', { a: 'two' }, 'not valid: a: Invalid input: expected number'],
    ['greet', { name: 'you' }, 'you'],
    ['greet', { name: 1 }, 'not valid: name: must be string'],
    ['old', {}, 'not valid: name: Required'],
    ['broken', {}, 'The tracker is down'],
    ['huge', {}, 'over the limit'],
  ] as const;
  model.reply([...calls.map(([name, args]) => call(name, args)), call('draw', {})], say('Done'));
  await thread.run('Go');
  expect(model.outputs()).toMatchObject([
    ...calls.map(([, , output]) => expect.stringContaining(output)),
    { image_url: expect.stringContaining('data:image/png') },
  ]);
  expect(add).toHaveBeenCalledOnce();

  const withInput = (input) => reins.startThread({ tools: { bad: { description: '', input, run() {} } } });
  await expect(withInput(z.string())).rejects.toThrow('must be an object');
  await expect(withInput(mini.object({}))).rejects.toThrow('cannot describe itself');
});

test('an output schema is sent as strict structured output takes it, and the answer comes back in its own shape', async () => {
  const { model, thread } = await setUp();
  const Tree = z.object({
    name: z.string().min(1),
    get children() {
      return z.array(Tree).optional();
    },
  });
  const Step = z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('edit'), note: z.string().optional() }),
    z.object({ kind: z.literal('run'), note: z.string().nullish() }),
  ]);
  const Mixed = z.object({
    counts: z.record(z.string(), z.int()),
    span: z.tuple([z.number(), z.string()]),
    level: z.enum(['low', 'high']).default('low'),
    length: z.string().transform((text) => text.length),
    links: z.tuple([z.url(), z.email()]),
  });
  const links = ['https://example.invalid/', 'a@example.invalid'];
  const [edit, ran] = ['edit', 'run'].map((kind) => ({ kind, note: null }));
  const plain = { type: 'object', properties: { a: { $ref: '#/definitions/a' } }, definitions: { a: { enum: [1] } } };
  for (const [output, answer, expected] of [
    [Tree, { name: 'a', children: [{ name: 'b', children: null }] }, { name: 'a', children: [{ name: 'b' }] }],
    [z.array(Step), { value: [edit, ran] }, [{ kind: 'edit' }, ran]],
    [z.boolean(), { value: false }, false],
    [
      Mixed,
      { counts: [{ key: 'a', value: 1 }], span: [1, 'b'], level: null, length: 'four', links },
      { counts: { a: 1 }, span: [1, 'b'], level: 'low', length: 4, links },
    ],
    [plain, { a: null }, {}],
  ] as const) {
    model.reply(say(JSON.stringify(answer)));
    expect((await thread.run('Go', { output })).output).toStrictEqual(expected);
    const { schema, strict } = model.requests.at(-1).body.text.format;
    // OpenAI's own library finds nothing to refuse or to mend in it.
    expect([strict, toStrictJsonSchema(schema)]).toEqual([true, schema]);
    expect(new Ajv2020({ validateFormats: false }).validate(schema, answer)).toBe(true);
  }

  model.reply(say('```json\n{"name": ""}\n```'), say('I cannot.'));
  await expect(thread.run('Go', { output: Tree })).rejects.toThrow('name: Too small');
  expect(await failureOf(thread.run('Go', { output: Tree }))).toMatchObject({ name: 'OutputError', text: 'I cannot.' });
  await expect(thread.run('Go', { output: z.object({ extra: z.any() }) })).rejects.toThrow('extra can be anything');
});

test('an abort, a break and a close each stop the turn before they return', async () => {
  const { world, model, thread } = await setUp();
  const controller = new AbortController();
  const reason = new Error('Enough');
  model.reply(exec('sleep 600', { yield_time_ms: 30_000 }));
  const aborted = failureOf(thread.run('Go', { signal: controller.signal }));
  await expect.poll(world.processes).toContain('sleep 600');
  const waiting = new AbortController();
  const neverSent = failureOf(thread.run('Later', { signal: waiting.signal }));
  waiting.abort('Never mind');
  expect(await neverSent).toBe('Never mind');
  controller.abort(reason);
  expect(await aborted).toBe(reason);
  expect([statuses(thread), world.processes()]).toEqual([['interrupted'], []]);
  expect(await failureOf(thread.run('Go', { signal: controller.signal }))).toBe(reason);

  model.reply([begin('Half'), wait()]);
  const stream = thread.stream('Go');
  for await (const { method } of stream) if (method === 'item/agentMessage/delta') break;
  expect(statuses(thread)).toEqual(['interrupted', 'interrupted']);
  await expect(stream.result).rejects.toBeInstanceOf(sdk.TurnInterruptedError);

  model.reply([begin('Half'), wait()]);
  const closed = failureOf(thread.run('Go'));
  await expect.poll(() => model.requests.length).toBe(3);
  await thread.close();
  expect([(await closed).message, statuses(thread)[2]]).toEqual(['The thread has been closed.', 'interrupted']);
  await expect(thread.run('Go')).rejects.toThrow('has been closed');
});

test('runs at once take a turn each, and steering joins the running one', async () => {
  const { model, thread } = await setUp();
  const steered = Promise.withResolvers<void>();
  model.reply([wait(steered.promise), say('Draft')], say('First'), refuse(400, { message: 'No such thing' }), [
    used(500),
    say('{"value":3}'),
  ]);
  const runs = Promise.all([
    thread.run('One'),
    failureOf(thread.run('Two')),
    thread.run('Three', { output: z.number() }),
  ]);
  await expect.poll(() => model.requests.length).toBe(1);
  expect(await thread.steer('And also')).toBe(true);
  steered.resolve();
  const [first, second, third] = await runs;
  expect(first.items.filter(({ type }) => type === 'userMessage')).toHaveLength(2);
  expect(first).toMatchObject({ text: 'First', usage: { inputTokens: 200 } });
  expect(second).toBeInstanceOf(sdk.TurnFailedError);
  expect(second).toMatchObject({ kind: 'badRequest', message: expect.stringContaining('No such thing') });
  expect(third).toMatchObject({ output: 3, usage: { inputTokens: 500 } });
  expect(await thread.steer('Too late')).toBe(false);

  model.reply(wait());
  const justAsked = failureOf(thread.run('Four'));
  expect(await thread.steer('At once')).toBe(true);
  await thread.interrupt();
  expect(await justAsked).toBeInstanceOf(sdk.TurnInterruptedError);
});

test('threads are listed, resumed and forked by a later server', async () => {
  const { world, model, reins, thread } = await setUp();
  model.reply(say('A'), say('B'), say('Summary'), say('C'), say('D'));
  const first = await thread.run('One');
  await thread.run('Two');
  await reins.request('thread/compact/start', { threadId: thread.id });
  await expect.poll(() => statuses(thread)[2]).toBe('completed');
  for (let count = 0; count < 210; count++) await reins.startThread({ cwd: world.root });
  await reins.close();
  await expect(thread.run('Three')).rejects.toBeInstanceOf(sdk.ConnectionError);

  const later = await spawned(world);
  expect(await Array.fromAsync(later.listThreads())).toHaveLength(211);
  expect(await Array.fromAsync(later.listThreads({ cwd: world.cwd }))).toMatchObject([{ id: thread.id }]);
  expect((await (await later.resumeThread(thread.id)).run('Three')).usage.totalTokens).toBe(110);
  const fork = await later.forkThread(thread.id, { lastTurn: first });
  expect((await fork.run('Other')).usage.totalTokens).toBe(110);
  expect(model.texts().slice(-3)).toEqual(['One', 'A', 'Other']);
});

test('wrong arguments and lost servers give errors that name the cause', async () => {
  const { world, model, reins, thread } = await setUp();
  const { url, token, stop } = await startListener(world);
  for (const [attempt, name, message] of [
    [() => sdk.connect({ executable: world.path('missing') }), 'ConnectionError', 'ENOENT'],
    [() => sdk.connect({ env: world.env, args: ['--wrong'] }), 'ConnectionError', '--wrong'],
    [() => sdk.connect({ url, token: 'wrong' }), 'ConnectionError', 'does not accept the token'],
    [() => sdk.connect({ url: undefined }), 'ReinsError', '`url` is empty'],
    [() => reins.startThread({ mode: 'readonly' as never }), 'ReinsError', 'The modes are'],
    [() => reins.startThread({ cwd: world.path('missing') }), 'RequestError', 'no directory'],
    [() => reins.resumeThread('unknown'), 'RequestError', 'unknown'],
    [() => thread.run([{ image: world.path('missing.png') }]), 'ReinsError', 'missing.png'],
    [() => thread.run('x'.repeat(70_000_000)), 'RequestError', 'over the limit'],
  ] as const)
    expect(await failureOf(attempt())).toMatchObject({ name, message: expect.stringContaining(message) });

  const far = await (await connectTo({ url, token, reconnectMs: 100 })).startThread();
  model.reply(wait());
  const lost = failureOf(far.run('Go'));
  await expect.poll(() => model.requests.length).toBe(1);
  await stop('SIGKILL');
  expect(await lost).toBeInstanceOf(sdk.ConnectionError);
});

test('through cuts, each callback is called once, and the stream and the result are whole', async () => {
  const world = await makeWorld({ files: { 'a.txt': 'total\n' } });
  const listener = await startListener(world);
  const relay = await startRelay(listener.url);
  const reins = await connectTo({ url: relay.url, token: listener.token });
  const cutting = <T>(answer: T) =>
    vi.fn(async () => {
      const before = relay.connections;
      relay.cut();
      await vi.waitUntil(() => relay.connections > before, 15_000);
      return answer;
    });
  const [approve, ask, look] = [cutting(true), cutting('Yes'), cutting('Seen')];
  const tools = { look: { description: 'Looks.', run: look } };
  const thread = await reins.startThread({ cwd: world.cwd, mode: 'ask', approve, ask, tools });
  const pieces = Array.from({ length: 50 }, (_, index) => `${index} `);
  world.model.reply(
    exec('echo ran >> b.txt'),
    call('look', {}),
    call('request_user_input', { questions: [{ id: 'q', question: 'Sure?' }] }),
    rename,
    say(pieces.join(''), { pieces, gapMs: 5 }),
  );

  const stream = thread.stream('Go');
  relay.cut();
  let text = '';
  for await (const { method, params } of stream) {
    if (method !== 'item/agentMessage/delta') continue;
    if (!text) relay.cut();
    text += params.delta;
  }
  const turn = await stream.result;
  expect([text, turn.text, turn.usage.totalTokens]).toEqual([pieces.join(''), text, 550]);
  expect([approve, ask, look].map(({ mock }) => mock.calls.length)).toEqual([2, 1, 1]);
  expect([world.read('a.txt'), world.read('b.txt'), world.model.outputs()[1]]).toEqual(['sum\n', 'ran\n', 'Seen']);
  expect(await thread.diff(turn)).toContain('+sum');
});

test("a client without callbacks leaves another's approval alone, and its run waits for that turn", async () => {
  const world = await makeWorld();
  const { url, token } = await startListener(world);
  const decision = Promise.withResolvers<boolean>();
  const approve = vi.fn(() => decision.promise);
  const thread = await (await connectTo({ url, token })).startThread({ cwd: world.cwd, mode: 'ask', approve });
  world.model.reply(exec('touch x'), say('First'), say('Second'));
  const first = thread.run('One');
  await expect.poll(() => approve.mock.calls.length).toBe(1);
  const other = await (await connectTo({ url, token })).resumeThread(thread.id);
  const second = other.run('Two');
  await other.changes('all');
  decision.resolve(true);
  await other.idle();
  expect([(await first).text, (await second).text, world.exists('x')]).toEqual(['First', 'Second', true]);
  expect((await second).usage.totalTokens).toBe(110);
});

test('a run waits for a turn that another server has, and goes on once that server is gone', async () => {
  const { world, model, reins, thread } = await setUp();
  model.reply(wait(), say('Mine'));
  const first = failureOf(thread.run('One'));
  await expect.poll(() => model.requests.length).toBe(1);
  const other = await (await spawned(world)).resumeThread(thread.id);
  const second = other.run('Two');
  await reins.close();
  expect(await first).toBeInstanceOf(sdk.ReinsError);
  expect([(await second).text, statuses(other)]).toEqual(['Mine', ['interrupted', 'completed']]);
});

test('a script that never closes exits when it is idle, and leaves no process', async () => {
  const world = await makeWorld();
  const listener = await startListener(world);
  const relay = await startRelay(listener.url);
  const start = (options: object, rest: string) => {
    const script = `require(${JSON.stringify(sdkPath)}).connect(${JSON.stringify(options)}).then(async (reins) => {
      const thread = await reins.startThread();
      console.log((await thread.run('Go')).text);
      ${rest}
    })`;
    const child = spawn(process.execPath, ['-e', script], { cwd: world.cwd, env: world.env, detached: true });
    onTestFinished(() => void child.kill('SIGKILL'));
    return { child, said: async () => String(await once(child.stdout, 'data')), exited: once(child, 'exit') };
  };

  world.model.reply(exec('sleep 600', { yield_time_ms: 250 }), say('Done'));
  const forgetful = start({}, '');
  expect([await forgetful.said(), await forgetful.exited]).toEqual(['Done\n', [0, null]]);
  await expect.poll(world.processes).toEqual([]);

  // Ctrl+C goes to the whole process group, and is the script's to handle.
  world.model.reply(say('Done'), wait(), say('Still here'));
  const careful = start(
    {},
    `const controller = new AbortController();
    process.once('SIGINT', () => controller.abort());
    await thread.run('Go', { signal: controller.signal }).catch(() => {});
    console.log((await thread.run('Go')).text);`,
  );
  await careful.said();
  await expect.poll(() => world.model.requests.length).toBe(4);
  process.kill(-careful.child.pid, 'SIGINT');
  expect([await careful.said(), await careful.exited]).toEqual(['Still here\n', [0, null]]);

  // Nor does a remote server hold it, whether that is there or is being dialled again.
  for (const isDown of [false, true]) {
    world.model.reply(say('Done'));
    const far = start({ url: relay.url, token: listener.token }, 'process.stdin.resume();');
    await far.said();
    relay.isDown = isDown;
    if (isDown) relay.cut();
    far.child.stdin.end();
    expect(await far.exited).toEqual([0, null]);
  }
});

describe('installed from `npm pack`', () => {
  const base = mkdtempSync('/var/tmp/reins-');
  const [source, consumer] = ['source', 'my app'].map((name) => join(base, name));
  // Below the consumer, which itself has neither zod nor Node's typings.
  const examples = join(consumer, 'examples');
  const page = readFileSync(join(root, 'docs/sdk.md'), 'utf8');
  const blocks = [...page.matchAll(/^```ts ?(.*)\n([\s\S]*?)^```/gm)].map(([, name, code]) => ({ name, code }));
  let exampleErrors: string;

  afterAll(() => rmSync(base, { recursive: true, force: true }));
  beforeAll(async () => {
    await copyCheckout(source);
    symlinkSync(join(root, 'node_modules'), join(source, 'node_modules'));
    await npm(source, 'pack', '--offline', '--pack-destination', base);
    mkdirSync(join(examples, 'node_modules'), { recursive: true });
    writeFileSync(join(consumer, 'package.json'), '{ "type": "module" }');
    const tarball = readdirSync(base).find((name) => name.endsWith('.tgz'));
    await npm(consumer, 'install', '--offline', '--cache', join(base, 'cache'), join(base, tarball));

    for (const name of ['zod', '@types'])
      symlinkSync(join(root, 'node_modules', name), join(examples, 'node_modules', name));
    for (const { name, code } of blocks) writeFileSync(join(examples, `${name}.ts`), code);
    writeFileSync(
      join(examples, 'inferred.ts'),
      `import { type Thread, tool } from 'reins/sdk';
      import * as z from 'zod';
      import { same } from '../same.js';
      declare const thread: Thread;
      const schema = z.object({ size: z.string().transform((text) => text.length) });
      same<{ size: number }>()((await thread.run('', { output: schema })).output, true);
      same<{ size: number }>()((await thread.stream('', { output: schema }).result).output, true);
      tool({ description: '', input: schema, run: (args) => same<{ size: number }>()(args, true) });`,
    );
    writeFileSync(
      join(consumer, 'same.ts'),
      `type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
      export const same = <Wanted>() => <Given>(_: Given, __: Same<Given, Wanted>) => {};`,
    );
    const files = readdirSync(examples).filter((name) => name.endsWith('.ts'));
    exampleErrors = await typeErrors(examples, '--module', 'nodenext', '--types', 'node', ...files);
  }, 180_000);

  test('the package holds no source, its command runs, and the VSIX does without the SDK', async () => {
    expect(readdirSync(join(consumer, 'node_modules/reins')).join(' ')).toBe(
      'CHANGELOG.md LICENSE README.md dist docs package.json',
    );
    expect(readdirSync(join(consumer, 'node_modules/reins/dist'))).toContain('THIRD-PARTY-NOTICES.txt');
    await expectCommandWorks(consumer, await makeWorld());
    const both = `const { ReinsError } = require('reins/sdk');
      import('reins/sdk').then((sdk) => console.log(sdk.ReinsError === ReinsError))`;
    expect((await run(process.execPath, ['-e', both], { cwd: consumer })).stdout).toBe('true\n');
    const { stdout } = await run(join(root, 'node_modules/.bin/vsce'), ['ls', '--no-dependencies'], { cwd: source });
    expect(stdout.split('\n')).toEqual(
      expect.arrayContaining(['dist/reins.js', expect.stringMatching(/^dist\/server\/start-/), 'dist/native/rg']),
    );
    expect(stdout).not.toContain('dist/sdk');
  });

  test('the typings stand alone, and are exact', async () => {
    const code = `import { type Item, type Mode, type Reins, type TurnFailedError, jsonSchema, tool } from 'reins/sdk';
      import { same } from './same.js';
      export async function use(reins: Reins, failure: TurnFailedError) {
        await using thread = await reins.startThread({ approve: (it) => it.type === 'command' && it.command === 'ls' });
        const turn = await thread.run('', { signal: new AbortController().signal });
        same<undefined>()(turn.output, true);
        same<number>()(turn.usage.inputTokens, true);
        same<Item[]>()(turn.items, true);
        same<Mode>()(thread.mode, true);
        same<unknown>()((await thread.run('', { output: { type: 'string' } })).output, true);
        same<string[]>()((await thread.run('', { output: jsonSchema<string[]>({}) })).output, true);
        same<boolean>()((await thread.undo(turn)).files[0].conflict, true);
        same<string>()((await reins.request('thread/read', { threadId: '' })).thread.cwd, true);
        for await (const { method, params } of thread.stream(''))
          if (method === 'item/agentMessage/delta') same<string>()(params.delta, true);
        tool({ description: '', input: { type: 'object' }, run: (args) => same<unknown>()(args, true) });
        // @ts-expect-error
        reins.request('thread/read', { threadId: 1 });
        // @ts-expect-error
        reins.startThread({ mode: 'readonly' });
        // @ts-expect-error
        reins.startThread({ approve: () => 'yes' });
        // @ts-expect-error
        failure.kind === 'unheardOf';
      }`;
    for (const name of ['use.ts', 'use.cts']) writeFileSync(join(consumer, name), code);
    expect(await typeErrors(consumer, '--noEmit', '--module', 'nodenext', 'use.ts', 'use.cts')).toBe('');
    const bundler = ['--module', 'esnext', '--moduleResolution', 'bundler', '--exactOptionalPropertyTypes'];
    expect(await typeErrors(consumer, '--noEmit', ...bundler, 'use.ts')).toBe('');
    const typings = join(consumer, 'node_modules/reins/dist/sdk');
    for (const name of readdirSync(typings).filter((each) => each.endsWith('.d.ts')))
      expect(readFileSync(join(typings, name), 'utf8').replace(/\/\*.*?\*\//gs, ''), name).not.toMatch(/\bany\b/);
  });

  const scripts: Record<string, { replies: unknown[]; prints: RegExp; leaves?: string }> = {
    'first-turn': { replies: [rename, say('They pass.')], prints: /^They pass. 220\n$/, leaves: 'sum\n' },
    stream: {
      replies: [exec('ls'), say('A margin', { pieces: ['A ', 'margin'] })],
      prints: /^\$ ls\nA margin\ncompleted/,
    },
    output: {
      replies: [say('{"value":[{"file":"a.txt","line":null,"severity":"high"}]}')],
      prints: /^high a.txt anywhere\n$/,
    },
    tools: {
      replies: [call('read_ticket', { id: 7 }), rename, exec('rm a.txt'), say('Fixed.')],
      prints: /^Fixed.\n$/,
      leaves: 'sum\n',
    },
    undo: { replies: [rename, say('Done')], prints: /^update .*a.txt 1 1\n.*\+sum\n\n$/s, leaves: 'sum\n' },
    threads: { replies: [say('Earlier'), say('Less')], prints: /^Make the tests pass. Less\n$/ },
    remote: { replies: [rename, say('They pass.')], prints: /^They pass.\n$/, leaves: 'sum\n' },
    errors: {
      replies: [rename, refuse(401, { message: 'The key has expired' })],
      prints: /^unauthorized .*has expired/s,
    },
  };

  test("the manual's examples compile, and each is run below", () => {
    expect(exampleErrors).toBe('');
    expect(blocks.map(({ name }) => name)).toEqual(Object.keys(scripts));
  });

  test.each(Object.entries(scripts))('the example %s runs', async (name, { replies, prints, leaves = 'total\n' }) => {
    const world = await makeWorld({ files: { 'a.txt': 'total\n', 'screenshot.png': png } });
    const listener = name === 'remote' ? await startListener(world) : undefined;
    const env = { ...world.env, REINS_URL: listener?.url, REINS_TOKEN: listener?.token, PROJECT: world.cwd };
    const example = (file: string) => run(process.execPath, [join(examples, `${file}.js`)], { cwd: world.cwd, env });
    world.model.reply(...replies);
    if (name === 'threads') await example('first-turn');
    expect(await example(name)).toMatchObject({ stdout: expect.stringMatching(prints), stderr: '' });
    expect([world.read('a.txt'), world.processes()]).toEqual([leaves, []]);
  });
});
