// What the ledger records.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setImmediate as nextEvent, setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ledgerOf, numbered, setUpLedger, treeOf } from '../support/ledger';
import { Server } from '../support/server';
import { call, escalate, exec, patch, say, wait } from '../support/world';

const until = (name: string) => `until [ -e ../${name} ]; do sleep 0.02; done`;
const appears = (world, name: string) => expect.poll(() => world.exists(name)).toBe(true);

test('a patch, sed -i and a script are all in the diff, the review and the undo', async () => {
  const files = { a: 'a\n', 'sub dir/b': 'b\r\nsecond', 'run.sh': 'echo\n', old: numbered(9), gone: 'bye\n' };
  const { server, world, play, listed, undo, redo, diff } = await setUpLedger({ files });
  cpSync(world.cwd, world.path('../copy'), { recursive: true });
  const before = treeOf(world.cwd);
  await play(
    patch('*** Update File: a', '-a', '+patched'),
    exec("sed -i s/b/sed/ 'sub dir/b'"),
    exec(
      'mkdir -p new/deep && echo made > new/deep/c && chmod +x run.sh && mv old moved && rm gone && ln -s a link && touch empty',
    ),
  );
  const after = treeOf(world.cwd);
  expect(await listed()).toEqual([
    'update a +1 -1',
    'add empty +0 -0',
    'delete gone +0 -1',
    'add link +0 -0 link',
    'update old → moved +0 -0',
    'add new/deep/c +1 -0',
    'update run.sh +0 -0 mode 644 → 755',
    'update sub dir/b +1 -1',
  ]);
  const order = server.seen.map(({ method }) => method);
  expect(order.lastIndexOf('turn/diff/updated')).toBeLessThan(order.indexOf('turn/completed'));
  execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd: world.path('../copy'), input: diff() });
  expect(treeOf(world.path('../copy'))).toEqual(after);

  expect(await undo()).toMatchObject({ fileCount: 8, conflictCount: 0, untracked: [] });
  expect([treeOf(world.cwd), await listed()]).toEqual([before, []]);
  await redo();
  expect(treeOf(world.cwd)).toEqual(after);
});

test.each([
  ['binary content', "printf '\\0\\377new' > bin && printf '\\0' >> text"],
  ['a file that becomes a directory', 'rm text && mkdir text && echo x > text/inner'],
  ['a directory that becomes a file', 'rm -r dir && echo x > dir'],
  ['a directory that becomes a link', 'mv dir elsewhere && ln -s elsewhere dir'],
  ['a directory that is moved and then edited', 'mv dir dir2 && echo more >> dir2/deep/f'],
  ['a directory that is made again', 'rm -r dir && mkdir -p dir/deep && echo other > dir/deep/f'],
  ['two files that trade places', 'mv text t && mv bin text && mv t bin'],
  ['a link that points elsewhere', 'ln -sfn bin link'],
  ['a link that becomes a file', 'rm link && echo x > link'],
  [
    'an edit that keeps the size and the time',
    'cp -p text /tmp/$$ && printf TEXT | dd of=text conv=notrunc && touch -r /tmp/$$ text; rm /tmp/$$',
  ],
  ['a file made read-only', 'echo more >> text && chmod 444 text'],
  ['other encodings', "printf 'caf\\351\\n' >> text && printf '\\377\\376a\\0\\n\\0' > wide"],
  ['odd names', `echo 1 > 'a "b"' && echo 2 > $'new\\nline' && echo 3 > -rf && echo 4 > ... && echo 5 > 'é\\'`],
  ['an emptied workspace', 'rm -r ./*'],
])('undo and redo give the same bytes after %s', async (_, command) => {
  const files = {
    text: 'text\n',
    bin: Buffer.from([0, 1, 2]),
    'dir/deep/f': 'f\n',
    wide: Buffer.from('\ufeffx\n', 'utf16le'),
  };
  const { server, world, play, undo, redo } = await setUpLedger({ files });
  symlinkSync('text', world.path('link'));
  const before = treeOf(world.cwd);
  const turn = await play(exec(command));
  expect(server.items('commandExecution')[0].exitCode).toBe(0);
  const after = treeOf(world.cwd);
  expect(await undo({ turnId: turn.id })).toMatchObject({ conflictCount: 0, untracked: [] });
  expect(treeOf(world.cwd)).toEqual(before);
  await redo();
  expect(treeOf(world.cwd)).toEqual(after);
});

