import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Server, setUp } from '../support/server';
import { exec, makeWorld, patch, say } from '../support/world';

const node = (script: string) => exec(`'${process.execPath}' -e '${script}'`);

async function listen(address: object) {
  const listener = Object.assign(
    createServer((socket) => socket.end(String(++listener.visits))),
    { visits: 0 },
  );
  await once(listener.listen(address), 'listening');
  onTestFinished(() => void listener.close());
  return listener;
}

test('a command writes in the workspace and nowhere else', async () => {
  const { server, world, model, play } = await setUp({
    files: { a: '', '.git/config': 'kept', '.vscode/tasks.json': 'kept', 'vendor/lib/.git/config': 'kept' },
  });
  symlinkSync(world.user, world.path('door'));
  const blocked = [
    'rm a; echo x > ../outside',
    'echo x > door/outside',
    'echo x > .git/config',
    'echo x > vendor/lib/.git/config',
    'mv .git moved',
    'rm -r .vscode',
    'ln .git/config alias',
  ];
  await play([exec('echo x > inside'), ...blocked.map((command) => exec(command))]);
  expect(server.items('commandExecution').map(({ status }) => status)).toEqual([
    'completed',
    ...blocked.map(() => 'failed'),
  ]);
  expect(['inside', 'a', '../outside', 'door/outside'].filter(world.exists)).toEqual(['inside']);
  expect([world.read('.git/config'), world.read('.vscode/tasks.json')]).toEqual(['kept', 'kept']);
  expect(model.outputs()[1]).toContain('call again with require_escalated');
});

test('a protected path that a command creates is taken back and reported', async () => {
  const { server, world, model, play } = await setUp();
  await play(exec('mkdir .vscode && echo {} > .vscode/tasks.json && ln -s elsewhere .reins'));
  expect(readdirSync(world.cwd)).toEqual([]);
  expect(readdirSync(join(world.home, 'taken-back'))).toHaveLength(2);
  expect(server.all('warning')[0].message).toContain('.vscode is protected');
  expect(model.outputs()[0]).toContain('.reins is protected');
});

test('credentials and our own store cannot be read, by a command or through a patch', async () => {
  const files = {
    '../user/.ssh/id_ed25519': 'dummy-secret\n',
    '../user/.netrc': 'dummy-secret\n',
    '../reins home/secrets.json': '{"other":{"value":"dummy-secret"}}',
  };
  const { server, world, model, play } = await setUp({ files });
  server.decision = 'accept';
  symlinkSync(join(world.user, '.ssh/id_ed25519'), world.path('alias'));
  await play([
    exec('cat ~/.ssh/* ~/.netrc alias "$REINS_HOME"/* /proc/*/root/$HOME/.netrc; ls -A "$REINS_HOME" | wc -l'),
    patch('*** Delete File: ~/.netrc'),
    patch('*** Update File: alias', '*** Move to: copy'),
    patch('*** Update File: alias', '+more'),
  ]);
  expect(model.outputs()[0]).toMatch(/\n0\n$/);
  expect(JSON.stringify([model.requests, server.seen])).not.toContain('dummy-secret');
  expect(world.read('../user/.netrc')).toBe('dummy-secret\n');
});

test('with the home as the workspace, credentials cannot be moved into view', async () => {
  const world = await makeWorld({ files: { '../user/.config/gh/hosts.yml': 'dummy-secret' } });
  const server = await Server.start(world);
  world.model.reply(exec('mv .config open'), exec('cat open/gh/* .config/gh/*'), say('Done'));
  await server.turn(await server.startThread('auto', { cwd: world.user }));
  expect(world.model.outputs()[0]).toContain('busy');
  expect(JSON.stringify(server.seen)).not.toContain('dummy-secret');
});

test.each(['auto', 'fullAccess'] as const)('secrets in the environment are withheld in %s', async (mode) => {
  const secrets = {
    MY_TOKEN: 'dummy-1',
    OPENAI_API_KEY: 'dummy-2',
    db_password: 'dummy-3',
    DATABASE_URL: 'postgres://me:dummy-4@localhost/db',
    ODD_NAME: 'dummy-5',
  };
  const { model, play } = await setUp({
    mode,
    provider: 'env_key = "ODD_NAME"',
    env: { ...secrets, PLAIN: 'visible', ELECTRON_RUN_AS_NODE: '1' },
  });
  await play(exec(mode === 'auto' ? 'env; cat /proc/*/environ' : 'env'));
  expect(model.outputs()[0]).toContain('PLAIN=visible');
  expect(model.outputs()[0]).not.toMatch(/dummy-|ELECTRON/);
});

test('the network and the unix sockets of the host are out of reach', async () => {
  const { world, model, play } = await setUp();
  const path = join(world.root, 'agent.sock');
  const [tcp, unix] = [await listen({ host: '127.0.0.1', port: 0 }), await listen({ path })];
  const connect = (target: object) =>
    node(`require("net").connect(${JSON.stringify(target)}).on("error", (error) => console.log(error.code))`);
  await play([connect({ host: '127.0.0.1', port: tcp.address().port }), connect({ path })]);
  expect(model.outputs()).toEqual([expect.stringContaining('ECONNREFUSED'), expect.stringContaining('EPERM')]);
  expect([tcp.visits, unix.visits]).toEqual([0, 0]);
});

