import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { expectText, openEditor } from '../support/editor';
import { startIdentityProvider } from '../support/identity-provider';
import { call, escalate, exec, png, say, used } from '../support/world';

test('"Always Allow" saves a rule, an MCP call is approved like a command, and the other items show', async () => {
  const script = resolve('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
  const config = `model_context_window = 10000\n[mcp_servers.files]\ncommand = "${process.execPath}"\nargs = ["${script}", ".."]`;
  const editor = await openEditor({ config, files: { 'a.png': png, 'notes.txt': 'a needle' } });
  const { page, view, dialog, timeline, world, model } = editor;
  await editor.resizeSidebar(420);
  const plan = [
    { step: 'Look around', status: 'completed' },
    { step: 'Make the folders', status: 'in_progress' },
    { step: 'Report', status: 'pending' },
  ];
  model.reply(
    [
      call('update_plan', { plan }),
      call('search', { pattern: 'needle' }),
      call('view_image', { path: 'a.png' }),
      exec('echo serving; sleep 100', { yield_time_ms: 300 }),
    ],
    exec('mkdir ../one', { sandbox_permissions: 'require_escalated', prefix_rule: ['mkdir'] }),
    escalate('mkdir ../two'),
    [used(9500), call('mcp__files__create_directory', { path: world.path('three') })],
    say('Three folders were made.'),
    say('Finished.'),
  );
  await editor.send('Go');

  await expectText(timeline, 'Make the folders');
  await dialog.getByRole('button', { name: 'Always Allow…' }).click({ trial: true });
  await editor.screenshot('always allow');
  await dialog.getByRole('button', { name: 'Always Allow…' }).click();
  await page.getByPlaceholder('Commands that start with: mkdir').waitFor();
  await page.locator('.quick-input-list .monaco-list-row', { hasText: 'In This Project' }).click();

  await expectText(dialog, 'files.create_directory');
  expect([world.exists('../two'), world.read('../reins home/config.toml')]).toEqual([
    true,
    expect.stringContaining('allow_unsandboxed'),
  ]);
  await dialog.getByRole('button', { name: 'Decide Later' }).click();
  await view.getByRole('article', { name: 'Tool call' }).getByRole('button', { name: 'Allow Once' }).click();
  await expectText(timeline, 'Finished.');
  await view.getByRole('button', { name: 'Context compacted' }).click();
  await expectText(timeline, 'Three folders were made.');
  await view.getByRole('button', { name: 'Searched once' }).click();
  await expectText(timeline, 'notes.txt:1:a needle');
  await editor.screenshot('other items');
  await view.getByRole('button', { name: 'Stop It' }).click();
  await expectText(timeline, 'It has been stopped.');
  expect(world.exists('three')).toBe(true);
});

test('Continue with ChatGPT signs in through the browser, and Sign Out undoes it', { timeout: 70_000 }, async () => {
  // code-server would rewrite a link to 127.0.0.1.
  const identity = await startIdentityProvider('127.0.0.2');
  const editor = await openEditor({ prepare: (world) => world.configure(`chatgpt_issuer = "${identity.issuer}"`) });
  const { page, view } = editor;
  // Once the editor opens the address, the test plays the browser.
  const opened = Promise.withResolvers<string>();
  await page
    .context()
    .route(`${identity.issuer}/**`, (route) => route.abort().then(() => opened.resolve(route.request().url())));
  await view.getByRole('button', { name: 'Continue with ChatGPT' }).click();
  await view.getByText('Finish the sign-in in your browser.').waitFor();
  await editor.screenshot('signing in');
  await editor.dialog.getByRole('button', { name: 'Open', exact: true }).click();
  expect(await identity.visit(await opened.promise)).toContain('signed in');

  await view.getByText('Using ChatGPT plan').click();
  await view.getByRole('menuitem', { name: 'Connect a Model' }).click();
  await view.getByRole('button', { name: 'Sign Out' }).click();
  await view.getByRole('button', { name: 'Continue with ChatGPT' }).waitFor();
  expect(identity.state.revocations).toBe(1);
});