test('nothing is missed when the kernel drops events', async () => {
  const { server, world, model, threadId, listed } = await setUpLedger({
    files: { 'a/1': '', 'a/2': '', 'b/late': 'old\n' },
  });
  model.reply(
    exec(
      `touch begun; ${until('go')}; for i in $(seq 10000); do echo >> a/1; echo >> a/2; done; echo new > b/late; touch over`,
    ),
    say('Done'),
  );
  const turnId = await server.startTurn(threadId);
  await appears(world, 'begun');
  server.child.kill('SIGSTOP');
  world.write('../go', '');
  await appears(world, 'over');
  server.child.kill('SIGCONT');
  await server.turnEnd(turnId);
  expect(await listed()).toContain('update b/late +1 -1');
});

test('with no watches to spare, changes are found by comparing', async () => {
  const through = ['unshare', '-Ur', 'sh', '-c', 'echo 2 > /proc/sys/user/max_inotify_watches && exec "$@"', 'sh'];
  const { world, play, listed } = await setUpLedger({ through, files: { 'a/1': '1\n', 'b/2': '2\n', 'c/d/3': '3\n' } });
  await play(exec('echo x > c/d/3'));
  world.write('a/1', 'u\n');
  await play(exec('echo y > c/d/3; rm b/2'));
  expect(await listed()).toEqual(['delete b/2 +0 -1', 'update c/d/3 +1 -1']);
});

test('a read-only file is refused to a patch, and restored by an undo', async () => {
  // Root would otherwise write whatever the mode says.
  const through = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];
  const { world, model, play, undo } = await setUpLedger({ through, files: { a: 'a\n', locked: 'old\n' } });
  chmodSync(world.path('locked'), 0o444);
  const before = treeOf(world.cwd);
  await play(
    patch('*** Update File: a', '-a', '+b', '*** Update File: locked', '-old', '+new'),
    exec('sed -i s/old/new/ locked'),
  );
  expect([model.outputs()[0], world.read('a'), world.read('locked')]).toEqual([
    expect.stringContaining('EACCES'),
    'a\n',
    'new\n',
  ]);
  await undo();
  expect(treeOf(world.cwd)).toEqual(before);
});

test('a damaged snapshot is made again', async () => {
  const { server, world, threadId, play } = await setUpLedger({ files: { a: 'a\n' } });
  await play(exec('echo 1 >> a'));
  await server.stop();
  for (const name of readdirSync(join(world.home, 'snapshots')))
    world.write(join(world.home, 'snapshots', name), 'junk'.repeat(9999));
  const next = await Server.start(world);
  world.model.reply(exec('echo 2 >> a'), say('Done'));
  await next.turn(threadId);
  expect(await ledgerOf(next, threadId).listed()).toEqual(['update a +2 -0']);
});

test('a file edited several times, partly back, shows its net change', async () => {
  const { play, listed, hunks, diff } = await setUpLedger({ files: { a: numbered(20), b: 'b\n' } });
  await play(
    exec("sed -i 's/line 2$/two/; s/line 15/fifteen/' a; echo x > b; echo x > scratch"),
    patch('*** Update File: a', '-two', '+line 2', '@@', '-fifteen', '+15'),
    exec('echo b > b; rm scratch'),
  );
  expect(await listed()).toEqual(['update a +1 -1']);
  expect(await hunks('a')).toMatchObject([{ startLine: 14, lineCount: 1, removed: 'line 15\n', conflict: false }]);
  expect(diff().match(/^[-+].*/gm)).toEqual(['--- a/a', '+++ b/a', '-line 15', '+15']);
});

test('ignored and oversized files are left out, and said to be beyond undo', async () => {
  const files = {
    '.gitignore': '\ufeffbuild/\r\n*.log\r\n.env\r\n!keep.log\r\n',
    'sub/.gitignore': '/local\n',
    '.env': 'KEY=1\n',
    'build/old.js': 'old\n',
    'node_modules/dep/lib/index.js': 'dep\n',
    big: Buffer.alloc(17 * 2 ** 20, 'x'),
  };
  const { world, play, listed, untracked, undo, diff } = await setUpLedger({ files });
  const turn = await play(
    exec('echo KEY=2 > .env; echo >> big; echo 1 > a.log; echo 1 > keep.log; echo 1 > sub/local; echo 1 > local'),
    exec('cd build && seq 9 | xargs touch; cd ../node_modules/dep/lib && echo patched > index.js'),
  );
  expect(await listed()).toEqual(['add keep.log +1 -0', 'add local +1 -0']);
  expect(diff()).not.toMatch(/KEY|build/);
  expect(await untracked({ turnId: turn.id })).toEqual([
    '.env: it is ignored',
    'a.log: it is ignored',
    'big: it is over 16 MiB',
    'build: it is ignored',
    'node_modules/dep/lib/index.js: it is ignored',
    'sub/local: it is ignored',
  ]);
  expect((await undo({ turnId: turn.id })).untracked).toHaveLength(6);
  expect([world.read('.env'), world.exists('keep.log')]).toEqual(['KEY=2\n', false]);
});

