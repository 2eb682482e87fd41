import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ledgerOf, numbered, openBuffer, treeOf } from '../support/ledger';
import { Server } from '../support/server';
import { exec, makeWorld, patch, say, type World, type WorldOptions } from '../support/world';

const git = ({ cwd, env }: World, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
    cwd,
    env,
    stdio: 'pipe',
  }).toString();

async function repository(options: WorldOptions) {
  const world = await makeWorld(options);
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'First']]) git(world, ...args);
  return world;
}

async function startIn(world: World, cwd = world.cwd) {
  const server = await Server.start(world);
  const threadId = await server.startThread('auto', { cwd, 'reins/worktree': true });
  const { thread } = await server.request('thread/read', { threadId });
  return {
    server,
    threadId,
    thread,
    path: thread['reins/worktree'].path as string,
    ...ledgerOf(server, threadId),
    bringBack: (force = false) => server.request('reins/worktree/bringBack', { threadId, force }),
    play(...replies) {
      world.model.reply(...replies, say('Done'));
      return server.turn(threadId);
    },
  };
}

const nothingNew = { fileCount: 0, conflicts: [] };

test('starts from the files as they are, and neither runs nor moves anything of the repository', async () => {
  const world = await repository({
    files: {
      'a.txt': 'one\r\n',
      'gone.txt': '',
      '.gitignore': '.env\nAGENTS.override.md\n',
      '.gitattributes': '* filter=mark',
    },
  });
  world.write('a.txt', 'staged\r\n');
  git(world, 'add', 'a.txt');
  rmSync(world.path('gone.txt'));
  symlinkSync('a.txt', world.path('link'));
  for (const [name, text] of Object.entries({ 'a.txt': '\ufeffunstaged\r\n', 'new dir/b': 'new', '.env': 'secret' }))
    world.write(name, text);
  world.write('AGENTS.override.md', 'Speak softly.');
  const mark = join(world.root, 'ran');
  for (const hook of ['post-checkout', 'reference-transaction', 'post-index-change', 'monitor']) {
    world.write(`.git/hooks/${hook}`, `#!/bin/sh\ntouch '${mark}'\n`);
    chmodSync(world.path(`.git/hooks/${hook}`), 0o755);
  }
  for (const key of ['filter.mark.smudge', 'filter.mark.clean']) git(world, 'config', key, `touch '${mark}'; cat`);
  git(world, 'config', 'core.fsmonitor', '.git/hooks/monitor');
  const gitState = () => [world.read('.git/HEAD'), readFileSync(world.path('.git/index')), git(world, 'show-ref')];
  const [before, tree] = [gitState(), treeOf(world.cwd)];

  const { server, threadId, thread, path, play, bringBack } = await startIn(world);
  const { '.env': _, ...notIgnored } = tree;
  expect(treeOf(path)).toEqual(notIgnored);
  expect(thread).toMatchObject({ cwd: path, 'reins/worktree': { project: world.cwd } });
  expect(await bringBack()).toEqual(nothingNew);
  await play(exec(`git status --short 2>/dev/null; echo mine > a.txt; echo theirs > '${world.path('a.txt')}'`));
  expect(world.model.outputs()[0]).toMatch(/ M a.txt\n D gone.txt\n[\s\S]*Read-only file system/);
  expect(world.model.texts().join()).toContain('Speak softly.');
  expect(readFileSync(join(path, 'a.txt'), 'utf8')).toBe('mine\n');
  expect((await server.request('thread/list', { cwd: world.cwd })).data).toMatchObject([{ id: threadId }]);

  const fork = (await server.request('thread/fork', { threadId })).thread;
  expect(fork['reins/worktree']).toEqual(thread['reins/worktree']);
  await server.request('thread/delete', { threadId });
  expect(existsSync(path)).toBe(true);
  await server.request('thread/delete', { threadId: fork.id });
  expect([existsSync(path), existsSync(mark)]).toEqual([false, false]);
  expect([treeOf(join(world.home, 'worktrees')), treeOf(`${world.home}-worktrees`)]).toEqual([{}, {}]);
  expect(git(world, 'worktree', 'list')).not.toContain(path);
  expect([gitState(), treeOf(world.cwd)]).toEqual([before, tree]);
});

