import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { expectText, openEditor } from '../support/editor';
import { answer, call, exec, patch, say, used, wait } from '../support/world';

const files = {
  'src/cart.js': 'export function subtotal(items) {\n  return items.length;\n}\n',
  'broken.json': '{ "a": 1,, }\n',
  '.agents/skills/release/SKILL.md': '---\nname: release\ndescription: Cuts a release\n---\nTag it first.\n',
};
const dot = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPj/HwADBwIAMCbHYQAAAABJRU5ErkJggg==';

function commitAndEdit(world) {
  for (const args of [['init'], ['add', '-A'], ['commit', '-m', 'c']])
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd: world.cwd,
      stdio: 'pipe',
    });
  world.write('src/cart.js', `${files['src/cart.js']}// uncommitted\n`);
}

test('context comes from @, $, the editor, the terminal, a paste and a drop, and the draft outlasts a reload', async () => {
  const settings = { 'terminal.integrated.defaultProfile.linux': 'bash', 'terminal.integrated.gpuAcceleration': 'off' };
  const editor = await openEditor({ files, prepare: commitAndEdit, settings, config: 'model_context_window = 100000' });
  const { page, view, composer, model, world } = editor;
  await editor.resizeSidebar(280);
  await editor.quickOpen('>Terminal: Create New Terminal');
  await page.locator('.terminal-command-decoration').first().waitFor();
  await page.keyboard.type('echo from-the-$((6*7))\n');
  await editor.quickOpen('broken.json');
  await page.locator('.squiggly-error').first().waitFor();
  await editor.quickOpen('cart.js');
  await page.locator('.view-line', { hasText: 'items.length' }).click({ clickCount: 3 });
  const chips = view.locator('.composer').getByRole('listitem');
  await expect.poll(() => chips.allInnerTexts()).toEqual(['cart.js:2']);

  async function pick(typed: string, option: string | RegExp) {
    await composer.pressSequentially(typed);
    await view.getByRole('option', { name: option }).first().click();
  }
  await composer.pressSequentially('Look at @car');
  await view.getByRole('option', { name: 'cart.js' }).waitFor();
  await editor.screenshot('mention');
  expect(await editor.accessibilityProblems()).toEqual([]);
  await composer.press('Enter');
  await pick('@sr', /^src/);
  await pick('@prob', 'Problems');
  await pick('@term', 'Terminal');
  await pick('@diff', 'Git diff');
  await pick('$rel', 'release');
  // The language server takes a while to know the file.
  await expect
    .poll(
      async () => {
        await composer.pressSequentially('@subt');
        const isThere = await view
          .getByRole('option', { name: 'subtotal' })
          .click({ timeout: 2000 })
          .then(
            () => true,
            () => false,
          );
        if (!isThere) await composer.fill((await composer.inputValue()).slice(0, -'@subt'.length));
        return isThere;
      },
      { timeout: 90_000 },
    )
    .toBe(true);
  await composer.evaluate((element, base64) => {
    const transfer = (file: File) => {
      const data = new DataTransfer();
      data.items.add(file);
      return data;
    };
    const image = new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], 'a.png', {
      type: 'image/png',
    });
    element.dispatchEvent(
      new ClipboardEvent('paste', { clipboardData: transfer(image), bubbles: true, cancelable: true }),
    );
    for (const file of [new File(['dropped words'], 'log.txt'), new File(['\0'], 'a.bin')])
      element.dispatchEvent(new DragEvent('drop', { dataTransfer: transfer(file), bubbles: true, cancelable: true }));
  }, dot);
  await expectText(view.getByRole('alert'), 'a.bin is neither text nor');
  await expect.poll(() => chips.count()).toBe(10);
  await view.getByRole('button', { name: 'Remove src', exact: true }).click();
  await editor.screenshot('attachments');
  expect(await editor.accessibilityProblems()).toEqual([]);

  const draft = await composer.inputValue();
  expect(draft).toBe(
    'Look at @src/cart.js @src @problems @terminal @diff $release @subtotal() '.replace(
      '()',
      draft.includes('()') ? '()' : '',
    ),
  );
  await editor.reload();
  await expect.poll(() => chips.count()).toBe(9);
  model.reply([used(42_000), say('Seen.')]);
  await composer.press('Enter');
  await expectText(editor.timeline, 'Seen.');
  const sent = JSON.stringify(model.requests.at(-1).body.input.at(-1));
  for (const text of [
    world.path('src/cart.js'),
    'broken.json:1:',
    'from-the-42',
    '+// uncommitted',
    'Tag it first',
    'cart.js:1-3',
    'cart.js:2',
    'dropped words',
    dot,
  ])
    expect(sent).toContain(text);
  expect(await chips.count()).toBe(0);
  await view.getByRole('button', { name: /^Context: 42% full/ }).click();
  await editor.pickTheme('Dark Modern');
  await view.getByRole('button', { name: /^Context/ }).click();
  await editor.screenshot('sent attachments dark');
  model.reply(say('It prints a number.'));
  await page.locator('.terminal-wrapper.active').click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Reins' }).hover();
  await page.getByRole('menuitem', { name: 'Explain' }).click({ delay: 200 });
  await expectText(editor.timeline, 'It prints a number.');
  expect(model.texts().slice(-2)).toEqual(['Explain this.', expect.stringContaining('from-the-42')]);
  await composer.press('ArrowUp');
  expect(await composer.inputValue()).toBe(draft);
  await composer.press('ArrowDown');
  expect(await composer.inputValue()).toBe('');
});

