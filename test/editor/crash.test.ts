import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectText, openEditor, serverProcesses } from '../support/editor';
import { expectWellFormed } from '../support/well-formed';
import { exec, say } from '../support/world';

test('after a crash the sidebar offers to continue the turn, and says where a damaged store has gone', async () => {
  const editor = await openEditor({ prepare: (world) => writeFileSync(join(world.home, 'threads.sqlite'), 'Garbled') });
  const { view, timeline, world, model } = editor;
  const notice = await editor.toast.getByText('The thread store was damaged').textContent();
  expect(readFileSync(notice.split('kept as ')[1].trim(), 'utf8')).toBe('Garbled');
  await editor.screenshot('damaged store');
  model.reply([say('First the build.'), exec('echo once >> log; sleep 100', { yield_time_ms: 30_000 })]);
  await editor.send('Build it');
  await expect.poll(() => world.exists('log')).toBe(true);

  process.kill(serverProcesses(world)[0], 'SIGKILL');
  const offer = view.getByRole('button', { name: 'Continue', exact: true });
  await offer.waitFor();
  await expectText(timeline, 'Reins closed while this turn was running');
  await editor.screenshot('continue after a crash');
  expect(model.requests).toHaveLength(1);

  model.reply(say('Picked up.'));
  await offer.click();
  await expectText(timeline, 'Picked up.');
  expectWellFormed(model.requests[1].body.input);
  expect(model.texts().at(-1)).toMatch(/^Reins closed while you were working\. Continue/);
  expect([await offer.count(), world.read('log')]).toEqual([0, 'once\n']);
});
