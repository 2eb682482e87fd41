import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { modes } from '../../server/client/modes';
import { commitProject, gitIn, startWeb, type Web } from '../support/web';
import { call, exec, makeWorld, patch, say, wait } from '../support/world';

const { approvalPolicy, sandbox } = modes.ask;
const said = (turn) => turn.items.flatMap((item) => item.text ?? item.content?.[0].text ?? []);
const childrenOf = ({ child: { pid } }: Web) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);

test('every route needs the token, the right host and the right origin, and sizes and rates are limited', async () => {
  const world = await makeWorld();
  const web = await startWeb(world, '--runner', 'local');
  expect(web.said).toEqual({
    out: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[\w-]{44}\n$/),
    error: '',
  });
  const { id } = await web.call('POST', '/tasks', {});
  const respond = async (path: string, headers = {}) =>
    (await once(get(web.origin + path, { headers }), 'response'))[0].destroy();
  const statusOf = async (path: string, headers = {}) => (await respond(path, headers)).statusCode;
  const [cookie] = (await respond(`/?token=${web.token}`)).headers['set-cookie'][0].split(';');
  const authorization = `Bearer ${web.token}`;
  const pages = ['/', `/threads/${id}`, '/assets/main.js'];
  for (const path of [...pages, '/api/tasks', `/api/tasks/${id}/events`]) {
    expect([
      await statusOf(path),
      await statusOf(`${path}?token=wrong`, { authorization: 'Bearer wrong' }),
      await statusOf(path, { authorization, host: 'other.invalid' }),
      await statusOf(path, { authorization, origin: 'http://127.0.0.1:1' }),
      await statusOf(path, { authorization, origin: web.origin }),
      await statusOf(path, { cookie }),
    ]).toEqual([401, 401, 403, 403, 200, pages.includes(path) ? 200 : 401]);
  }
  expect(cookie).not.toContain(web.token);
  expect(await statusOf('/assets/..%2freins.js', { cookie })).toBe(404);
  expect(await statusOf('/%61pi/tasks', { cookie })).not.toBe(200);
  expect((await respond('/', { cookie })).headers['content-security-policy']).toContain("default-src 'none'");

  await expect(web.send(id, 'x'.repeat(2 ** 20 + 1))).rejects.toMatchObject({ status: 413 });
  expect(await statusOf('/api/tasks', { authorization })).toBe(200);
  await expect(web.call('POST', '/tasks', { setup: 'x'.repeat(33 * 2 ** 20) })).rejects.toThrow();
  await expect(web.call('POST', `/tasks/${id}/messages`, { input: 5 })).rejects.toThrow('input: expected array');
  await expect(web.call('POST', '/rpc', { method: 'command/exec' })).rejects.toThrow('is not served');
  await expect(web.call('POST', '/tasks', { repository: 'nowhere' })).rejects.toThrow('There is no repository at');
  await expect(web.call('POST', '/tasks', { repository: 'https://me:secret@127.0.0.1/x' })).rejects.toThrow(
    'Leave credentials out',
  );
  await expect(web.call('POST', '/tasks', { ref: '--upload-pack=x' })).rejects.toThrow('is not the name');
  expect(await Promise.all(Array.from({ length: 200 }, () => statusOf('/')))).toContain(429);
  expect(await statusOf('/api/tasks', { authorization })).toBe(200);

  await expect(startWeb(world)).rejects.toThrow('Another "reins web"');
  await expect(startWeb(world, '--host', '0.0.0.0')).rejects.toThrow('--public-url');
});