test('messages steer or queue, Plan mode only reads, and slash commands and pickers work', async () => {
  const editor = await openEditor({ files });
  const { view, composer, timeline, model, world } = editor;
  await editor.resizeSidebar(340);
  model.catalog = answer(200, { data: [{ id: 'scripted' }, { id: 'gpt-5.5' }] });
  await editor.send('/model');
  await view.getByRole('menuitemradio', { name: 'gpt-5.5' }).click();
  await view.getByRole('button', { name: /^Effort/ }).click();
  await view.getByRole('menuitemradio', { name: 'high' }).click();

  model.reply(exec('touch early'), patch('*** Add File: early', '+x'), say('1. Add a file.'));
  await editor.send('/plan Add a file');
  await view.getByRole('button', { name: 'Carry Out the Plan' }).waitFor();
  expect(model.requests.at(-1).body).toMatchObject({ model: 'gpt-5.5', reasoning: { effort: 'high' } });
  expect([world.exists('early'), model.texts().join()]).toEqual([false, expect.stringContaining('Plan mode')]);
  await editor.screenshot('plan');

  const working = Promise.withResolvers();
  model.reply([wait(working.promise), exec('touch made')], say('Made.'), say('Second.'), say('Third.'));
  await view.getByRole('button', { name: 'Carry Out the Plan' }).click();
  await view.getByRole('button', { name: 'Stop', exact: true }).waitFor();
  await editor.send('Steering');
  for (const text of ['One', 'Not this', 'Two']) {
    await composer.fill(text);
    await composer.press('Alt+Enter');
  }
  const queue = view.getByRole('region', { name: 'Queued messages' });
  await editor.screenshot('queue');
  expect(await editor.accessibilityProblems()).toEqual([]);
  await queue.getByRole('button', { name: 'Remove' }).nth(1).click();
  await queue.getByRole('button', { name: 'Edit' }).nth(1).click();
  await composer.pressSequentially(', edited');
  await view.getByRole('button', { name: 'Queue', exact: true }).click();
  working.resolve(0);
  await expectText(timeline, 'Third.');
  expect([world.exists('made'), model.texts().slice(-6)]).toEqual([
    true,
    ['Steering', 'Made.', 'One', 'Second.', 'Two, edited'].toSpliced(0, 0, expect.any(String)),
  ]);

  model.reply(say('A summary.'));
  await editor.untilIdle();
  await composer.pressSequentially('/comp');
  await view.getByRole('option', { name: '/compact' }).waitFor();
  await composer.press('Enter');
  await view.getByRole('button', { name: 'Context compacted' }).waitFor();
  await editor.untilIdle();
  await editor.send('/fork');
  await expect.poll(() => view.getByRole('region', { name: 'Changes to review' }).count()).toBe(1);
  await editor.send('/export');
  await expect.poll(() => editor.shownText()).toMatch(/^# Add a file\n\n## You[\s\S]*\$ touch early/);

  await editor.send('/new');
  await expectText(view.getByRole('main'), 'What shall we work on?');
  model.reply(say(JSON.stringify({ summary: 'Looks right.', findings: [] })));
  await editor.send('/review the cart');
  await expectText(timeline, 'Review: the cart');
  await editor.untilIdle();
  model.reply(call('list_files', {}), say('Written.'));
  await editor.send('/init');
  await expectText(timeline, 'Written.');
  expect(model.texts().join()).toContain('write an AGENTS.md');
});
