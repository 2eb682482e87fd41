import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { codex, offline } from '../support/codex';
import { startListener } from '../support/remote';
import { setUp } from '../support/server';
import { startTerminal } from '../support/terminal';
import { escalate, exec, patch, say } from '../support/world';

test("Codex's own TUI resumes a thread over a websocket, and runs a turn with a command, a patch and an approval", async () => {
  const { world, server, threadId, play } = await setUp({
    files: { '../codex/config.toml': 'check_for_update_on_startup = false\n[analytics]\nenabled = false\n' },
  });
  await play();
  // Otherwise it would ask the model for a title, beside the turn.
  await server.request('thread/name/set', { threadId, name: 'Named' });
  await server.stop();
  const { url, token } = await startListener(world);
  const [socket, { port }] = [join(world.root, 'way-out'), new URL(url)];
  const wayOut = createServer((near) => pipeline(near, connect(Number(port), '127.0.0.1'), near, () => {}));
  await once(wayOut.listen(socket), 'listening');
  onTestFinished(() => void wayOut.close());

  const relay = [process.execPath, join(import.meta.dirname, '../support/offline-relay.mjs'), socket, port];
  const terminal = await startTerminal(
    ['bwrap', ...offline, ...relay, codex, 'resume', threadId, '--remote', url, '--remote-auth-token-env', 'TOKEN'],
    { cwd: world.cwd, env: { ...world.env, CODEX_HOME: world.path('../codex'), TOKEN: token }, columns: 110, rows: 50 },
  );
  await terminal.shows('Done');
  world.model.reply(
    exec('echo ran > ran.txt'),
    patch('*** Add File: new.txt', '+patched'),
    escalate('echo out > ../outside.txt'),
    say('All done'),
  );
  // Typed as fast as this, the text would be taken for a paste, and Enter for a part of it.
  await terminal.paste('Go on');
  await terminal.shows('› Go on');
  await terminal.press('Enter');
  await terminal.shows('$ echo out > ../outside.txt');
  await terminal.press('y');
  await terminal.shows('All done');
  expect(['ran.txt', 'new.txt', '../outside.txt'].map(world.read)).toEqual(['ran\n', 'patched\n', 'out\n']);
});