test('a patch to an ignored file can be undone, and a command outside the workspace is reported', async () => {
  const { server, world, play, untracked, undo } = await setUpLedger({
    files: { '.gitignore': '.env\n', '.env': 'A=1\n', '../outside': '' },
  });
  server.decision = 'accept';
  await play(patch('*** Update File: .env', '-A=1', '+A=2'), escalate('echo x > ../outside'));
  expect(await untracked()).toEqual(['../outside: it is outside the workspace']);
  await undo();
  expect(world.read('.env')).toBe('A=1\n');
});

test('files that the agent did not create are never deleted', async () => {
  const files = {
    '.gitignore': 'dist/\n.env\nnotes\n',
    'dist/mine': 'mine\n',
    '.env': 'secret\n',
    notes: 'n\n',
    '../outside': 'o\n',
  };
  const { server, world, play, undo } = await setUpLedger({ files });
  server.decision = 'accept';
  await sleep(50);
  const turn = await play(
    exec('mv .env env.bak; mkdir made; echo x > made/x'),
    exec('rm .gitignore'),
    escalate('mv ../outside inside'),
  );
  world.write('made/by the user', 'u\n');
  await undo({ turnId: turn.id, force: true });
  expect(Object.keys(treeOf(world.cwd)).sort()).toEqual([
    '.gitignore',
    'dist',
    'dist/mine',
    'env.bak',
    'inside',
    'made',
    'made/by the user',
    'notes',
  ]);
});

test('an undo never writes through a link that the agent made', async () => {
  const files = { keep: 'keep\n', hard: 'hard\n', soft: 'soft\n', 'dir/f': 'f\n', '../outside/f': 'outside\n' };
  const { world, play, undo } = await setUpLedger({ files });
  await play(exec('ln -f keep hard; ln -sf ../outside/f soft; rm -r dir; ln -s ../outside dir'));
  expect((await undo({ path: 'dir/f' })).fileCount).toBe(0);
  expect((await undo({ force: true })).untracked).toMatchObject([{ path: world.path('hard') }]);
  expect(['keep', 'soft', 'dir/f', '../outside/f'].map(world.read)).toEqual(['keep\n', 'soft\n', 'f\n', 'outside\n']);
});

test('a workspace that is opened through a link has its files named that way', async () => {
  const { server, world, model } = await setUpLedger({ files: { a: 'a\n' } });
  symlinkSync(world.cwd, world.path('../alias'));
  const threadId = await server.startThread('auto', { cwd: world.path('../alias') });
  model.reply(exec('echo b >> a'), say('Done'));
  await server.turn(threadId);
  const { listed, hunks, diff } = ledgerOf(server, threadId);
  expect([await listed(), (await hunks('a')).length, diff()]).toEqual([
    ['update ../alias/a +1 -0'],
    1,
    expect.stringContaining('--- a/a\n'),
  ]);
});

test('undo needs no repository, and touches none: nested, or committed to since', async () => {
  const { server, world, play, undo } = await setUpLedger({ files: { a: 'a\n', 'nested/b': 'b\n' } });
  const git = (directory: string, ...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd: world.path(directory),
      stdio: 'pipe',
    });
  const commit = () =>
    ['nested', '.'].map((directory) => [git(directory, 'add', '-A'), git(directory, 'commit', '-m', 'c')]);
  for (const directory of ['nested', '.']) git(directory, 'init');
  commit();
  const own = () => ['.git', 'nested/.git'].map((name) => treeOf(world.path(name)));
  const atFirst = own();
  await play(exec('echo 1 >> a; echo 2 >> nested/b'));
  expect(own()).toEqual(atFirst);
  server.decision = 'accept';
  await play(patch('*** Add File: .git/hooks/x', '+x'));
  commit();
  const committed = own();
  expect((await undo()).untracked).toEqual([{ path: world.path('.git/hooks/x'), reason: "it is git's own" }]);
  expect([world.read('a'), world.read('nested/b'), own()]).toEqual(['a\n', 'b\n', committed]);
});