test('a task goes on unwatched, and a stream that is cut again and again has no gap and no repeat', async () => {
  const world = await makeWorld();
  const web = await startWeb(world);
  const pieces = Array.from({ length: 100 }, (_, index) => `wörd\u2028${index} `);
  world.model.reply(
    [say(pieces.join(''), { pieces, gapMs: 5 }), exec('echo ran >> log.txt')],
    patch('*** Add File: new.txt', '+patched'),
    say('Done'),
  );
  const { id } = await web.call('POST', '/tasks', { approvalPolicy, sandbox });
  const [whole, shaky] = [await web.view(id), await web.view(id)];
  await web.send(id, 'Go', { clientUserMessageId: 'first' });
  await web.send(id, 'Go', { clientUserMessageId: 'first' });
  for (let cuts = 0; whole.prompts.length === 0 || cuts < 10; cuts++) {
    shaky.stream.destroy();
    await sleep((cuts * 7) % 30);
    await shaky.reconnect();
    await sleep((cuts * 3) % 20);
  }
  await expect.poll(() => shaky.ids).toEqual(whole.ids);
  expect(shaky.events).toEqual(whole.events);
  for (const { stream } of [whole, shaky]) stream.destroy();

  const late = await web.view(id);
  expect([late.task.status, late.turns, late.prompts]).toEqual(['waiting', whole.turns, whole.prompts]);
  const answer = (key: string, decision: string) =>
    web.call('POST', `/tasks/${id}/answers`, { key, answer: { decision } });
  const [{ key }] = late.prompts;
  await expect(answer(key, 'perhaps')).rejects.toMatchObject({ status: 400 });
  await answer(key, 'accept');
  await expect(answer(key, 'decline')).rejects.toMatchObject({ status: 409 });
  await expect.poll(() => late.prompts[0]?.request.method).toBe('item/fileChange/requestApproval');
  await answer(late.prompts[0].key, 'accept');
  expect(said(await late.turn())).toEqual(['Go', pieces.join(''), 'Done']);
  expect([world.read('log.txt'), world.read('new.txt')]).toEqual(['ran\n', 'patched\n']);
  await web.send(id, 'Go', { clientUserMessageId: 'first' });
  await late.until('idle');
  expect(late.turns).toHaveLength(1);
});

test('a task from a repository comes back as a patch or a branch, byte for byte, and sees no other task', async () => {
  const latin = Buffer.from('caf\xe9\nold\n', 'latin1');
  const files = {
    'a b.txt': 'one\r\ntwo\r\n',
    'latin.txt': latin,
    'gone.txt': 'x\n',
    'undone.txt': 'u\n',
    '.gitignore': 'out\n',
  };
  const world = await makeWorld({ files, provider: 'env_key = "PROVIDER_PASSCODE"' });
  world.env.PROVIDER_PASSCODE = 'dummy-key';
  commitProject(world);
  gitIn(world.cwd, 'tag', 'v1');
  gitIn(world.cwd, 'commit', '-qm', 'Later', '--allow-empty');
  const web = await startWeb(world);

  world.model.reply(
    patch('*** Update File: a b.txt', '@@', ' one', '-two', '+2'),
    exec(`cat out; sed -i s/old/new/ latin.txt; rm gone.txt; head -c 999 /dev/urandom > blob; echo v > undone.txt
      printf 'echo' > run.sh; chmod +x run.sh; ln -s run.sh link; : > empty; echo more >> out; echo private > $TMPDIR/note`),
    say('Done'),
  );
  const first = await web.begin('Change things', {
    repository: `file://${world.cwd}`,
    ref: 'v1',
    setup: 'echo set up | tee out',
  });
  await first.turn();
  expect([first.task.log, world.model.outputs().at(-1)]).toEqual(Array(2).fill(expect.stringContaining('set up\n')));
  expect(first.task.commit).toBe(gitIn(world.cwd, 'rev-parse', 'v1'));
  await web.rpc(first.id, 'reins/changes/undo', { path: 'undone.txt' });
  await web.rpc(first.id, 'reins/changes/keep', {});
  expect(gitIn(world.cwd, 'status', '--short')).toBe('');

  const push = (name?: string) => web.call('POST', `/tasks/${first.id}/branch`, { name });
  const { branch } = await push();
  await expect(push('main')).rejects.toThrow('has other work on it');
  expect((await push()).branch).toBe(branch);
  execFileSync('git', ['apply', '--index'], {
    cwd: world.cwd,
    input: await web.call('GET', `/tasks/${first.id}/patch`),
    stdio: 'pipe',
  });
  expect(gitIn(world.cwd, 'write-tree')).toBe(gitIn(world.cwd, 'rev-parse', `${branch}^{tree}`));
  const theirs = (name: string) => join(first.task.cwd, name);
  for (const name of ['a b.txt', 'latin.txt', 'blob', 'run.sh', 'empty', 'undone.txt'])
    expect(readFileSync(world.path(name)), name).toEqual(readFileSync(theirs(name)));
  expect([world.exists('gone.txt'), world.exists('out'), readlinkSync(world.path('link'))]).toEqual([
    false,
    false,
    'run.sh',
  ]);
  expect([statSync(world.path('run.sh')).mode & 0o100, world.read('undone.txt')]).toEqual([0o100, 'u\n']);

  for (const task of [{}, { repository: '.', ref: gitIn(world.cwd, 'rev-parse', '--short', 'HEAD') }]) {
    world.model.reply(
      exec(
        `env; cat "${theirs('out')}" "${theirs('../tmp/note')}"; ls -R "${theirs('../..')}" "${world.home}"; echo > /tmp/shared`,
      ),
      call('read_file', { path: theirs('out') }),
      call('search', { pattern: 'set.up', path: world.root }),
      say('Nothing'),
    );
    await (await web.begin('Look around', task)).turn();
    expect(world.model.outputs().join('\n')).not.toMatch(
      new RegExp(`dummy-key|set up|^private|${first.id}:|task.json`, 'm'),
    );
    expect(world.model.outputs()[0]).toContain('/tmp/shared: Read-only');
  }

  await web.call('DELETE', `/tasks/${first.id}`);
  expect([existsSync(first.task.cwd), (await web.call('GET', '/tasks')).tasks.length]).toEqual([false, 2]);
  expect(readdirSync(join(world.home, 'web'), { recursive: true }).join()).not.toContain(first.id);
});

