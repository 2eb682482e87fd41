import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Server, setUp } from '../support/server';
import { escalate, exec, patch, say } from '../support/world';

const addFile = (path: string) => patch(`*** Add File: ${path}`, '+new');

test('a command approval pauses the turn, and says what, where and why', async () => {
  const { server, world, threadId, play } = await setUp();
  const ended = play(escalate('touch ../outside', 'To mark the parent.'));
  const { id, params } = await server.approval();
  expect(params).toMatchObject({
    threadId,
    command: 'touch ../outside',
    cwd: world.cwd,
    reason: expect.stringMatching(/outside the sandbox.*To mark the parent\./),
  });
  expect((await server.request('thread/read', { threadId })).thread.status).toEqual({
    type: 'active',
    activeFlags: ['waitingOnApproval'],
  });
  expect(world.exists('../outside')).toBe(false);

  server.send({ id, result: { decision: 'accept' } });
  await ended;
  expect(world.exists('../outside')).toBe(true);
  expect(server.all('serverRequest/resolved')).toEqual([{ threadId, requestId: id }]);
});

test.each([
  ['a decline', { result: { decision: 'decline' } }],
  ['an error', { error: { code: -32603, message: 'The dialog crashed' } }],
  ['an unknown decision', { result: { decision: 'sure' } }],
  ['a null result', { result: null }],
])('after %s nothing runs, the model is told, and the turn goes on', async (_, answer) => {
  const { server, world, model, play } = await setUp({ mode: 'ask' });
  const ended = play(exec('touch x'));
  server.send({ id: (await server.approval()).id, ...answer });
  expect((await ended).status).toBe('completed');
  expect(server.items('commandExecution')).toMatchObject([{ status: 'declined' }]);
  expect(model.outputs()).toEqual([expect.stringContaining('The user declined')]);
  expect(world.exists('x')).toBe(false);
});

test('cancel declines the item and interrupts the turn', async () => {
  const { server, world, model, threadId } = await setUp({ mode: 'ask' });
  server.decision = 'cancel';
  model.reply(addFile('x'));
  expect((await server.turn(threadId)).status).toBe('interrupted');
  expect(server.items('fileChange')).toMatchObject([{ status: 'declined' }]);
  expect(world.exists('x')).toBe(false);
});

test('"for this thread" covers that command, in that place and thread, and outlasts a restart', async () => {
  const { server, world, model, threadId, play } = await setUp({ mode: 'ask', files: { 'sub/keep': '' } });
  server.decision = 'acceptForSession';
  await play(exec('echo 1 >> log'), exec('echo 1 >> log'));
  expect([server.approvals().length, world.read('log')]).toEqual([1, '1\n1\n']);
  await server.stop();

  const next = await Server.start(world);
  next.decision = 'decline';
  const others = [exec('echo 1 >> log; touch x'), exec('echo 1 >> log', { workdir: 'sub' }), escalate('echo 1 >> log')];
  model.reply([exec('echo 1 >> log'), ...others], say('Done'), exec('echo 1 >> log'), say('Done'));
  await next.turn(threadId);
  await next.turn(await next.startThread('ask'));
  expect([next.approvals().length, world.read('log')]).toEqual([4, '1\n1\n1\n']);
});

test('Ask First lets reads through, and asks about all else', async () => {
  const { server, world, play } = await setUp({ mode: 'ask', files: { 'sub/a.txt': 'one\ntwo\n' } });
  server.decision = 'decline';
  const reads = [
    'cat sub/a.txt',
    "sed -n '1,2p' sub/a.txt | head -1",
    'cd sub && ls -la 2>&1',
    'grep -rn "one" . 2>/dev/null',
    'wc -l sub/*.txt',
  ];
  const others = ['cd sub && touch x', 'cat $(touch x)', 'ls > x', 'sed -i s/one/1/ sub/a.txt', 'cat "unclosed'];
  await play(
    [...reads, ...others].map((command) => exec(command)),
    addFile('x'),
  );
  expect(server.approvals().map(({ params }) => params.command)).toEqual([...others, undefined]);
  expect(
    server
      .items('commandExecution')
      .slice(0, reads.length)
      .map(({ exitCode }) => exitCode),
  ).toEqual(reads.map(() => 0));
  expect([world.exists('x'), world.exists('sub/x')]).toEqual([false, false]);
});

test('what passes for a read still cannot write', async () => {
  const { server, world, play } = await setUp({ mode: 'ask', files: { '-owritten': '', 'a.txt': 'a\n' } });
  await play(exec('sort *'));
  expect(server.items('commandExecution')[0].aggregatedOutput).toContain('Read-only file system');
  expect(world.exists('written')).toBe(false);
});