test("what the user saves during a turn is not the turn's", async () => {
  const { server, world, model, threadId, listed, undo, diff } = await setUpLedger({
    files: { a: numbered(9), b: 'b\n' },
  });
  const thinking = Promise.withResolvers();
  model.reply(
    exec(`sed -i 's/line 1/one/' a; touch begun; ${until('go')}; rm begun; sed -i 's/line 9/nine/' a`),
    [wait(thinking.promise), exec('echo x > c')],
    say('Done'),
  );
  const turnId = await server.startTurn(threadId);
  await appears(world, 'begun');
  const paths = [world.path('a')];
  await server.request('reins/editor/willWrite', { paths });
  world.write('a', world.read('a').replace('line 5', 'mine'));
  await server.request('reins/editor/didWrite', { paths });
  world.write('../go', '');
  // Between commands, a write needs no announcing.
  await expect.poll(() => model.requests.length).toBe(2);
  world.write('b', 'mine too\n');
  thinking.resolve(0);
  await server.turnEnd(turnId);
  expect(await listed({ turnId })).toEqual(['update a +2 -2', 'add c +1 -0']);
  expect(diff()).not.toMatch(/^[-+]mine/m);
  await undo({ turnId });
  expect([world.read('a'), world.read('b')]).toEqual([numbered(9).replace('line 5', 'mine'), 'mine too\n']);
});

test.each(['this process', 'another process'])(
  "what a thread of %s changes meanwhile is not this turn's",
  async (where) => {
    const { server, world, model, threadId, listed } = await setUpLedger({ files: { shared: numbered(9) } });
    const other = where === 'this process' ? server : await Server.start(world);
    const otherId = await other.startThread();
    model.reply(
      exec(`touch begun; ${until('go')}; echo 1 > slow.txt; ${until('end')}; sed -i 's/line 1/one/' shared; rm begun`),
    );
    const turnId = await server.startTurn(threadId);
    await appears(world, 'begun');
    model.reply(
      patch('*** Add File: patched', '+p', '*** Update File: shared', '-line 9', '+nine'),
      exec('echo q > $(echo quick | rev)'),
      // The first command writes while this one runs.
      exec('touch waits; until [ -e slow.* ]; do sleep 0.02; done; rm waits'),
      say('Done'),
      say('Done'),
    );
    const otherTurn = other.turn(otherId);
    await appears(world, 'waits');
    world.write('../go', '');
    await otherTurn;
    world.write('../end', '');
    await server.turnEnd(turnId);
    expect(await ledgerOf(other, otherId).listed()).toEqual([
      'add kciuq +1 -0',
      'add patched +1 -0',
      'update shared +1 -1',
    ]);
    expect(await listed()).toEqual(['update shared +1 -1', 'add slow.txt +1 -0']);
  },
);

test('a command that outlasts its wait is followed to the end of the turn, and no further', async () => {
  const { server, world, model, threadId, listed } = await setUpLedger();
  const thinking = Promise.withResolvers();
  model.reply(exec(`${until('go')}; echo 1 > during; ${until('late')}; echo 1 > after`, { yield_time_ms: 250 }), [
    wait(thinking.promise),
    say('Done'),
  ]);
  const turnId = await server.startTurn(threadId);
  await expect.poll(() => model.requests.length).toBe(2);
  world.write('../go', '');
  await expect.poll(() => world.exists('during') && world.read('during')).toBe('1\n');
  thinking.resolve(0);
  await server.turnEnd(turnId);
  world.write('../late', '');
  await appears(world, 'after');
  expect(await listed()).toEqual(['add during +1 -0']);
});

test('a stopped command is on record, in every writable root', async () => {
  const { server, world, model, threadId, listed } = await setUpLedger({ files: { '../second/b': 'b\n' } });
  model.reply(exec('echo 1 > a; echo 2 >> ../second/b; touch begun; sleep 30'));
  const sandboxPolicy = { type: 'workspaceWrite', writableRoots: [world.path('../second')] };
  const turnId = await server.startTurn(threadId, 'Go', { sandboxPolicy });
  await appears(world, 'begun');
  await server.request('turn/interrupt', { threadId, turnId });
  await server.turnEnd(turnId);
  expect(await listed({ turnId })).toEqual(['add a +1 -0', 'add begun +0 -0', 'update ../second/b +1 -0']);
});

test('what an MCP tool writes is on record', async () => {
  const program = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-filesystem/dist/index.js');
  const config = `[mcp_servers.fs]\ncommand = "${process.execPath}"\nargs = ["${program}", "/var/tmp"]`;
  const { server, world, play, undo } = await setUpLedger({ config, files: { a: 'old\n' } });
  server.decision = 'accept';
  await play(call('mcp__fs__write_file', { path: world.path('a'), content: 'new\n' }));
  expect(world.read('a')).toBe('new\n');
  await undo();
  expect(world.read('a')).toBe('old\n');
});