test('a task that cannot start says why and keeps its message, which can be sent again', async () => {
  const world = await makeWorld();
  commitProject(world);
  const web = await startWeb(world);
  const unknown = await web.begin('Go', { ref: 'no-such-branch' });
  await unknown.until('failed');
  expect(unknown.task.error).toContain('no-such-branch');

  const task = await web.begin('Keep me', { ref: 'main', setup: `echo Trying; test -e "${world.path('ready')}"` });
  await task.until('failed');
  await expect
    .poll(() => task.task)
    .toMatchObject({
      error: 'The set-up command ended with exit code 1.',
      log: expect.stringContaining('Trying\n'),
      pending: [{ message: { input: [{ text: 'Keep me' }] }, error: 'The task did not start.' }],
    });
  world.write('ready', '');
  world.model.reply(say('Now'));
  await web.send(task.id, 'Keep me', { clientUserMessageId: task.task.pending[0].id });
  await task.until('idle');
  expect([said(await task.turn()), task.task.pending]).toEqual([['Keep me', 'Now'], []]);
});

test('tasks past the limit queue, idle ones make room or time out, and a stopped one is read without a server', async () => {
  const world = await makeWorld();
  const web = await startWeb(world, '--max-running', '1', '--idle-seconds', '2');
  const release = Promise.withResolvers<void>();
  world.model.reply([wait(release.promise), say('One')], say('Two'), say('Three'));
  const one = await web.begin('First');
  await expect.poll(() => world.model.requests).toHaveLength(1);
  const [two, dropped] = [await web.begin('Second'), await web.begin('Never')];
  await Promise.all([two.until('queued'), dropped.until('queued')]);
  await web.call('POST', `/tasks/${dropped.id}/stop`);
  await dropped.until('stopped');
  expect([childrenOf(web).length, dropped.task.pending.length]).toEqual([1, 1]);
  release.resolve();
  expect(said(await two.turn())).toEqual(['Second', 'Two']);
  expect(one.task.status).toBe('stopped');
  await two.until('stopped');

  expect((await web.view(one.id)).turns.map(said)).toEqual([['First', 'One']]);
  expect((await web.rpc(one.id, 'reins/changes/list', {})).fileCount).toBe(0);
  expect(childrenOf(web)).toEqual([]);
  await web.send(one.id, 'Again');
  expect(said(await one.turn(2))).toEqual(['Again', 'Three']);
  expect(world.model.texts()).toContain('First');
});

