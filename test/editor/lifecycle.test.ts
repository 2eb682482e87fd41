import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectText, openEditor, serverProcesses } from '../support/editor';
import { begin, escalate, say, wait } from '../support/world';

test('with no model, the sidebar says how to connect one, and takes a key or a config file', async () => {
  const editor = await openEditor({ prepare: (world) => world.configure('') });
  const { page, view, world, model } = editor;
  await view.getByRole('heading', { name: 'Connect a model' }).waitFor();
  await editor.screenshot('connect');
  await view.getByLabel('API key').fill('dummy-key');
  await view.getByRole('button', { name: 'Save Key' }).click();
  await view.getByText('What shall we work on?').waitFor();
  model.reply(say('Connected.'));
  await editor.send('Hello');
  await expectText(editor.timeline, 'Connected.');
  expect(model.requests[0].headers.authorization).toBe('Bearer dummy-key');

  await editor.quickOpen('>Reins: Open config.toml');
  await page.locator('.part.editor .view-lines').click();
  await page.keyboard.press('Control+Home');
  await page.keyboard.insertText('model = 5\n');
  await expectText(view.getByRole('alert'), 'config.toml:1: model: expected string');
  await editor.send('Not lost');
  await expect.poll(() => editor.composer.inputValue()).toBe('Not lost');
  await editor.screenshot('config error');

  world.configure('model = "another"');
  await page.locator('.part.editor .view-lines').click();
  await editor.composer.click();
  await view.getByRole('button', { name: 'another' }).waitFor();
  model.reply(say('Switched.'));
  await editor.composer.press('Enter');
  await expectText(editor.timeline, 'Switched.');
  expect(model.requests[1].body.model).toBe('another');
});

test('a crashed server restarts within a budget, and a failed start is explained', async () => {
  const editor = await openEditor();
  const { page, view, timeline, world, model } = editor;
  model.reply([say('Kept.'), begin('Cut off'), wait()]);
  await editor.send('Go');
  await expectText(timeline, 'Cut off');
  const crash = async () => {
    await editor.composer.waitFor();
    const logs = join(world.root, 'editor/user-data/logs');
    const log = () =>
      world.read(
        join(
          logs,
          readdirSync(logs, { recursive: true }).find((name) => name.endsWith('Reins.log')),
        ),
      );
    await expect.poll(() => log().split('Starting').at(-1)).toMatch(/The server is ready(?![\s\S]*ended)/);
    const [pid] = serverProcesses(world);
    const before = log();
    process.kill(pid, 'SIGKILL');
    await expect.poll(() => log().slice(before.length)).toContain('The server ended with SIGKILL');
  };
  await crash();
  await expectText(timeline, 'Reins closed while this turn was running');
  await expectText(timeline, 'Kept.');
  for (let count = 0; count < 3; count++) await crash();
  await view.getByText('The server stopped 4 times').waitFor();
  expect(serverProcesses(world)).toEqual([]);

  const extensions = join(world.root, 'editor/extensions');
  const script = join(
    extensions,
    readdirSync(extensions).find((name) => name.startsWith('reins.')),
    'dist/reins.js',
  );
  const original = world.read(script);
  world.write(script, 'console.error("A library is missing"); process.exit(7);');
  await view.getByRole('button', { name: 'Restart' }).click();
  await expectText(
    view.getByRole('main'),
    'The server could not start.\nThe server ended with exit code 7.\nA library is missing',
  );
  await view.getByRole('button', { name: 'Show Log' }).click();
  await page
    .locator('.part.panel .view-line', { hasText: /library\sis\smissing/ })
    .first()
    .waitFor();
  await editor.screenshot('failed start');

  world.write(script, original);
  await view.getByRole('button', { name: 'Restart' }).click();
  await expectText(timeline, 'Kept.');
});

test('a waiting approval outlives a reload of the view, and without keepRunning a reload of the window stops the turn', async () => {
  const editor = await openEditor({ machineSettings: () => ({ 'reins.server.keepRunning': false }) });
  const { view, timeline, world, model } = editor;
  model.reply(escalate('touch ../approved'));
  await editor.send('Go');
  await editor.dialog.getByRole('button', { name: 'Decide Later' }).click();
  await editor.composer.fill('A draft');
  await editor.composer.evaluate((element) => element.setAttribute('data-old', ''));
  await editor.quickOpen('>Developer: Reload Webviews');
  await view.locator('textarea:not([data-old])').waitFor();
  await view.getByText('Run this command?').waitFor();
  expect(await editor.composer.inputValue()).toBe('A draft');

  await editor.reload();
  await expectText(timeline, 'Stopped.');
  await expectText(timeline, 'touch ../approved');
  expect(world.exists('../approved')).toBe(false);
});

test('in an untrusted workspace nothing starts until it is trusted', async () => {
  const editor = await openEditor({ trustAll: false, settings: { 'security.workspace.trust.startupPrompt': 'never' } });
  const { page, view, world } = editor;
  await view.getByRole('heading', { name: 'Trust this workspace' }).waitFor();
  expect(serverProcesses(world)).toEqual([]);
  await view.getByRole('button', { name: 'Manage Workspace Trust' }).click();
  await page
    .locator('.workspace-trust-editor')
    .getByRole('button', { name: /^Trust/ })
    .first()
    .click();
  await view.getByText('What shall we work on?').waitFor();
  expect(serverProcesses(world)).toHaveLength(1);
});

test('with no folder open, the sidebar asks for one', async () => {
  const { page, view } = await openEditor({ noFolder: true });
  await view.getByRole('button', { name: 'Open Folder' }).click();
  await expectText(page.locator('.quick-input-title'), 'Open Folder');
});