test('a command that was running at a crash can be undone, apart from what the user did since', async () => {
  const { server, world, model, threadId } = await setUpLedger({ files: { a: 'a\n', b: 'b\n', gone: 'g\n' } });
  model.reply(exec('sed -i s/a/new/ a; rm gone; touch begun; sleep 30'));
  const turnId = await server.startTurn(threadId);
  await appears(world, 'begun');
  await server.kill();
  await sleep(700);
  writeFileSync(world.path('b'), 'mine\n');
  const { listed, undo } = ledgerOf(await Server.start(world), threadId);
  expect(await listed({ turnId })).toEqual(['update a +1 -1', 'add begun +0 -0', 'delete gone +0 -1']);
  await undo();
  expect(['a', 'b', 'gone'].map(world.read)).toEqual(['a\n', 'mine\n', 'g\n']);
});

test('a patch that a crash cut short is taken back at the next start', async () => {
  const names = Array.from({ length: 1500 }, (_, index) => `f${1000 + index}`);
  const { server, world, model, threadId } = await setUpLedger({
    files: Object.fromEntries(names.map((name) => [name, 'old\n'])),
  });
  const before = treeOf(world.cwd);
  model.reply(
    patch('*** Add File: n/e', '+new', ...names.flatMap((name) => [`*** Update File: ${name}`, '-old', '+new text'])),
  );
  await server.startTurn(threadId);
  while (!world.exists('n/e')) await nextEvent();
  while (world.read('f1010') === 'old\n');
  await server.kill();
  expect([world.read('f1000'), world.read('f2499')]).toEqual(['new text\n', 'old\n']);
  world.write('f1001', 'mine\n');
  const { listed } = ledgerOf(await Server.start(world), threadId);
  expect(treeOf(world.cwd)).toEqual({ ...before, f1001: '100644 mine\n' });
  expect([await listed(), readdirSync(join(world.home, 'journal'))]).toEqual([[], []]);
});

test('content is stored once, and goes with its thread or its age', async () => {
  const { server, world, threadId, play } = await setUpLedger();
  const rows = (sql: string) => {
    const db = new DatabaseSync(join(world.home, 'threads.sqlite'));
    try {
      return db.prepare(sql).all();
    } finally {
      db.close();
    }
  };
  const turn = await play(exec('seq 50000 > 0; for i in $(seq 20); do cp 0 $i; done'));
  await play(exec('echo new > 1'));
  expect(rows('SELECT size FROM contents')).toEqual([{ size: statSync(world.path('0')).size }, { size: 4 }]);
  expect(
    readdirSync(join(world.home, 'snapshots')).map(
      (name) => statSync(join(world.home, 'snapshots', name)).mode & 0o077,
    ),
  ).toEqual([0, 0]);

  rows(`UPDATE contents SET used_ms = used_ms - 31 * 86400000 WHERE size > 4`);
  await server.stop();
  const next = await Server.start(world);
  world.model.reply(patch('*** Add File: x', '+x'), say('Done'));
  await next.turn(threadId);
  expect(rows('SELECT size FROM contents')).toEqual([{ size: 4 }, { size: 2 }]);
  const outcome = await ledgerOf(next, threadId).undo({ turnId: turn.id });
  expect([outcome.fileCount, outcome.untracked[0].reason]).toEqual([0, 'its earlier content is no longer stored']);
  await next.request('thread/delete', { threadId });
  expect(rows('SELECT key FROM content_bytes')).toEqual([]);
});

test("the home folder is not copied, and Reins's own files and credentials never are", async () => {
  const { server, world, model } = await setUpLedger({ files: { '../user/.ssh/id': 'dummy key', '../user/a': '' } });
  const threadId = await server.startThread('auto', { cwd: world.user });
  model.reply(exec('echo x > a'), say('Done'));
  const { id: turnId } = await server.turn(threadId);
  expect(await ledgerOf(server, threadId).untracked({ turnId })).toEqual([
    '../user: commands are not tracked in a folder this wide',
  ]);

  const inside = await Server.start(world, { env: { REINS_HOME: world.path('home') } });
  cpSync(join(world.home, 'config.toml'), world.path('home/config.toml'));
  const insideId = await inside.startThread();
  model.reply(exec('echo x > b'), exec('echo y > b'), say('Done'));
  await inside.turn(insideId);
  expect(await ledgerOf(inside, insideId).list()).toMatchObject({ files: [{ path: world.path('b') }], untracked: [] });
});
