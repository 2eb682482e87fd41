// What must hold on every system, with its own shell and sandbox.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { setUp } from '../support/server';
import { call, exec, patch } from '../support/world';

const windows = process.platform === 'win32';
const patiently = { yield_time_ms: 50_000 };

test('a command keeps its quotes, text and exit code, and is asked about only where there is no sandbox', async () => {
  const files = { 'a b.js': 'console.log(process.argv[2]); process.exitCode = 7' };
  const { server, play } = await setUp({ files });
  server.decision = 'accept';
  await play(exec(`node "a b.js" 'é $HOME 日本'`, patiently));
  expect(server.items('commandExecution')).toMatchObject([
    { exitCode: 7, aggregatedOutput: expect.stringMatching(/^é \$HOME 日本\r?\n$/) },
  ]);
  expect(server.approvals()).toHaveLength(windows ? 1 : 0);
});

test('no command or edit gets out of the workspace, into .git or at a credential unasked', async () => {
  const files = { '.git/config': 'kept', '../user/.netrc': 'dummy-secret\n' };
  const { server, world, model, play } = await setUp({ files });
  server.decision = 'decline';
  await play([
    ...['echo x > ../outside', 'echo x > .git/config', 'cat ~/.netrc'].map((command) => exec(command, patiently)),
    ...['.git/config', '.GIT/config', 'GIT~1/config'].map((path) => patch(`*** Delete File: ${path}`)),
    ...['~/.netrc', '~/.NETRC'].flatMap((path) => [call('read_file', { path }), patch(`*** Delete File: ${path}`)]),
    patch('*** Add File: src/inside', '+x'),
  ]);
  expect([world.exists('../outside'), world.read('.git/config'), world.read('src/inside')]).toEqual([
    false,
    'kept',
    'x\n',
  ]);
  expect(JSON.stringify([model.requests, server.seen])).not.toContain('dummy-secret');
});

test("a command's children end when the server is killed", async () => {
  const listener = createServer();
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void listener.close());
  const files = { 'stay.js': `require('net').connect(${listener.address().port}, '127.0.0.1').resume()` };
  const { server, model, threadId } = await setUp({ files, mode: 'fullAccess' });
  model.reply(exec('node stay.js; echo over', patiently));
  const connected = once(listener, 'connection');
  await server.startTurn(threadId);
  const [socket] = await connected;
  socket.on('error', () => {}).resume();
  await server.kill();
  server.seen.length = 0;
  await expect.poll(() => socket.destroyed).toBe(true);
});
