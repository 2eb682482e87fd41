import { expect, test } from 'vitest';
import { cli } from '../support/cli';
import { expectText, openEditor } from '../support/editor';
import { reins } from '../support/server';
import { startTerminal } from '../support/terminal';
import { exec, patch, say, type World } from '../support/world';

async function beginElsewhere(world: World) {
  world.model.reply(exec('echo one > steps.txt'), say('Begun by a script.'));
  expect((await cli(world, ['exec', '--full-auto', 'Take the first step'])).stdout).toBe('Begun by a script.\n');

  const terminal = await startTerminal([process.execPath, reins, 'resume', '--last'], world);
  await terminal.shows('Begun by a script.');
  world.model.reply(patch('*** Update File: steps.txt', ' one', '+two'), say('Carried on in a terminal.'));
  await terminal.enter('Take the second step');
  await terminal.shows('Carried on in a terminal.');
  await terminal.shows('Ask anything');
  await terminal.press('C-d');
  expect(await terminal.exitCode()).toBe(0);
}

test('a thread begun in exec goes on in the TUI and then in the sidebar, which can undo all of it', async () => {
  const editor = await openEditor({ prepare: beginElsewhere });
  const { view, timeline, model, world } = editor;
  await editor.viewAction('Show Threads');
  await view.getByRole('list', { name: 'Threads' }).getByText('Take the first step').click();
  await expectText(timeline, 'Carried on in a terminal.');
  await editor.ask('Take the third step', exec('echo three >> steps.txt'));
  expect(model.texts().filter((text) => text.startsWith('Take the'))).toHaveLength(3);
  expect(world.read('steps.txt')).toBe('one\ntwo\nthree\n');
  await editor.screenshot('three surfaces');
  await view.getByRole('button', { name: 'Undo All' }).click();
  await expect.poll(() => world.exists('steps.txt')).toBe(false);
});
