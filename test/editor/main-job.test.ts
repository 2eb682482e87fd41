import { expect, test } from 'vitest';
import { expectText, openEditor, serverProcesses } from '../support/editor';
import { exec, patch, say, think } from '../support/world';

test('install, chat, approve a command, apply a diff, reload, and find the same timeline', async () => {
  const editor = await openEditor({ files: { 'greet.js': "console.log('helo');\n" } });
  const { page, view, dialog, timeline, composer, world, model } = editor;
  expect(editor.serversBeforeUse).toEqual([]);
  await editor.pickMode('Ask First');
  await editor.resizeSidebar(420);
  model.reply(
    [think('**Checking**\n\nRun it first.'), say('I will run it.'), exec('echo ran | tee log')],
    patch('*** Update File: greet.js', "-console.log('helo');", "+console.log('hello');"),
    say("Fixed the **typo**:\n\n```js\nconsole.log('hello');\n```"),
  );
  await editor.send('Fix the greeting');

  await expectText(dialog, 'echo ran | tee log');
  await expectText(dialog, `Directory: ${world.cwd}`);
  await expectText(dialog, 'Reason: It is not plainly a read');
  expect(await dialog.locator('.monaco-button').allInnerTexts()).toEqual(
    expect.arrayContaining(['Allow Once', 'Allow for This Thread', 'Deny']),
  );
  expect(world.exists('log')).toBe(false);
  await editor.screenshot('command dialog');
  await dialog.getByRole('button', { name: 'Allow Once' }).click();

  await page.locator('.monaco-diff-editor .line-insert').first().waitFor();
  await editor.toast.getByRole('button', { name: 'Apply' }).waitFor();
  expect([world.read('log'), world.read('greet.js')]).toEqual(['ran\n', "console.log('helo');\n"]);
  await editor.screenshot('diff');
  await page.locator('.editor-actions').getByRole('button', { name: 'Apply' }).click();

  await view.locator('.code-block span[style*="--code-string"]').first().waitFor();
  await editor.untilIdle();
  expect(world.read('greet.js')).toBe("console.log('hello');\n");
  await page.locator('.monaco-diff-editor').waitFor({ state: 'detached' });
  await editor.toast.waitFor({ state: 'hidden' });
  const before = await timeline.innerText();
  expect(before).toMatch(
    /Fix the greeting.*Thought: Checking.*I will run it.*Exit 0\s+ran.*greet\.js.*Applied.*Fixed the typo/s,
  );
  await composer.fill('A draft');
  await editor.screenshot('finished');

  await editor.reload();
  await expect.poll(() => timeline.innerText()).toBe(before);
  expect(await composer.inputValue()).toBe('A draft');
  await view.getByRole('button', { name: 'Mode: Ask First' }).waitFor();
  await expect.poll(() => serverProcesses(world)).toHaveLength(1);

  model.reply(say('Still here.'));
  await composer.press('Enter');
  await expectText(timeline, 'Still here.');
  expect(JSON.stringify(model.requests.at(-1).body.input)).toContain('Fix the greeting');
});
