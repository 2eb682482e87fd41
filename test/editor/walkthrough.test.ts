import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { cli } from '../support/cli';
import { expectText, openEditor } from '../support/editor';
import { answer, say, type World, wait } from '../support/world';
import * as shop from './shop';

const settings = {
  // The browser can then switch the theme, with no list that takes the keyboard.
  'window.autoDetectColorScheme': true,
  'workbench.preferredDarkColorTheme': 'Default Dark Modern',
  'workbench.preferredLightColorTheme': 'Default Light Modern',
  'window.title': 'shop',
  'editor.minimap.enabled': false,
  'git.blame.statusBarItem.enabled': false,
  'remote.autoForwardPorts': false,
  'files.autoSave': 'off',
};

const git = (world: World, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
    cwd: world.cwd,
    encoding: 'utf8',
  });

async function prepare(world: World) {
  for (const args of [
    ['init', '-b', 'main'],
    ['add', '-A'],
    ['commit', '-m', 'Start'],
  ])
    git(world, ...args);
  world.write(join(world.user, '.profile'), `PATH="${dirname(process.execPath)}:$PATH"`);
  world.write('../ticket-218.txt', 'One mug with SPRING10 came to 16.101.');
  for (const [question, reply] of shop.earlierThreads) {
    world.model.reply(say(reply));
    await cli(world, ['exec', question]);
  }
  world.configure('');
}