test('brings the result back three ways and into the review, again after more turns, and again after an undo', async () => {
  const world = await repository({
    files: { 'a.txt': numbered(20), 'old.txt': 'old\n', 'run.sh': '', '.gitignore': '*.log' },
  });
  const { play, bringBack, listed, undo, keep, path, server } = await startIn(world);
  await play(
    exec(
      "sed -i 's/^line 2$/two/' a.txt; rm old.txt; chmod +x run.sh; mkdir d; printf '\\0\\1' > d/bin; touch build.log",
    ),
    patch('*** Add File: wanted.log', '+by patch'),
  );
  writeFileSync(join(path, 'by hand.txt'), 'typed\n');
  world.write('a.txt', numbered(20).replace('line 10\n', 'ten\n'));
  const mine = treeOf(world.cwd);

  expect(await bringBack()).toEqual({ fileCount: 6, conflicts: [] });
  expect(world.read('a.txt')).toBe(numbered(20).replace('line 10\n', 'ten\n').replace('line 2\n', 'two\n'));
  expect(await listed()).toEqual([
    'update a.txt +1 -1',
    'add by hand.txt +1 -0',
    'add d/bin +0 -0 binary',
    'delete old.txt +0 -1',
    'update run.sh +0 -0 mode 644 → 755',
    'add wanted.log +1 -0',
  ]);
  const merged = treeOf(world.cwd);
  expect(await bringBack()).toEqual(nothingNew);
  await undo();
  expect([treeOf(world.cwd), await listed()]).toEqual([mine, []]);
  await bringBack();
  expect(treeOf(world.cwd)).toEqual(merged);

  await keep();
  await play(exec("sed -i 's/^two$/TWO/' a.txt; rm 'by hand.txt'"));
  const buffer = await openBuffer(server, 'a.txt', `${world.read('a.txt')}unsaved\n`);
  expect(await bringBack()).toEqual({ fileCount: 2, conflicts: [] });
  expect(await listed()).toEqual(['update a.txt +1 -1', 'delete by hand.txt +0 -1']);
  expect(world.read('a.txt')).toBe(numbered(20).replace('line 10\n', 'ten\n').replace('line 2\n', 'TWO\n'));
  expect(buffer.text).toBe(`${world.read('a.txt')}unsaved\n`);
});

test('a conflict leaves both sides whole, and letting the worktree win can be undone', async () => {
  const world = await repository({ files: { 'a.txt': numbered(9), 'same.txt': numbered(9), 'gone.txt': 'x\n' } });
  const { play, bringBack, listed, undo, keep, path } = await startIn(world);
  await play(
    exec("sed -i 's/line 2/theirs/' a.txt same.txt; rm gone.txt; mkdir out; echo x | tee new.txt out/f ok.txt"),
  );
  world.write('a.txt', numbered(9).replace('line 2', 'mine'));
  world.write('same.txt', numbered(9).replace('line 2', 'theirs').replace('line 8', 'mine'));
  for (const name of ['gone.txt', 'new.txt']) world.write(name, 'mine\n');
  symlinkSync(world.user, world.path('out'));
  const [mine, theirs] = [treeOf(world.cwd), treeOf(path)];

  const { fileCount, conflicts } = await bringBack();
  expect(fileCount).toBe(1);
  expect(conflicts.map((each) => [each.path, each.canForce])).toEqual(
    ['a.txt', 'gone.txt', 'new.txt', 'out/f'].map((name) => [world.path(name), name !== 'out/f']),
  );
  const withOk = { ...mine, 'ok.txt': theirs['ok.txt'] };
  expect([treeOf(world.cwd), treeOf(path)]).toEqual([withOk, theirs]);
  expect(await listed()).toHaveLength(5);

  await keep();
  expect(await bringBack(true)).toMatchObject({ fileCount: 3, conflicts: [{ path: world.path('out/f') }] });
  expect([world.read('a.txt'), world.read('new.txt')]).toEqual([numbered(9).replace('line 2', 'theirs'), 'x\n']);
  await undo();
  expect([treeOf(world.cwd), treeOf(world.user)]).toEqual([withOk, {}]);
});

