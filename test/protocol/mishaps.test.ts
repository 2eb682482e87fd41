// Moments and shortages that the crash test meets too seldom to hold them.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { serialize } from 'node:v8';
import { expect, test } from 'vitest';
import { ledgerOf, treeOf } from '../support/ledger';
import { Server, setUp } from '../support/server';
import { exec, makeWorld, patch, png, say, type World } from '../support/world';

const file = (text: string) => ({ kind: 'file', bytes: Buffer.from(text) });
const leaveNote = (world: World, name: string, writes: object[]) =>
  world.write(join(world.home, 'journal', name), serialize(writes));

test('a crash just after a patch is in the ledger leaves the patch standing, and shown as applied', async () => {
  const { server, world, threadId, play } = await setUp({ files: { a: 'old\n' } });
  await play(patch('*** Update File: a', '-old', '+new'));
  await server.kill();
  // Back to that moment: the note is there, and the item and the turn are open.
  const db = new DatabaseSync(join(world.home, 'threads.sqlite'));
  const { name } = db.prepare('SELECT name FROM settled_notes').get();
  db.exec(`UPDATE turns SET status = 'inProgress', holder = '{"id":"1-dead"}';
           UPDATE items SET json = json_set(json, '$.status', 'inProgress', '$.completedAtMs', NULL) WHERE json ->> 'type' = 'fileChange'`);
  db.close();
  leaveNote(world, name as string, [{ location: world.path('a'), before: file('old\n'), after: file('new\n') }]);

  const next = await Server.start(world);
  expect(await next.turns(threadId)).toMatchObject([
    { status: 'interrupted', items: [{}, { status: 'completed' }, {}] },
  ]);
  expect(world.read('a')).toBe('new\n');
  await ledgerOf(next, threadId).undo();
  expect(world.read('a')).toBe('old\n');
});

test("a write is taken back wherever a crash cut it, or cut its taking back, but the user's own text stays", async () => {
  const [short, long] = ['s'.repeat(9000), 'l'.repeat(14_000)];
  const cases = {
    halfWritten: [short, long, long.slice(0, 4096) + short.slice(4096)],
    halfGrown: [short, long, long.slice(0, 12_288)],
    notYetCut: [long, short, short + long.slice(9000)],
    halfBack: [short, long, short.slice(0, 4096) + long.slice(4096)],
    backButNotCut: [short, long, short + long.slice(9000)],
    deletedAndHalfBack: [long, null, ''],
  };
  const all = { ...cases, edited: [short, long, `mine${long.slice(4)}`], emptied: [short, long, ''] };
  const world = await makeWorld({
    files: Object.fromEntries(Object.entries(all).map(([name, [, , now]]) => [name, now])),
  });
  leaveNote(
    world,
    '1-dead.1',
    Object.entries(all).map(([name, [before, after]]) => ({
      location: world.path(name),
      before: file(before),
      after: after && file(after),
    })),
  );
  await Server.start(world);
  for (const [name, [before, , now]] of Object.entries(all))
    expect(world.read(name) === (name in cases ? before : now), name).toBe(true);
});

test('a window that shares the folder can undo the command that another was killed in', async () => {
  const { server, world, model, threadId, play } = await setUp({ files: { a: 'a\n' } });
  await play(exec('true'));
  const second = await Server.start(world);
  model.reply(exec('echo more >> a; echo going; sleep 100'));
  const turnId = await second.startTurn(threadId);
  await second.until(({ method }) => method === 'item/commandExecution/outputDelta');
  await second.kill();
  await ledgerOf(server, threadId).undo({ turnId });
  expect(world.read('a')).toBe('a\n');
});

test('turns can be undone from the last back, also where one removed or rewrote what an earlier one made', async () => {
  const { server, world, threadId, play } = await setUp({ files: { a: 'a\n', m: 'm\n', n: '1\n2\n3\n' } });
  const steps = [
    [
      patch('*** Add File: made', '+x', '*** Update File: m', '*** Move to: m1', '*** Delete File: a'),
      exec('sed -i s/2/two/ n'),
    ],
    [
      patch('*** Delete File: made', '*** Update File: m1', '*** Move to: m2', '*** Add File: a', '+b'),
      exec('sed -i s/two/II/ n'),
    ],
    [patch('*** Add File: made', '+y'), exec('rm n')],
  ];
  const done = [];
  for (const step of steps) done.unshift({ before: treeOf(world.cwd), turnId: (await play(step)).id });
  for (const { before, turnId } of done) {
    expect(await ledgerOf(server, threadId).undo({ turnId })).toMatchObject({ conflictCount: 0 });
    expect(treeOf(world.cwd)).toEqual(before);
  }
});

test('a crash while the sandbox is still starting leaves no process', async () => {
  const world = await makeWorld();
  const bwrap = execFileSync('sh', ['-c', 'command -v bwrap']).toString().trim();
  const slow = join(world.user, 'bin/bwrap');
  world.write(
    slow,
    `#!/bin/sh\ncase "$*" in *sleep*) touch starting; until [ -e go ]; do sleep 0.02; done;; esac\nexec ${bwrap} "$@"`,
  );
  chmodSync(slow, 0o755);
  const server = await Server.start(world, { env: { PATH: `${join(slow, '..')}:${world.env.PATH}` } });
  world.model.reply(exec('sleep 30; true'));
  await server.startTurn(await server.startThread());
  await expect.poll(() => world.exists('starting')).toBe(true);
  await server.kill();
  world.write('go', '');
  await expect.poll(world.processes).toEqual([]);
});

