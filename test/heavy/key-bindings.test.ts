import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/commands.mjs';
import { expectText, openEditor } from '../support/editor';
import { say } from '../support/world';

const { keybindings } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).contributes;

/** In a browser, VS Code takes its keys from the system that the browser names. */
const systems = ['X11; Linux x86_64', 'Macintosh; Intel Mac OS X 10_15_7', 'Windows NT 10.0; Win64; x64'];

test("our keys work, and none is one of VS Code's on Linux, macOS or Windows", async () => {
  const editor = await openEditor({ files: { 'a.txt': 'total\n' } });
  const { keyboard } = editor.page;
  await editor.composer.waitFor();
  await editor.quickOpen('a.txt');
  await keyboard.press('Shift+Alt+M');
  await editor.composer.and(editor.view.locator(':focus')).waitFor();
  await editor.quickOpen('a.txt');
  await keyboard.press('Control+A');
  await keyboard.press('Shift+Alt+L');
  await editor.composer.and(editor.view.locator(':focus')).waitFor();
  editor.model.reply(say('A sum'));
  await editor.send('What is this?');
  await expectText(editor.timeline, 'A sum');
  expect(editor.model.texts().join()).toContain('total');
  await editor.composer.press('Shift+Alt+N');
  await editor.timeline.getByText('A sum').waitFor({ state: 'hidden' });

  const [signedIn, url] = [editor.page.context(), editor.page.url()];
  const options = { storageState: await signedIn.storageState(), permissions: ['clipboard-read', 'clipboard-write'] };
  await editor.page.close();
  for (const system of systems) {
    const userAgent = `Mozilla/5.0 (${system}) AppleWebKit/537.36 Chrome/140.0.0.0 Safari/537.36`;
    const page = await (await signedIn.browser().newContext({ ...options, userAgent })).newPage();
    async function command(name: string) {
      await page.locator('.command-center-center').click();
      await page.locator('.quick-input-box input').fill(`>${name}`);
      await page.locator('.quick-input-list .monaco-list-row', { hasText: name }).first().click();
    }
    await page.goto(url);
    await page.getByRole('tab', { name: 'Reins' }).waitFor();
    await command('Open Default Keyboard Shortcuts (JSON)');
    await page.locator('.view-line', { hasText: 'Override key' }).click();
    await command('Select All');
    const copy = "document.execCommand('copy'), navigator.clipboard.readText()";
    await expect.poll(() => page.evaluate(copy)).toContain('reins.keepHunk');
    // Of a chord, only the first key counts.
    const all = [...(await page.evaluate<string>(copy)).matchAll(/"key": "([^" ]+)[^"]*",\s+"command": "(.*?)"/g)];
    await page.close();

    const ours = all.filter(([, , name]) => name.startsWith('reins.')).map(([, key]) => key);
    expect(ours).toHaveLength(keybindings.length);
    expect(ours.some((key) => key.includes('cmd'))).toBe(system.startsWith('Mac'));
    const clashes = all.filter(([, key, name]) => ours.includes(key) && !name.startsWith('reins.'));
    expect(clashes.map(([, key, name]) => `${system}: ${key} is ${name}`)).toEqual([]);
  }
}, 600_000);
