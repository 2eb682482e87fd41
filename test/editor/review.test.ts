import { expect, test } from 'vitest';
import { expectText, openEditor } from '../support/editor';
import { exec, patch, say } from '../support/world';

const cart = `const taxRate = 0.2;

export function subtotal(items) {
  let sum = 0;
  for (const item of items) sum += item.price;
  return sum;
}

export function shipping(items) {
  console.log('shipping', items);
  return items.length > 3 ? 0 : 5;
}

export function total(items) {
  return subtotal(items) * taxRate;
}
`;
const files = { 'cart.js': cart };
const settings = { 'files.autoSave': 'off', 'editor.quickSuggestions': { other: false, comments: false } };
const byQuantity = (text: string) => text.replace('item.price;', 'item.price * item.count;');
const withTax = (text: string) => text.replace('* taxRate', '* (1 + taxRate)');
const sed = exec("sed -i 's/item.price;/item.price * item.count;/; s/[*] taxRate/* (1 + taxRate)/' cart.js");
const twoHunks = patch(
  '*** Update File: cart.js',
  '-  for (const item of items) sum += item.price;',
  '+  for (const item of items) sum += item.price * item.count;',
  '@@',
  '-  return subtotal(items) * taxRate;',
  '+  return subtotal(items) * (1 + taxRate);',
);

/** The lenses with this text, from the top down. */
async function lensAt(editor, text: string, count: number, index: number) {
  await expect.poll(() => editor.lens(text).count()).toBe(count);
  const lenses = await editor.lens(text).all();
  const tops = await Promise.all(lenses.map(async (lens) => (await lens.boundingBox())?.y ?? 0));
  return lenses[tops.indexOf(tops.toSorted((a, b) => a - b)[index])];
}