test("when the project's disk is full, a patch and an undo change nothing and say why", async () => {
  const world = await makeWorld();
  const server = await Server.start(world, {
    through: ['bwrap', '--dev-bind', '/', '/', '--size', '200000', '--tmpfs', world.cwd, '--'],
  });
  const threadId = await server.startThread('fullAccess');
  const play = (reply) => {
    world.model.reply(reply, say('Done'));
    return server.turn(threadId);
  };
  await play(exec('echo a > a; echo b > b; seq 9000 > big'));
  const { id: turnId } = await play(exec('echo changed >> a; rm big'));
  await play([
    exec('cat /dev/zero > filler'),
    patch('*** Update File: a', '-a', '+1', '*** Update File: b', '-b', `+${'2'.repeat(9000)}`),
  ]);
  expect(world.model.outputs().at(-1)).toMatch(/not applied.*no space left/);
  await expect(ledgerOf(server, threadId).undo({ turnId })).rejects.toThrow('no space left');
  await play(exec('cat a b; ls; rm filler'));
  expect(world.model.outputs().at(-1)).toMatch(/Output:\na\nchanged\nb\na\nb\nfiller\n$/);
  expect(await ledgerOf(server, threadId).undo({ turnId })).toMatchObject({ fileCount: 2 });
});

test('a home with no room for the snapshot still has room for the thread, and the turn says what cannot be undone', async () => {
  const files = Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`f${index}`, randomBytes(1_000_000)]));
  const world = await makeWorld({ files });
  const config = join(world.home, 'config.toml');
  const server = await Server.start(world, {
    through: [
      'bwrap',
      '--dev-bind',
      '/',
      '/',
      '--size',
      '5000000',
      '--tmpfs',
      world.home,
      '--bind',
      config,
      config,
      '--',
    ],
  });
  const threadId = await server.startThread('fullAccess');
  world.model.reply(exec('touch made'), say('Done'));
  const turn = await server.turn(threadId);
  expect(turn).toMatchObject({ status: 'completed', error: null });
  expect(await ledgerOf(server, threadId).untracked({ turnId: turn.id })).toEqual([
    expect.stringContaining('disk is full'),
  ]);
});

test('with many images, compactions and forks, the store stays near the size of its content', async () => {
  const { server, world, model, threadId } = await setUp();
  const [count, imageBytes] = [15, 400_000];
  for (let index = 0; index < count; index++) {
    const url = `data:image/png;base64,${Buffer.concat([png, randomBytes(imageBytes)]).toString('base64')}`;
    model.reply(say('Seen'), say('A summary.'));
    await server.turn(threadId, '', { input: [{ type: 'image', url }] });
    const from = server.seen.length;
    await server.request('thread/compact/start', { threadId });
    await server.until(({ method }) => method === 'turn/completed', from);
    await server.request('thread/fork', { threadId, excludeTurns: true });
    server.checkAndForget();
  }
  await server.stop();
  const names = readdirSync(world.home).filter((name) => name.startsWith('threads.sqlite'));
  const bytes = names.reduce((sum, name) => sum + statSync(join(world.home, name)).size, 0);
  // The log holds up to 1,000 pages and the commit that tops them.
  expect(bytes).toBeLessThan(1.2 * count * imageBytes + 5_000_000);
});

test('the background commands of twenty threads end once the threads are left', async () => {
  const world = await makeWorld({ config: 'thread_unload_delay_secs = 0' });
  const server = await Server.start(world);
  const ids = await Promise.all(Array.from({ length: 20 }, () => server.startThread()));
  for (const threadId of ids) {
    world.model.reply(exec('sleep 100', { yield_time_ms: 1 }), say('Done'));
    await server.turn(threadId);
  }
  await expect.poll(() => world.processes().filter((command) => command === 'sleep 100')).toHaveLength(20);
  for (const threadId of ids) await server.request('thread/unsubscribe', { threadId });
  await expect.poll(world.processes).toEqual([]);
});

test("Node is found where nvm puts it, behind .bashrc's test for an interactive shell", async () => {
  const files = {
    '../user/.profile': '. "$HOME/.bashrc"',
    '../user/.bashrc': 'case $- in *i*) ;; *) return;; esac\n. "$HOME/.nvm/nvm.sh"',
    '../user/.nvm/nvm.sh': 'export PATH="$HOME/.nvm/versions/node/v99/bin:$PATH"',
    '../user/.nvm/versions/node/v99/bin/node': '#!/bin/sh\necho v99',
  };
  const { world, model, play } = await setUp({ files, env: { SHELL: '/bin/bash', PATH: '/usr/bin:/bin' } });
  chmodSync(world.path('../user/.nvm/versions/node/v99/bin/node'), 0o755);
  await play(exec('node -v'));
  expect(model.outputs()[0]).toContain('v99');
});
