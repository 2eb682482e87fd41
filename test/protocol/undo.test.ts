// What the user can do with the ledger.
import { expect, test } from 'vitest';
import { ledgerOf, numbered, openBuffer, setUpLedger, treeOf } from '../support/ledger';
import { expectWellFormed, Server } from '../support/server';
import { call, exec, patch, say, wait } from '../support/world';

const files = { a: numbered(20) };
const change = (...numbers: number[]) =>
  patch('*** Update File: a', ...numbers.flatMap((n) => ['@@', `-line ${n}`, `+agent ${n}`]));
const withAgent = (text: string, ...numbers: number[]) =>
  numbers.reduce((all, n) => all.replace(`line ${n}\n`, `agent ${n}\n`), text);
const typed = (world, from: string, to: string) => world.write('a', world.read('a').replace(from, to));

test('one hunk is kept and one undone, hunks follow typing and outlast the server, and the model is told', async () => {
  const { server, world, model, threadId, play, hunks, keep } = await setUpLedger({ files });
  await play(change(2, 10, 18));
  const [first, second, third] = await hunks('a');
  typed(world, 'line 1\n', 'mine\nline 1\n');
  await keep({ path: 'a', hunkId: first.id });
  await server.stop();

  const next = await Server.start(world);
  const ledger = ledgerOf(next, threadId);
  expect(await ledger.hunks('a')).toEqual([
    { ...second, startLine: 10 },
    { ...third, startLine: 18 },
  ]);
  await ledger.undo({ path: world.path('a'), hunkId: second.id });
  expect(world.read('a')).toBe(`mine\n${withAgent(files.a, 2, 18)}`);
  await expect(ledger.undo({ path: 'a', hunkId: second.id })).rejects.toThrow('no longer there');
  // What the user writes there afterwards is theirs alone.
  typed(world, 'line 10', 'my ten');
  expect(await ledger.hunks('a')).toHaveLength(1);
  model.reply(say('I see'));
  await next.turn(threadId);
  expect(model.texts().at(-2)).toMatch(/has undone[\s\S]*-agent 10\n\+line 10/);
});

test('an undo in the middle of a turn reaches the model with its next request', async () => {
  const { server, world, model, threadId, undo } = await setUpLedger({ files });
  const thinking = Promise.withResolvers();
  model.reply(change(2), [wait(thinking.promise), exec('true')], say('Done'));
  const turnId = await server.startTurn(threadId);
  await expect.poll(() => model.requests.length).toBe(2);
  await undo();
  thinking.resolve(0);
  await server.turnEnd(turnId);
  expect([world.read('a'), model.texts().at(-1)]).toEqual([files.a, expect.stringContaining('has undone')]);
  expectWellFormed(model.requests.at(-1).body.input);
});

test("only this turn's change is undone, and an overlap is a conflict until it is forced", async () => {
  const { server, world, model, play, listed, hunks, undo, redo } = await setUpLedger({ files });
  const { id: turnId } = await play(change(2, 10, 18));
  model.reply(change(11), say('Done'));
  await server.turn(await server.startThread());
  typed(world, 'line 3\n', 'mine\n');
  typed(world, 'agent 18', 'agent 18, and mine');
  const theirs = withAgent(files.a, 11).replace('line 3\n', 'mine\n');
  expect(await listed()).toEqual(['update a +3 -3 conflict']);
  expect((await hunks('a')).map(({ conflict }) => conflict)).toEqual([false, false, true]);

  const untouched = world.read('a');
  expect(await undo({ turnId, preview: true })).toMatchObject({ conflictCount: 1, files: [{ conflict: true }] });
  expect(world.read('a')).toBe(untouched);
  expect((await undo({ turnId })).conflictCount).toBe(1);
  expect(world.read('a')).toBe(theirs.replace('line 18', 'agent 18, and mine'));
  expect((await undo({ turnId, force: true })).conflictCount).toBe(0);
  expect(world.read('a')).toBe(theirs);
  await redo();
  await redo();
  expect(world.read('a')).toBe(untouched);
  await expect(redo()).rejects.toThrow('nothing to redo');
});