test('a folder and a file can trade places, and a large file that is unchanged is no conflict', async () => {
  const world = await repository({ files: { 'was dir/f': 'f\n', 'was file': 'g\n', 'emptied/f': '' } });
  world.write('large', Buffer.alloc(17 * 1024 * 1024));
  const { play, bringBack, path, undo } = await startIn(world);
  const before = treeOf(world.cwd);
  await play(exec("rm -r was* emptied; echo a > 'was dir'; mkdir 'was file'; echo b > 'was file/f'"));
  expect((await bringBack()).conflicts).toEqual([]);
  expect(treeOf(world.cwd)).toEqual(treeOf(path));
  await undo();
  expect(treeOf(world.cwd)).toEqual(before);
  writeFileSync(join(path, 'large'), 'x', { flag: 'a' });
  expect((await bringBack()).conflicts).toMatchObject([{ path: world.path('large'), canForce: false }]);
});

test("a subfolder keeps its place, and the project's instructions, trust and rules hold", async () => {
  const world = await repository({
    files: { 'AGENTS.md': 'Be brief.', 'app/a.txt': 'a\n', '.reins/config.toml': 'model = "of-the-project"' },
  });
  const config = join(world.home, 'config.toml');
  const trust = `[projects.${JSON.stringify(world.cwd)}]\ntrust_level = "trusted"\nrules.deny = ["touch"]`;
  world.write(config, `${world.read(config)}\n${trust}`);
  const { thread, path, play, bringBack, server, threadId } = await startIn(world, world.path('app'));
  expect(thread).toMatchObject({ cwd: join(path, 'app'), model: 'of-the-project' });
  await play(exec('touch denied'), exec('echo b > a.txt'));
  expect(existsSync(join(path, 'app/denied'))).toBe(false);
  expect(world.model.texts().join()).toContain('Be brief.');
  expect(server.all('configWarning')).toEqual([]);
  expect(await bringBack()).toEqual({ fileCount: 1, conflicts: [] });
  expect(world.read('app/a.txt')).toBe('b\n');
  const { data } = await server.request('reins/thread/search', { query: 'a.txt', cwd: world.path('app') });
  expect(data).toMatchObject([{ thread: { id: threadId } }]);
});

test('says why there can be no worktree, or nothing to bring back', async () => {
  const world = await makeWorld({ files: { '.gitignore': 'out', 'out/f': '' } });
  const server = await Server.start(world);
  const start = (params?: object) => server.startThread('ask', { 'reins/worktree': true, ...params });
  const bringBack = (threadId: string) => server.request('reins/worktree/bringBack', { threadId });
  await expect(start()).rejects.toThrow('needs a git repository');
  git(world, 'init');
  await expect(start()).rejects.toThrow('needs a commit');
  git(world, 'commit', '--allow-empty', '-m', 'First');
  await expect(start({ ephemeral: true })).rejects.toThrow('cannot have a worktree');
  await expect(start({ cwd: world.path('out') })).rejects.toThrow('ignores it');
  expect((await server.request('thread/list')).data).toEqual([]);
  await expect(bringBack(await server.startThread())).rejects.toThrow('does not run in a worktree');

  mkdirSync(world.path('empty'));
  const threadId = await start({ cwd: world.path('empty') });
  world.model.reply(exec('touch file'));
  const turnId = await server.startTurn(threadId);
  await server.approval();
  await expect(bringBack(threadId)).rejects.toThrow('A turn is running');
  await server.request('turn/interrupt', { threadId, turnId });
  await server.turnEnd(turnId);
  rmSync((await server.request('thread/read', { threadId })).thread['reins/worktree'].path, { recursive: true });
  await expect(bringBack(threadId)).rejects.toThrow('is gone');
});
