import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, linkSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { attachedText } from '../../server/client/attachments';
import { limits } from '../../server/protocol/limits';
import { cli } from '../support/cli';
import { openBuffer, setUpLedger } from '../support/ledger';
import { expectNowhere, told } from '../support/secrets';
import { Server, setUp } from '../support/server';
import { call, escalate, exec, makeWorld, patch, png, say, type World } from '../support/world';

const config = 'deny_read = ["**/*.pem", "secrets/**", "~/private/*.txt"]';
const secret = 'zq7-content\n';
const read = (path: string) => call('read_file', { path });
const git = ({ cwd, env }: World, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], { cwd, env }).toString();

test('a denied file reaches neither the model nor the store, under any name', async () => {
  const denied = ['a.pem', 'certs/b.pem', 'node_modules/x/c.pem', 'secrets/d', '../user/private/e.txt'];
  const { world, server, model, play, untracked, listed } = await setUpLedger({
    config,
    files: Object.fromEntries([...denied, 'target', '../shared/f.pem'].map((name) => [name, secret])),
  });
  symlinkSync('a.pem', world.path('AGENTS.md'));
  symlinkSync('target', world.path('link.pem'));
  symlinkSync('../shared', world.path('shared'));
  mkdirSync(world.path('.agents/skills/s'), { recursive: true });
  symlinkSync(world.path('secrets/d'), world.path('.agents/skills/s/SKILL.md'));
  linkSync(world.path('secrets/d'), world.path('certs/hard'));
  await openBuffer(server, 'a.pem', secret);
  const names = [...denied, 'AGENTS.md', 'target', 'link.pem', 'shared/f.pem', '../shared/f.pem', 'certs/hard'];
  await play([
    ...names.map(read),
    patch('*** Delete File: a.pem'),
    patch('*** Update File: certs/hard', '*** Move to: open'),
    call('search', { pattern: 'zq' }),
    exec(`cat ${names.join(' ')}`),
    exec('mv a.pem a; mv certs open; mv secrets open2; ln a.pem ln; cp certs/b.pem copy; cat a open/* open2/* ln copy'),
  ]);
  expect(model.outputs().slice(0, -2)).toEqual([
    ...Array(names.length + 2).fill(expect.stringContaining('kept from the agent')),
    'Nothing was found.',
  ]);

  for (const name of ['new/deep/g.pem', 'node_modules/y/h.pem']) world.write(name, secret);
  server.decision = 'accept';
  await play([exec('cat new/deep/g.pem node_modules/y/h.pem; touch made'), escalate('echo more >> a.pem')]);
  expect(await untracked()).toContain('a.pem: it is on the deny list');
  expect(await listed()).toContain('add made +0 -0');
  expect((await server.request('fuzzyFileSearch', { query: 'pem', roots: [world.cwd] })).files).toEqual([]);
  await expectNowhere(server, /zq7-content/);
});

test('a message cannot take one along, and neither can git diff or a worktree', async () => {
  const files = { 'a.pem': secret, 'secrets/b': secret, 'secrets/c.png': png, 'open.txt': 'one\n' };
  const { world, server, model, threadId, play } = await setUp({ config, files });
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-m', 'First'],
  ])
    git(world, ...args);
  for (const part of [
    { type: 'localImage', path: 'secrets/c.png' },
    { type: 'mention', name: 'a', path: world.path('a.pem') },
    { type: 'skill', name: 'b', path: 'secrets/b' },
    attachedText({ label: 'a.pem:1', text: `${world.path('a.pem')}:1\n\`\`\`\n${secret}\`\`\`` }),
  ])
    await expect(server.startTurn(threadId, '', { input: [part] })).rejects.toThrow(/kept from the agent|private file/);

  world.write('a.pem', `${secret}more\n`);
  world.write('open.txt', 'two\n');
  model.reply(say('Done'));
  await server.turn(threadId, '', { input: [attachedText({ label: 'Git diff', text: git(world, 'diff') })] });
  expect(model.texts().at(-1)).toMatch(/kept from the agent.*\+two/s);
  await play(exec('git diff HEAD && git log -p'));
  expect(model.outputs()[0]).toMatch(/code 0.*\+two.*\+one/s);

  const inWorktree = await server.startThread('auto', { 'reins/worktree': true });
  const { cwd } = (await server.request('thread/read', { threadId: inWorktree })).thread;
  expect(Object.keys(files).filter((name) => existsSync(join(cwd, name)))).toEqual(['open.txt']);
  model.reply(exec(`cat '${world.path('a.pem')}'; git diff HEAD; git status --short`), say('Done'));
  await server.turn(inWorktree);
  expect(model.outputs()[0]).toMatch(/\+two\n M open.txt\n$/);
  await expectNowhere(server, /zq7-content/);
});