test('a new file that the user has edited stays, and a redo that would overwrite them does nothing', async () => {
  const { world, play, undo, redo } = await setUpLedger({ files });
  await play(change(2), patch('*** Add File: new', '+new', '*** Add File: other', '+other'));
  world.write('new', 'new\nmine\n');
  expect(await undo()).toMatchObject({ fileCount: 3, conflictCount: 1 });
  typed(world, 'line 2\n', 'mine\n');
  const tree = treeOf(world.cwd);
  await expect(redo()).rejects.toThrow(/Nothing was redone.*\/a has since/);
  expect([treeOf(world.cwd), world.read('new')]).toEqual([tree, 'new\nmine\n']);
});

test('the review spans turns, and files, moves and turns are kept or undone whole', async () => {
  const { world, play, list, listed, keep, undo } = await setUpLedger({ files: { ...files, old: numbered(5) } });
  const first = await play(change(2), patch('*** Add File: x/y/new', '+new'));
  const second = await play(change(18), patch('*** Update File: old', '*** Move to: z/moved', '-line 1', '+one'));
  expect(await listed()).toEqual(['update a +2 -2', 'add x/y/new +1 -0', 'update old → z/moved +1 -1']);
  await undo({ path: 'z/moved' });
  await keep({ turnId: first.id });
  expect([await listed(), world.exists('z'), world.read('old')]).toEqual([['update a +1 -1'], false, numbered(5)]);
  await keep();
  expect(await list()).toMatchObject({ files: [], turnIds: expect.arrayContaining([first.id, second.id]) });
  await undo({ turnId: first.id });
  expect([Object.keys(treeOf(world.cwd)), world.read('a'), await listed()]).toEqual([
    ['a', 'old'],
    withAgent(files.a, 18),
    [],
  ]);
  expect(await list({ turnId: first.id })).toMatchObject({ isUndone: true, fileCount: 2 });
});

async function threeTurns() {
  const setting = await setUpLedger({ files });
  const { server, model, threadId } = setting;
  const trees = [];
  for (const [index, step] of [change(2), exec("sed -i 's/agent 2/second/' a; echo 1 > b"), change(18)].entries()) {
    trees.push(treeOf(setting.world.cwd));
    model.reply(step, say(`Answer ${index}`));
    await server.turn(threadId, `Message ${index}`);
  }
  return { ...setting, trees, last: treeOf(setting.world.cwd), turns: await server.turns(threadId) };
}

test('a rewind of code and chat has a preview first and a redo after', async () => {
  const { server, world, model, threadId, trees, last, turns, list, keep, rewind } = await threeTurns();
  await keep({ path: 'b' });
  expect(await rewind(1, 'both', { preview: true })).toMatchObject({
    messageCount: 2,
    files: [{ kind: 'update' }, { kind: 'add' }],
  });
  expect([treeOf(world.cwd), await server.turns(threadId)]).toEqual([last, turns]);
  await rewind(1, 'both');
  expect([treeOf(world.cwd), await server.turns(threadId)]).toEqual([trees[1], turns.slice(0, 1)]);
  expect(await list()).toMatchObject({ files: [{ added: 1 }], redo: { fileCount: 2, messageCount: 2 } });
  await rewind(0, 'both');
  expect([treeOf(world.cwd), await server.turns(threadId)]).toEqual([trees[0], []]);
  expect((await server.request('thread/list')).data).toHaveLength(1);
  expect((await server.request('thread/list', { archived: true })).data).toHaveLength(0);

  await server.stop();
  const next = await Server.start(world);
  await ledgerOf(next, threadId).redo();
  await ledgerOf(next, threadId).redo();
  expect([treeOf(world.cwd), await next.turns(threadId)]).toEqual([last, turns]);
  expect((await next.request('thread/read', { threadId })).thread.preview).toBe('Message 0');
  model.reply(say('Fine'));
  await next.turn(threadId, 'More');
  expect(model.texts().slice(-3)).toEqual(['Message 2', 'Answer 2', 'More']);
});

test('after a rewind of the chat alone the code stays, and can still be rewound', async () => {
  const { server, world, model, threadId, trees, last, list, rewind } = await threeTurns();
  await rewind(1, 'chat');
  model.reply(say('Fine'));
  await server.turn(threadId, 'Edited');
  expect(model.texts().slice(-3)).toEqual(['Answer 0', expect.stringContaining('still in the files'), 'Edited']);
  expect([treeOf(world.cwd), (await list()).redo]).toEqual([last, null]);
  expect((await rewind(1, 'code')).fileCount).toBe(0);
  await rewind(0, 'code');
  expect([treeOf(world.cwd), (await server.turns(threadId)).length]).toEqual([trees[0], 2]);
});