test('queued messages go one a turn with nobody watching, and a stopped task is renamed and listed without a server', async () => {
  const world = await makeWorld();
  const web = await startWeb(world, '--idle-seconds', '1');
  const release = Promise.withResolvers<void>();
  world.model.reply([wait(release.promise), patch('*** Add File: a.txt', '+a')], say('One'), say('Two'), wait());
  const task = await web.begin('First');
  for (const text of ['Second', 'Third', 'Fourth'])
    await web.call('POST', `/tasks/${task.id}/messages?queued`, { input: [{ type: 'text', text }] });
  release.resolve();
  await expect.poll(() => world.model.requests).toHaveLength(4);
  await web.call('POST', `/tasks/${task.id}/stop`);
  await task.until('stopped');
  expect(task.turns.map(said)).toEqual([['First', 'One'], ['Second', 'Two'], ['Third']]);
  expect(task.task.pending).toMatchObject([{ isQueued: true, error: null }]);

  await web.call('PATCH', `/tasks/${task.id}`, { title: ' Mine ' });
  await expect(web.call('PATCH', `/tasks/${task.id}`, { title: ' ' })).rejects.toThrow('must not be empty');
  expect((await web.rpc(task.id, 'reins/changes/list', { turnId: task.turns[0].id })).fileCount).toBe(1);
  expect(await web.call('GET', `/tasks/${task.id}`)).toMatchObject({ title: 'Mine', status: 'stopped' });
});

test("nothing acknowledged is lost when a task's server or the backend is killed in the middle of a turn", async () => {
  const world = await makeWorld();
  let web = await startWeb(world, '--max-running', '1');
  const busy = (name: string) => [say(`Before ${name}`), exec(`echo ${name} >> log.txt; sleep 60`)];
  const untilBusy = () => expect.poll(() => world.processes()).toContain('sleep 60');
  world.model.reply(busy('one'));
  const task = await web.begin('First');
  await untilBusy();
  process.kill(childrenOf(web)[0], 'SIGKILL');
  await task.turn();
  await task.until('idle');
  await expect.poll(() => world.processes()).not.toContain('sleep 60');

  world.model.reply(busy('two'), say('Answered'));
  await web.send(task.id, 'Second');
  await untilBusy();
  const queued = await web.begin('Queued');
  const { token } = web;
  await web.stop('SIGKILL');
  await expect.poll(() => world.processes()).toEqual([]);

  web = await startWeb(world, '--max-running', '1');
  expect(web.token).toBe(token);
  await Promise.all([task.reconnect(web), queued.reconnect(web)]);
  expect(said(await queued.turn())).toEqual(['Queued', 'Answered']);
  await expect
    .poll(() => task.turns.map((turn) => [turn.status, ...said(turn), turn.items.at(-1).status]))
    .toEqual([
      ['interrupted', 'First', 'Before one', 'failed'],
      ['interrupted', 'Second', 'Before two', 'failed'],
    ]);
  expect(world.read('log.txt')).toBe('one\ntwo\n');
});

test('a watcher that stops reading is cut off, holds up no other, and catches up', async () => {
  const world = await makeWorld();
  const web = await startWeb(world);
  const { id } = await web.call('POST', '/tasks', {});
  const [quick, stuck] = [await web.view(id), await web.view(id)];
  stuck.stream.pause();
  world.model.reply(Array.from({ length: 100 }, () => say('x'.repeat(100_000), { gapMs: 20 })));
  await web.send(id, 'Talk');
  expect((await quick.turn()).items).toHaveLength(101);
  await new Promise((resolve) => stuck.stream.on('close', resolve).resume());
  await stuck.reconnect();
  expect(await stuck.turn()).toEqual(quick.turns[0]);
});