test('a working day: connect, ask, plan, carry out, review, rewind, fork, search and check the setup', async () => {
  const editor = await openEditor({ files: shop.files, settings, prepare });
  const { page, view, composer, timeline, model, world } = editor;
  const button = (name: string) => view.getByRole('button', { name, exact: true });
  const untilAnswer = (text: string) => expectText(timeline, text).then(editor.untilIdle);

  const looks = [
    { colorScheme: 'dark', width: 440 },
    { colorScheme: 'light', width: 280 },
  ] as const;
  let current = 0;
  async function dress(index: number) {
    current = index;
    const { colorScheme, width } = looks[index];
    await page.emulateMedia({ colorScheme });
    await editor.resizeSidebar(width);
    await view.locator(`body.vscode-${colorScheme}`).waitFor();
  }
  /** Leaves a dark, wide screenshot and a light, narrow one. In neither does anything stick out. */
  async function look(name: string, { runsAxe = false } = {}) {
    for (const index of [current, 1 - current]) {
      if (index !== current) await dress(index);
      await page.mouse.move(900, 15);
      await editor.screenshot(`walk ${name} ${looks[index].colorScheme} ${looks[index].width}`);
      const overflows = await view
        .locator('main, .timeline, footer, .composer-bar')
        .evaluateAll((all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.className));
      expect.soft([...overflows, ...(runsAxe ? await editor.accessibilityProblems() : [])], name).toEqual([]);
    }
  }

  await dress(0);
  await view.getByText('No Ollama').waitFor();
  await look('01 connect');
  model.catalog = answer(200, { data: [{ id: 'gpt-5.5' }] });
  await view.getByLabel('API key').fill('dummy-key');
  await view.getByLabel('API key').press('Enter');
  await view.getByText('What shall we work on?').waitFor();
  await expectText(view.getByRole('navigation', { name: 'Recent threads' }), 'Which currencies have no cents?');
  await look('02 empty', { runsAxe: true });

  await editor.quickOpen('cart.js');
  await page.locator('.view-line', { hasText: 'return gross' }).click({ clickCount: 3 });
  await button('Remove src/cart.js:22').waitFor();
  const drag = {
    x: 250,
    y: 400,
    modifiers: 8,
    data: { items: [], files: [world.path('../ticket-218.txt')], dragOperationsMask: 1 },
  };
  const browser = await page.context().newCDPSession(page);
  for (const type of ['dragEnter', 'dragOver'] as const)
    await browser.send('Input.dispatchDragEvent', { type, ...drag });
  await view.getByPlaceholder('Drop to attach').waitFor();
  await browser.send('Input.dispatchDragEvent', { type: 'drop', ...drag });
  await button('Remove ticket-218.txt').waitFor();
  await composer.pressSequentially('Why is this total wrong? See @mon');
  await view.getByRole('option', { name: 'money.js' }).waitFor();
  await look('03 mention');
  model.reply(...shop.explanation);
  await composer.press('Enter');
  await composer.press('Enter');
  await untilAnswer('neither fault was caught');
  for (const text of ['SPRING10', 'return gross', 'src/money.js']) expect(model.texts().join()).toContain(text);
  await timeline.locator('.code-block span', { hasText: 'shipping' }).waitFor();
  await look('04 answer');
  await button('Copy as Markdown').click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain('| 1 mug | 10% |');

  await button('Mode: Auto').click();
  await look('05 modes');
  await view.getByRole('menuitemradio', { name: 'Plan' }).click();
  model.reply(...shop.plan);
  await editor.send('Plan the fix, with tests');
  await button('Carry Out the Plan').waitFor();
  await button('Read cart.test.js').waitFor();
  await look('06 plan');

  const thinking = Promise.withResolvers();
  model.reply(...shop.failingTests, [wait(thinking.promise), shop.fix], ...shop.passingTests, ...shop.changelog);
  await button('Carry Out the Plan').click();
  await expectText(timeline, 'expected 1659 but got 1610.1');
  await editor.send('Put it on a new branch, please');
  await composer.fill('Then note the fix in a changelog');
  await composer.press('Alt+Enter');
  await timeline.locator('.diff-line.added span[style]', { hasText: 'leaves shipping whole' }).waitFor();
  await look('07 working', { runsAxe: true });
  thinking.resolve(0);
  await editor.dialog.waitFor();
  await editor.screenshot('walk 08 dialog');
  await editor.dialog.getByRole('button', { name: 'Decide Later' }).click();
  await look('08 approval');
  await button('Allow Once').click();
  await untilAnswer('I started a changelog');
  expect(git(world, 'branch', '--show-current')).toBe('fix-coupons\n');
  expect(model.outputs().join()).toMatch(/✗ charges whole cents[\s\S]*✓ charges whole cents/);

  await view.getByTitle('src/cart.js, changed').click();
  await expect.poll(() => editor.lens('Undo').count()).toBe(2);
  await look('09 changes');
  await page.locator('.view-line', { hasText: 'Never discounted' }).click();
  await page.keyboard.press('Shift+Alt+U');
  await expect.poll(() => editor.lens('Keep').count()).toBe(1);
  await editor.lens('Keep').click();
  await view.getByTitle('src/cart.js, changed').waitFor({ state: 'detached' });
  expect(world.read('src/cart.js')).toMatch(/490;\n[\s\S]*goods - discount/);

  await composer.pressSequentially('/');
  await look('10 commands');
  model.reply(...shop.review);
  await editor.send('/review');
  await untilAnswer('makes the total negative');
  await page.locator('.editor-instance .squiggly-warning').waitFor();
  await look('11 review');

  const request = timeline.locator('.user-row', { hasText: 'in a changelog' });
  await request.getByRole('button', { name: 'Rewind to here' }).click();
  const rewind = view.getByRole('region', { name: 'Rewind' });
  await expectText(rewind, 'CHANGELOG.md');
  await expect.poll(async () => (await rewind.boundingBox()).y - (await timeline.boundingBox()).y).toBeGreaterThan(-1);
  await look('12 rewind');
  await button('Code and Chat').click();
  await expect.poll(() => composer.inputValue()).toBe('Then note the fix in a changelog');
  expect(world.exists('CHANGELOG.md')).toBe(false);
  await look('13 rewound');

  await editor.send('/fork');
  await view.getByText('You are now in a fork').waitFor();
  await view.getByRole('region', { name: 'Changes to review' }).waitFor();
  await look('14 fork', { runsAxe: true });
  await editor.viewAction('Show Threads');
  const threads = view.getByRole('list', { name: 'Threads' }).getByRole('listitem');
  await expect.poll(() => threads.count()).toBe(6);
  await look('15 threads');
  await view.getByRole('searchbox').fill('coupon');
  await expect.poll(() => threads.count()).toBe(4);
  await look('16 search');

  await editor.quickOpen('>Reins: Doctor');
  await view.getByText('Sandbox passed').waitFor();
  await view.getByText('Bumps the version').waitFor();
  await look('17 settings');

  await dress(0);
  await editor.viewAction('Show Threads');
  await view.getByRole('searchbox').fill('coupon');
  await expect.poll(() => threads.count()).toBe(4);
  await threads.first().getByRole('button', { name: 'Open as Editor Tab' }).click();
  const tab = page.frameLocator('iframe.webview.ready >> nth=1').frameLocator('#active-frame');
  await expectText(tab.getByRole('log'), 'All four tests pass');
  await tab.getByRole('article', { name: 'Changes of this turn' }).waitFor();
  await expectText(page.locator('.tab.active'), 'Why is this total wrong?');
  await tab.locator('.diff-line.added span[style]', { hasText: 'round' }).waitFor();
  await editor.screenshot('walk 18 tab');
}, 480_000);