test('turns that an undo has gone over count as undone, and leave a rewind no conflict', async () => {
  const { world, trees, turns, list, undo, rewind } = await threeTurns();
  await undo();
  for (const { id } of turns) expect((await list({ turnId: id })).isUndone).toBe(true);
  expect(await rewind(1, 'both')).toMatchObject({ fileCount: 0, conflictCount: 0, messageCount: 2 });
  expect(treeOf(world.cwd)).toEqual(trees[0]);
});

test('a fork can rewind what it took along', async () => {
  const { server, world, threadId, turns, trees, undo } = await threeTurns();
  await undo({ turnId: turns[2].id });
  const { thread } = await server.request('thread/fork', { threadId, lastTurnId: turns[1].id, ephemeral: true });
  await ledgerOf(server, thread.id).rewind(0, 'code');
  expect(treeOf(world.cwd)).toEqual(trees[0]);
});

test('a rewind to a message that steered a turn stops the turn and keeps its start', async () => {
  const { server, world, model, threadId, rewind, redo } = await setUpLedger({ files });
  const thinking = Promise.withResolvers();
  model.reply(change(2), [wait(thinking.promise), say('So far')], change(18), wait());
  await server.startTurn(threadId, 'First');
  await expect.poll(() => model.requests.length).toBe(2);
  await server.startTurn(threadId, 'Steer');
  thinking.resolve(0);
  await expect.poll(() => model.requests.length).toBe(4);
  await rewind(1, 'both');
  const types = async () => (await server.turns(threadId)).map(({ items }) => items.map(({ type }) => type).join());
  expect([world.read('a'), await types()]).toEqual([withAgent(files.a, 2), ['userMessage,fileChange']]);
  await redo();
  expect([world.read('a'), await types()]).toEqual([
    withAgent(files.a, 2, 18),
    ['userMessage,fileChange,userMessage,agentMessage,fileChange'],
  ]);
  await rewind(1, 'both');
  model.reply(say('Fine'));
  await server.turn(threadId, 'Other');
  expect(model.texts()).not.toContain('Steer');
  expectWellFormed(model.requests.at(-1).body.input);
});

test('bad ids, and a thread that runs elsewhere, get a clear error and change nothing', async () => {
  const { server, world, model, threadId, play, undo } = await setUpLedger({ files });
  await play(change(2));
  await expect(undo({ turnId: 'nope' })).rejects.toThrow('Turn not found');
  await expect(undo({ hunkId: '1' })).rejects.toThrow('needs its path');
  await expect(server.request('reins/thread/rewind', { threadId, itemId: 'nope', restore: 'both' })).rejects.toThrow(
    'no user message',
  );
  expect((await undo({ path: '/etc/hostname' })).fileCount).toBe(0);
  model.reply(wait());
  await server.startTurn(threadId);
  await expect.poll(() => model.requests.length).toBe(3);
  await expect(ledgerOf(await Server.start(world), threadId).undo()).rejects.toThrow('another window');
  expect(world.read('a')).toBe(withAgent(files.a, 2));
});

test('single hunks and files of a proposal are applied, and the model is told the rest', async () => {
  const { server, world, model, threadId } = await setUpLedger({ files, mode: 'ask' });
  model.reply(
    patch(
      '*** Update File: a',
      '-line 2',
      '+agent 2',
      '@@',
      '-line 18',
      '+agent 18',
      '*** Add File: b',
      '+b',
      '*** Add File: c',
      '+c',
    ),
    change(10),
    say('Done'),
  );
  const turnId = await server.startTurn(threadId);
  const { id, params } = await server.approval();
  const rejected = ['0.0', '1'];
  const shown = await server.request('reins/fileChange/read', { threadId, itemId: params.itemId, rejected });
  const from = server.seen.length;
  server.send({ id, result: { decision: 'accept', 'reins/rejected': rejected } });
  const second = await server.until(({ method }) => method?.endsWith('requestApproval'), from);
  server.send({ id: second.id, result: { decision: 'accept', 'reins/rejected': ['0.0'] } });
  await server.turnEnd(turnId);
  expect([world.read('a'), world.exists('b'), world.read('c')]).toEqual([withAgent(files.a, 18), false, 'c\n']);
  expect(shown.files.map(({ after }) => after)).toEqual([world.read('a'), 'c\n']);
  expect(model.outputs()).toEqual([
    expect.stringMatching(/rejected 2 parts[\s\S]*\+agent 2\n[\s\S]*b: the whole add/),
    expect.stringContaining('declined'),
  ]);
  expect(server.items('fileChange').map(({ status, changes }) => [status, changes.length])).toEqual([
    ['completed', 2],
    ['declined', 1],
  ]);
});