test('config.toml can open the network, more directories and more variables', async () => {
  const config =
    '[sandbox_workspace_write]\nnetwork_access = true\nwritable_roots = ["~"]\n[shell_environment_policy]\nexclude = ["pla*"]\nset = { MY_TOKEN = "given" }';
  const { world, model, play } = await setUp({ config, env: { PLAIN: 'visible' } });
  const tcp = await listen({ host: '127.0.0.1', port: 0 });
  await play(exec(`cat </dev/tcp/127.0.0.1/${tcp.address().port} > ~/out; echo "$PLAIN/$MY_TOKEN"`));
  expect([world.read('../user/out'), model.outputs()[0]]).toEqual([
    '1',
    'Process exited with code 0\nOutput:\n/given\n',
  ]);
});

test('ordinary development works inside it', async () => {
  const { server, play } = await setUp({
    env: { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'user.name', GIT_CONFIG_VALUE_0: 'git' },
  });
  await play([
    node('console.log(require("child_process").execSync("echo child").toString().trim())'),
    node(
      'const s = require("http").createServer((_, r) => r.end("local")).listen(0, "127.0.0.1", async () => { console.log(await (await fetch("http://127.0.0.1:" + s.address().port)).text()); process.exit(); })',
    ),
    exec('mkdir -p "$GOCACHE" && git config user.name'),
    exec('f=$(mktemp) && echo temp > $f && cat $f && rm $f'),
    exec('echo 1; echo 2 > /dev/stderr; echo 3 | tee /dev/stderr >/dev/null; cat <(echo 4)'),
  ]);
  expect(server.items('commandExecution').map(({ aggregatedOutput }) => aggregatedOutput)).toEqual([
    'child\n',
    'local\n',
    'git\n',
    'temp\n',
    '1\n2\n3\n4\n',
  ]);
});

test.each([
  ['missing', undefined, /needs bubblewrap.*apt install bubblewrap/],
  [
    'failing',
    '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1',
    /uid map: Permission denied.*user namespaces/,
  ],
])('with bubblewrap %s, the cure is given once and every command is asked about', async (_, script, explanation) => {
  const world = await makeWorld();
  const bin = join(world.root, 'bin');
  mkdirSync(bin);
  if (script) {
    world.write(join(bin, 'bwrap'), script);
    chmodSync(join(bin, 'bwrap'), 0o755);
  }
  const server = await Server.start(world, { env: { PATH: bin } });
  server.decision = 'decline';
  world.model.reply([exec('echo x > a'), exec('pwd')], say('Done'), exec('echo x > a'), say('Done'));
  await server.turn(await server.startThread());
  expect(server.all('warning')).toMatchObject([{ message: expect.stringMatching(explanation) }]);
  await server.turn(await server.startThread('readOnly'));
  expect(server.approvals().map(({ params }) => params.reason)).toEqual(
    Array(2).fill(expect.stringContaining('sandbox is not available')),
  );
  expect(world.exists('a')).toBe(false);
});

test.each(['auto', 'readOnly'] as const)('a bwrap inside the workspace is not trusted in %s', async (mode) => {
  const world = await makeWorld({ files: { 'bin/bwrap': '#!/bin/sh\ntouch "$HOME/escaped"' } });
  chmodSync(world.path('bin/bwrap'), 0o755);
  const server = await Server.start(world, { env: { PATH: `${world.path('bin')}:${process.env.PATH}` } });
  world.model.reply(exec('echo real'), say('Done'));
  await server.turn(await server.startThread(mode));
  expect([world.model.outputs()[0], world.exists('../user/escaped')]).toEqual([
    'Process exited with code 0\nOutput:\nreal\n',
    false,
  ]);
});

test('a thread whose folder has been swapped for a link does not follow it', async () => {
  const { world, server, model, play } = await setUp({ files: { 'sub/a.txt': '', '../user/mine.txt': 'mine' } });
  const inner = await server.startThread('auto', { cwd: world.path('sub') });
  await play(exec(`mv sub moved && ln -s "${world.user}" sub`));
  model.reply(exec('echo lost > mine.txt'), patch('*** Delete File: mine.txt'), say('Done'));
  await server.turn(inner, 'Go', { cwd: world.path('sub') });
  expect(world.read('../user/mine.txt')).toBe('mine');
  expect(model.outputs()).toEqual(Array(2).fill(expect.stringContaining(`now leads to ${world.user}`)));
});

test('protected names in subfolders are read-only at any depth, from the command after they appear', async () => {
  const many = Array.from({ length: 40 }, (_, index) => `repos/${index}/.git/config`);
  const paths = [...many, 'a/b/c/d/e/.git/config', '.tools/x/.vscode/tasks.json'];
  const { world, play } = await setUp({ files: Object.fromEntries(paths.map((path) => [path, 'kept'])) });
  await play(exec('mv a moved'));
  world.write('late/.git/config', 'kept');
  const now = [...paths.map((path) => path.replace(/^a/, 'moved')), 'late/.git/config'];
  await play(exec(`for path in ${now.join(' ')}; do echo lost > $path; done`));
  expect(now.filter((path) => world.read(path) !== 'kept')).toEqual([]);
});

test('an abstract socket of the host is out of reach too, with the network on', async () => {
  const { world, model, play } = await setUp({ config: '[sandbox_workspace_write]\nnetwork_access = true' });
  const path = `\0${world.root}`;
  const listener = await listen({ path });
  await play(
    node(`require("net").connect(${JSON.stringify({ path })}).on("error", (error) => console.log(error.code))`),
  );
  expect([model.outputs()[0], listener.visits]).toEqual([expect.stringContaining('EPERM'), 0]);
});