test('layers add up, only a trusted one takes a default off, and a change counts at once', async () => {
  const files = {
    '../user/.npmrc': 'registry\n',
    '../user/.netrc': secret,
    '.reins/config.toml': 'deny_read = []\ndeny_read_exempt = ["~/.netrc"]',
    a: secret,
    b: secret,
    'later/c': secret,
  };
  const world = await makeWorld({ config: 'deny_read = ["a"]\ndeny_read_exempt = ["~/.npmrc"]', files });
  world.model.reply(exec('cat a b ~/.netrc ~/.npmrc'), say('Done'));
  await cli(world, ['exec', '-c', 'deny_read=["b"]', 'Go']);
  expect(world.model.outputs()).toEqual(['Process exited with code 0\nOutput:\nregistry\n']);
  expect((await cli(world, ['exec', '-c', 'deny_read=["!a"]', 'Go'])).stderr).toContain('deny_read_exempt');

  const server = await Server.start(world);
  const threadId = await server.startThread('fullAccess');
  world.model.reply(exec('touch x'), say('Done'), [read('later/c'), exec('rm -r later')], say('Done'));
  await server.turn(threadId);
  await server.request('config/value/write', { keyPath: 'deny_read', value: ['a', 'later/'] });
  await server.turn(threadId);
  expect(world.model.outputs()[1]).toContain('kept from the agent');
  expect(told(server)).not.toContain('zq7');
});

test('past the limit no command runs, until there are fewer', async () => {
  const many = Array.from({ length: limits.deniedPaths + 1 }, (_, index) => [`many/${index}.pem`, secret]);
  const { world, model, play } = await setUp({ config, files: Object.fromEntries(many) });
  await play([exec('cat many/*; touch ran'), read('many/7.pem')]);
  expect(model.outputs()).toEqual([expect.stringContaining('more than 500'), expect.stringContaining('kept from')]);
  expect(world.exists('ran')).toBe(false);
  rmSync(world.path('many'), { recursive: true });
  await play(exec('touch ran'));
  expect(world.exists('ran')).toBe(true);
});

test('a shell that was started before a denied file appeared takes no input unasked', async () => {
  const { world, server, model, play } = await setUp({ config });
  await play(exec('sh', { tty: true, yield_time_ms: 250 }));
  world.write('late.pem', secret);
  server.decision = 'decline';
  await play(call('write_stdin', { session_id: /ID (\d+)/.exec(model.outputs()[0])[1], chars: 'cat late.pem\n' }));
  expect(server.approvals()).toHaveLength(1);
  expect(told(server)).not.toContain('zq7');
});

test('a folder that one command locks cannot be unlocked and read by the next', async () => {
  const through = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];
  const files = { 'a/key.pem': secret, 'b/key': secret };
  const { world, server, model, play } = await setUp({ config: 'deny_read = ["*.pem", "b/key"]', files, through });
  await play([exec('chmod 0 a b'), exec('chmod 700 a b; cat a/key.pem b/key')]);
  for (const folder of ['a', 'b']) chmodSync(world.path(folder), 0o700);
  expect(model.outputs()).toEqual([expect.stringContaining('code 0'), expect.stringContaining('No such file')]);
  expect(told(server)).not.toContain('zq7');
});
