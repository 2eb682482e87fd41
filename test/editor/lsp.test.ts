import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { expectText, openEditor } from '../support/editor';
import { exec, patch, say, type World } from '../support/world';

const languageServers = ({ root }: World) =>
  readdirSync('/proc').filter((pid) => {
    try {
      const [, script, mode] = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
      return script?.startsWith(root) && mode === 'lsp';
    } catch {
      return false;
    }
  }).length;

test('the language server starts when needed, for TODO comments, findings and config.toml', async () => {
  const files = { 'plain.py': 'x = 1\n', 'cart.py': 'rate = 20\n\n# TODO: round the total\ntotal = 5 * rate\n' };
  const editor = await openEditor({
    files: { ...files, '.vscode/settings.json': '{}' },
    settings: { 'files.autoSave': 'off' },
  });
  const { page, world, model } = editor;
  await editor.quickOpen('plain.py');
  model.reply(say('Hello there'));
  await editor.send('Hello');
  await expectText(editor.timeline, 'Hello there');
  expect(languageServers(world)).toBe(0);

  await editor.quickOpen('cart.py');
  model.reply(say('It is rounded'));
  await editor.lens('Do with Reins').click();
  await expectText(editor.timeline, 'It is rounded');
  expect(model.texts().join('\n')).toContain('cart.py:3: # TODO: round the total');
  expect(languageServers(world)).toBe(1);
  await editor.untilIdle();

  const finding = {
    file: 'cart.py',
    startLine: 1,
    endLine: 1,
    severity: 'high',
    title: 'Not a fraction',
    body: 'Use 0.2.',
  };
  model.reply(say(JSON.stringify({ summary: 'One fault.', findings: [finding] })));
  await editor.send('/review');
  const squiggles = page.locator('.editor-instance .squiggly-error');
  await expect.poll(() => squiggles.count()).toBe(1);
  await editor.untilIdle();
  async function quickFix(title: string) {
    await page.locator('.view-line', { hasText: '20' }).getByText('20').click();
    await page.keyboard.press('Control+.');
    const row = page.locator('.action-widget .monaco-list-row', { hasText: title });
    await row.waitFor();
    await editor.screenshot('finding');
    await row.click({ force: true });
  }
  model.reply(say('It is meant as a percentage'));
  await quickFix('Fix with Reins');
  await expectText(editor.timeline, 'It is meant as a percentage');
  expect(model.texts().join('\n')).toContain('cart.py:1 (high): Not a fraction\nUse 0.2.');
  await quickFix('Dismiss Finding');
  await expect.poll(() => squiggles.count()).toBe(0);

  await editor.quickOpen('>Reins: Open config.toml');
  await page.locator('.view-line', { hasText: 'openai_base_url' }).click();
  await page.keyboard.press('Control+Home');
  await page.keyboard.type('\n');
  await page.keyboard.press('ArrowUp');
  await page.keyboard.type('sandbox_mode = "', { delay: 30 });
  await expectText(page.locator('.suggest-widget.visible'), 'workspace-write');
  await expect.poll(() => squiggles.count()).toBe(1);
  await editor.screenshot('config completion');
  await page.keyboard.press('Enter');
  await expect.poll(editor.shownText).toContain('sandbox_mode = "read-only"\n');
  await expect.poll(() => squiggles.count()).toBe(0);

  await editor.quickOpen('cart.py');
  await editor.lens('Do with Reins').waitFor();
  world.write('.vscode/settings.json', '{ "reins.todoLens": false }');
  await expect.poll(() => editor.lens('Do with Reins').count()).toBe(0);
});

test("the model hears of the editor's new problems, in files with and without a tab", async () => {
  const files = {
    'tsconfig.json': '{}',
    '.vscode/settings.json': '{}',
    'open.ts': "export const old: number = 'old';\nexport const count: number = 1;\n",
    'closed.ts': "export const name: string = 'a';\n",
    'data.json': '{\n  "a": 1\n}\n',
  };
  const editor = await openEditor({ files, settings: { 'workbench.editor.enablePreview': false } });
  const { page, world, model } = editor;
  await editor.quickOpen('data.json');
  await editor.quickOpen('open.ts');
  await page.locator('.squiggly-error').waitFor({ state: 'attached', timeout: 60_000 });
  let turns = 0;
  async function problemsAfter(step): Promise<string[]> {
    model.reply(step, say(`Done ${++turns}`));
    await editor.send('Go');
    await expectText(editor.timeline, `Done ${turns}`);
    await editor.untilIdle();
    return model.texts().at(-1).split('\n').slice(2, -1);
  }

  expect(await problemsAfter(exec('sed -i "s/= 1/= true/" open.ts'))).toEqual([
    "open.ts:2: error: Type 'boolean' is not assignable to type 'number'.",
  ]);
  expect(
    await problemsAfter(
      patch('*** Update File: closed.ts', "-export const name: string = 'a';", '+export const name: string = 1;'),
    ),
  ).toEqual(["closed.ts:1: error: Type 'number' is not assignable to type 'string'."]);
  expect(await problemsAfter(exec('sed -i "s/= 1/= missing/" closed.ts'))).toEqual([
    "closed.ts:1: error: Cannot find name 'missing'.",
  ]);
  expect(await problemsAfter(exec('sed -i "s/1/1,/" data.json'))).toEqual(['data.json:2: error: Trailing comma']);
  expect(await page.locator('.tabs-container .tab').allInnerTexts()).not.toContainEqual(
    expect.stringContaining('closed'),
  );

  world.write('.vscode/settings.json', '{ "reins.sendDiagnostics": false }');
  // The editor takes a while to notice the setting. Each try makes a new mistake.
  await expect
    .poll(() => problemsAfter(exec(`echo 'absent${turns};' >> open.ts`)), { interval: 1000, timeout: 60_000 })
    .toEqual([]);
});
