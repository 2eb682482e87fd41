// npm and conda-forge supply all that the fresh clone lacks.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ensureNode20 } from '../../scripts/lib/setup.mjs';
import { expectText, openBrowser } from '../support/editor';
import { copyCheckout, envForNpm, run } from '../support/package';
import { exec, makeWorld, say } from '../support/world';

test('in a fresh clone, on Node 20, `npm start` opens an editor in which a turn runs, and so does the demo', async () => {
  const world = await makeWorld();
  const clone = join(world.root, 'fresh clone');
  await copyCheckout(clone);
  // The user's home has the addresses of the registries. With no screen, no editor or browser of theirs opens.
  const { DISPLAY, WAYLAND_DISPLAY, ...inherited } = envForNpm;
  const env = { ...inherited, REINS_HOME: world.home, PATH: ensureNode20() + delimiter + process.env.PATH };
  expect((await run('node', ['--version'], { env })).stdout).toMatch(/^v20\./);

  async function start(...args: string[]) {
    const child = spawn('npm', ['start', '--', ...args], { cwd: clone, env, detached: true });
    const closed = once(child, 'close');
    /** As Ctrl+C does. */
    async function stop() {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGINT');
      await closed;
    }
    onTestFinished(stop);
    let output = '';
    const url = await new Promise<string>((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr])
        stream.on('data', (chunk) => {
          output += chunk;
          const address = /Open (http:\S+)\n/.exec(output)?.[1];
          if (address) resolve(address);
        });
      closed.then(() => reject(new Error(output)));
    });
    return { ...(await openBrowser(url)), url, stop };
  }

  const editor = await start(world.cwd);
  expect(readdirSync(join(clone, '.tools'))).toContain('node');
  await editor.dialog.getByRole('button', { name: /^Yes, I trust/ }).click();
  await editor.icon.click();
  world.model.reply(exec('echo hello > made.txt'), say('It is made'));
  await editor.send('Make it');
  await expectText(editor.timeline, 'It is made');
  await editor.untilIdle();
  expect(world.read('made.txt')).toBe('hello\n');
  await editor.stop();
  await expect(fetch(editor.url)).rejects.toThrow();

  const demo = await start('--demo');
  await demo.icon.click();
  await demo.send('The cart total is wrong. Can you fix it?');
  await demo.dialog.getByRole('button', { name: 'Allow for This Thread' }).click();
  await demo.toast.getByRole('button', { name: 'Apply' }).click();
  await expectText(demo.timeline, 'That is the end of the script.');
}, 1_200_000);