test('after sed -i, one hunk is undone and one kept, and the marks follow typing and a reload', async () => {
  const editor = await openEditor({ files, settings });
  const { page, view, world, model } = editor;
  await editor.ask(
    'Fix the totals',
    sed,
    exec("sed -i '/console.log/d' cart.js; mkdir docs; echo '# Cart' > docs/cart.md"),
  );
  const bar = view.getByRole('region', { name: 'Changes to review' });
  await expectText(bar, '2 files\n+3\n−3');
  await bar.getByTitle('cart.js, changed').click();
  await lensAt(editor, 'Undo', 3, 0);
  await page.locator('.view-line', { hasText: 'item.count' }).getByText('count').hover();
  await expectText(page.locator('.monaco-hover:visible'), 'sum += item.price;');
  await editor.screenshot('review');

  await page.keyboard.press('Control+Home');
  await page.keyboard.type('mine();\n');
  await page.keyboard.press('Control+S');
  await expect.poll(() => world.read('cart.js')).toContain('mine();');
  // With the sidebar closed, nothing but the review brings the server back.
  await editor.icon.click();
  await editor.reload();
  await lensAt(editor, 'Undo', 3, 0);
  await page.locator('.view-line', { hasText: 'mine();' }).click();
  await page.keyboard.press('Shift+Alt+J');
  await expectText(page.locator('#status\\.editor\\.selection'), 'Ln 6,');
  await page.keyboard.press('Shift+Alt+Y');
  await (await lensAt(editor, 'Undo', 2, 0)).click();
  await expect.poll(() => editor.shownText()).toContain('console.log');
  await (await lensAt(editor, 'Undo', 1, 0)).click();
  await expect.poll(() => editor.shownText()).toBe(`mine();\n${byQuantity(cart)}`);
  expect(world.read('cart.js')).toBe(`mine();\n${byQuantity(cart)}`);
  await expect.poll(() => editor.lens('Keep').count()).toBe(0);

  await page.keyboard.press('Shift+Alt+J');
  await editor.lens('New file').waitFor();
  await page.locator('.editor-actions').getByRole('button', { name: 'Keep All Changes in This File' }).click();
  await editor.lens('New file').waitFor({ state: 'detached' });
  await editor.icon.click();
  await editor.ask('Go on');
  expect(await bar.count()).toBe(0);
  expect(model.texts().join()).toMatch(/has undone[\s\S]*- {2}return subtotal\(items\) \* \(1/);
});

test.each([
  ['a patch', twoHunks],
  ['sed -i', sed],
])('%s reaches an unsaved file, whose hunks are undone and kept, and which then saves', async (name, edit) => {
  const editor = await openEditor({ files, settings });
  const { page, world } = editor;
  await editor.quickOpen('cart.js');
  await page.locator('.view-line', { hasText: 'const taxRate' }).click();
  await page.keyboard.press('Control+Home');
  await page.keyboard.type('unsaved();\n');
  await editor.ask('Fix the totals', edit);
  await expect.poll(() => editor.shownText()).toBe(`unsaved();\n${withTax(byQuantity(cart))}`);
  expect(world.read('cart.js')).toBe(withTax(byQuantity(cart)));

  await (await lensAt(editor, 'Undo', 2, 0)).click();
  await expect.poll(() => editor.shownText()).toBe(`unsaved();\n${withTax(cart)}`);
  expect(world.read('cart.js')).toBe(withTax(cart));
  // The editor backs up unsaved text a moment after the last change.
  if (name === 'a patch') await page.waitForTimeout(3000).then(editor.reload);
  await (await lensAt(editor, 'Keep', 1, 0)).click();
  await expect.poll(() => editor.lens('Keep').count()).toBe(0);
  await page.locator('.view-line', { hasText: 'unsaved();' }).click();
  await page.keyboard.press('Control+S');
  await expect.poll(() => world.read('cart.js')).toBe(`unsaved();\n${withTax(cart)}`);
  expect(await editor.toast.count()).toBe(0);
});

test("a save during a command is the user's, and an edit within a hunk is a conflict", async () => {
  const editor = await openEditor({ files: { ...files, 'notes.txt': 'Notes\n' }, settings });
  const { page, view, dialog, world, model } = editor;
  await editor.quickOpen('notes.txt');
  model.reply(
    twoHunks,
    exec('touch begun; until [ -e ../go ]; do sleep 0.05; done; rm begun', { yield_time_ms: 60_000 }),
    say('Done'),
  );
  await editor.send('Fix the totals');
  await expect.poll(() => world.exists('begun')).toBe(true);
  await page.locator('.view-line', { hasText: 'Notes' }).click();
  await page.keyboard.type(' of mine');
  await page.keyboard.press('Control+S');
  await expect.poll(() => world.read('notes.txt')).toBe('Notes of mine\n');
  world.write('../go', '');
  await editor.untilIdle();
  const bar = view.getByRole('region', { name: 'Changes to review' });
  await expectText(bar, '1 file');

  await bar.getByTitle('cart.js, changed').click();
  await lensAt(editor, 'Undo', 2, 0);
  await page.keyboard.press('End');
  await page.keyboard.type(' // mine');
  await editor.lens('Edited since').waitFor();
  await expectText(bar, 'edited since');
  await page.keyboard.press('Shift+Alt+U');
  await expectText(dialog, 'edited since Reins wrote there');
  await editor.screenshot('conflict dialog');
  await dialog.getByRole('button', { name: 'Cancel' }).click();

  await bar.getByRole('button', { name: 'Undo all' }).click();
  await expect.poll(() => editor.shownText()).toBe(byQuantity(cart).replace('count;', 'count; // mine'));
  await view.getByRole('button', { name: 'Discard Those Edits' }).waitFor();
  await editor.screenshot('conflict');
  await view.getByRole('button', { name: 'Discard Those Edits' }).click();
  await expect.poll(() => editor.shownText()).toBe(cart);
  await view.getByRole('button', { name: 'Redo' }).click();
  await expect.poll(() => editor.shownText()).toContain('count; // mine');
});

test('a rewind has a preview and a redo, and an edited message reruns from there', async () => {
  const editor = await openEditor({ files: { ...files, '.gitignore': 'dist/\n', 'old.txt': 'old\n' }, settings });
  const { page, view, timeline, composer, world, model } = editor;
  await editor.ask('Fix the totals', sed);
  await editor.ask(
    'Tidy up',
    exec("sed -i '/console.log/d' cart.js; mv old.txt new.txt; mkdir dist; echo 1 > dist/out.js"),
  );
  const last = world.read('cart.js');
  await expectText(timeline, 'Changed 2 files · 1 path beyond undo');
  await timeline.getByRole('button', { name: "Show this turn's changes" }).last().click();
  await expectText(page.locator('.multiDiffEditor'), 'console.log');
  await view.getByRole('button', { name: 'Show all changes' }).click();
  await expectText(page.locator('.multiDiffEditor'), 'item.count');

  await timeline.getByRole('button', { name: 'Rewind to here' }).last().click();
  const panel = view.getByRole('region', { name: 'Rewind' });
  await expectText(panel, 'Cannot be undone: dist (it is ignored)');
  await editor.screenshot('rewind');
  await editor.pickTheme('Dark Modern');
  await editor.resizeSidebar(420);
  await editor.screenshot('rewind dark');
  expect(world.read('cart.js')).toBe(last);
  await panel.getByRole('button', { name: 'Code and Chat' }).click();
  await expect.poll(() => timeline.innerText()).not.toContain('Tidy up');
  expect([world.read('cart.js'), world.exists('old.txt'), await composer.inputValue()]).toEqual([
    withTax(byQuantity(cart)),
    true,
    'Tidy up',
  ]);
  await expectText(view.getByRole('status'), 'Undid 2 files and 1 message');
  await view.getByRole('button', { name: 'Redo' }).click();
  await expectText(timeline, 'Done with: Tidy up');
  expect([world.read('cart.js'), await composer.inputValue()]).toEqual([last, '']);

  await timeline.getByRole('button', { name: 'Edit and send again' }).first().click();
  await expectText(view.getByRole('region', { name: 'Edit the message' }), '1 later message');
  await view.getByRole('textbox', { name: 'Edited message' }).fill('Only explain the totals');
  await editor.screenshot('edit message');
  model.reply(say('They add up.'));
  await view.getByRole('textbox', { name: 'Edited message' }).press('Enter');
  await expect.poll(() => timeline.innerText()).toMatch(/^Only explain the totals\s+They add up\.\s*$/);
  expect([world.read('cart.js'), world.exists('new.txt'), model.texts().join()]).toEqual([
    cart,
    false,
    expect.not.stringContaining('Fix the'),
  ]);
});

test('in Ask First, one hunk of a proposal is applied', async () => {
  const editor = await openEditor({ files, settings });
  const { page, view, world, model } = editor;
  await editor.pickMode('Ask First');
  await editor.resizeSidebar(420);
  model.reply(twoHunks, say('Done'));
  await editor.send('Fix the totals');
  const inserted = page.locator('.monaco-diff-editor .view-overlays .line-insert');
  await expect.poll(() => inserted.count()).toBe(2);
  await view.getByRole('checkbox', { name: 'Hunk 1 of 2' }).click();
  await expect.poll(() => inserted.count()).toBe(1);
  await view.getByRole('button', { name: 'Apply Selected' }).waitFor();
  await editor.screenshot('proposal in part');
  await page.locator('.editor-actions').getByRole('button', { name: 'Apply' }).click();
  await expectText(editor.timeline, 'You left out 1 part');
  await editor.untilIdle();
  expect([world.read('cart.js'), model.outputs()[0]]).toEqual([
    withTax(cart),
    expect.stringMatching(/rejected[\s\S]*item\.count/),
  ]);
});