test('patches, commands and undo reach unsaved text, and save none of it', async () => {
  const { server, world, model, play, hunks, undo } = await setUpLedger({ files });
  const buffer = await openBuffer(server, 'a', `unsaved\n${files.a}`);
  // The user types on while the first edit is on its way.
  buffer.beforeEdit = () => Object.assign(buffer, { text: `${buffer.text}typed\n`, version: 9, beforeEdit() {} });
  await play(call('read_file', { path: 'a' }), change(2), exec("sed -i 's/line 18/agent 18/' a"));
  expect(model.outputs()[0]).toMatch(/^1\tunsaved\n/);
  expect([world.read('a'), buffer.text]).toEqual([
    withAgent(files.a, 2, 18),
    `unsaved\n${withAgent(files.a, 2, 18)}typed\n`,
  ]);
  const [first, second] = await hunks('a');
  expect([first.startLine, second.startLine]).toEqual([2, 18]);
  await undo({ path: 'a', hunkId: second.id });
  expect([world.read('a'), buffer.text]).toEqual([withAgent(files.a, 2), `unsaved\n${withAgent(files.a, 2)}typed\n`]);
});

test("a save during a command finds the command's change in the unsaved text", async () => {
  const { server, world, model, threadId } = await setUpLedger({ files });
  const buffer = await openBuffer(server, 'a', `unsaved\n${files.a}`);
  model.reply(exec("sed -i 's/line 18/agent 18/' a; sleep 30"));
  await server.startTurn(threadId);
  await expect.poll(() => world.read('a')).toContain('agent');
  await server.request('reins/editor/willWrite', { paths: [world.path('a')] });
  expect(buffer.text).toBe(`unsaved\n${withAgent(files.a, 18)}`);
});

test('a patch may build on unsaved lines, and may not overwrite those that the model has not seen', async () => {
  const { server, world, model, play, undo } = await setUpLedger({ files });
  const unsaved = files.a.replace('line 2\n', 'my two\n').replace('line 10', 'my ten');
  const buffer = await openBuffer(server, 'a', unsaved);
  await play(
    change(10),
    patch('*** Delete File: a'),
    patch('*** Update File: a', '-my two', '+my two, improved'),
    patch('*** Update File: a', ' line 10', '-line 11', '+agent 11'),
    exec("sed -i 's/line 10/sed/' a"),
  );
  expect(model.outputs().slice(0, 4)).toEqual(
    ['on the same lines', 'cannot be moved or deleted', 'Applied', 'Applied'].map((text) =>
      expect.stringContaining(text),
    ),
  );
  expect(buffer.text).toBe(withAgent(unsaved, 11).replace('my two', 'my two, improved'));
  expect(world.read('a')).toContain('my two, improved\n');
  expect(server.all('warning').map(({ message }) => message)).toEqual([expect.stringContaining('only on the disk')]);
  await undo();
  expect(buffer.text).toContain('my two\n');
  expect(buffer.text).toContain('my ten\n');
});

test('typing in the proposed lines while the approval waits fails the patch', async () => {
  const { server, world, model, threadId } = await setUpLedger({ files, mode: 'ask' });
  model.reply(change(2), say('Done'));
  const turnId = await server.startTurn(threadId);
  const { id } = await server.approval();
  const buffer = await openBuffer(server, 'a', files.a.replace('line 2\n', 'mine\n'));
  server.send({ id, result: { decision: 'accept' } });
  await server.turnEnd(turnId);
  expect([server.items('fileChange')[0].status, world.read('a'), buffer.version]).toEqual(['failed', files.a, 1]);
});