test('Auto edits freely in the workspace, and asks beyond it', async () => {
  const { server, world, play } = await setUp({ files: { '../outside/file': 'old\n', '.git/config': '' } });
  server.decision = 'decline';
  symlinkSync('../outside', world.path('door'));
  symlinkSync('../outside/file', world.path('alias'));
  symlinkSync('../outside/missing', world.path('dangling'));
  const beyond = [
    '../outside/new',
    'door/new',
    '.git/hooks/pre-commit',
    '.vscode/tasks.json',
    'lib/.GIT/config',
    '.reins/config.toml',
  ];
  const move = patch('*** Update File: inside', '*** Move to: ../outside/moved');
  await play(
    addFile('inside'),
    [...beyond.map(addFile), patch('*** Update File: alias', '-old', '+new'), move],
    addFile('dangling'),
  );

  expect(server.items('fileChange').map(({ status }) => status)).toEqual([
    'completed',
    ...Array(8).fill('declined'),
    'failed',
  ]);
  expect(server.approvals()[1].params.reason).toBe(`${world.path('../outside/new')} is outside the workspace.`);
  expect([...beyond, '../outside/moved', '../outside/missing'].filter(world.exists)).toEqual([]);
  expect(world.read('../outside/file')).toBe('old\n');
});

test('Read Only changes nothing, and does not ask', async () => {
  const { server, world, model, play } = await setUp({ mode: 'readOnly', files: { a: 'text' } });
  await play([exec('cat a'), exec('touch x'), escalate('touch x'), addFile('x')]);
  expect(model.outputs()).toEqual([
    expect.stringContaining('text'),
    expect.stringContaining('Read-only file system'),
    expect.stringContaining('This mode does not allow it'),
    expect.stringContaining('The workspace is read-only'),
  ]);
  expect([server.approvals(), world.exists('x')]).toEqual([[], false]);
});

test('Full Access neither confines nor asks', async () => {
  const { server, world, play } = await setUp({ mode: 'fullAccess' });
  await play([exec('touch ../a'), addFile('../b')]);
  expect([server.approvals(), world.exists('../a'), world.exists('../b')]).toEqual([[], true, true]);
});

test('a change of mode holds from the next action of the running turn', async () => {
  const { server, world, threadId, play } = await setUp({ mode: 'fullAccess' });
  const ended = play([exec('echo started; until [ -e go ]; do sleep 0.01; done'), exec('touch x')]);
  await server.until(({ method }) => method === 'item/commandExecution/outputDelta');
  await server.request('reins/thread/permissions/set', { threadId, approvalPolicy: 'never', sandbox: 'read-only' });
  world.write('go', '');
  await ended;
  expect(world.exists('x')).toBe(false);
});

test('a waiting change can be read whole, and fails if the user edits the file meanwhile', async () => {
  const { server, world, model, threadId, play } = await setUp({ mode: 'ask', files: { a: 'one\ntwo\n', b: 'b\n' } });
  const ended = play(patch('*** Delete File: b', '*** Update File: a', '-one', '+1'));
  const { id, params } = await server.approval();
  expect((await server.request('reins/fileChange/read', { threadId, itemId: params.itemId })).files).toEqual([
    { path: world.path('b'), before: 'b\n', after: null },
    { path: world.path('a'), before: 'one\ntwo\n', after: '1\ntwo\n' },
  ]);
  world.write('a', 'one\ntwo\nmine\n');
  server.send({ id, result: { decision: 'accept' } });
  await ended;
  expect(model.outputs()[0]).toContain('has changed meanwhile');
  expect([world.read('a'), world.read('b')]).toEqual(['one\ntwo\nmine\n', 'b\n']);
});

test('a client that resumes on the same connection is asked again, and its old copy is withdrawn', async () => {
  const { server, model, threadId } = await setUp();
  model.reply(escalate('echo ran'), say('Done'));
  const turnId = await server.startTurn(threadId);
  const first = await server.approval();
  await server.request('thread/resume', { threadId });
  await expect.poll(() => server.all('serverRequest/resolved')).toEqual([{ threadId, requestId: first.id }]);
  const [, second] = server.approvals();
  expect(second.params).toEqual(first.params);
  server.send({ id: second.id, result: { decision: 'accept' } });
  await server.turnEnd(turnId);
  expect(model.outputs()[0]).toContain('ran');
});
