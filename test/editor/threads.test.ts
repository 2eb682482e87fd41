import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { expectText, openEditor } from '../support/editor';
import { Server } from '../support/server';
import { exec, say, type World } from '../support/world';

const axeSource = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

async function expectAccessible({ view }, selector: string) {
  const problems = await view.locator(selector).evaluate(async (element, source) => {
    if (!('axe' in window)) new Function(source)();
    // The page is transparent, and axe cannot see the sidebar behind it.
    document.documentElement.style.background = 'var(--vscode-sideBar-background)';
    const { violations } = await window.axe.run(element);
    return violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    );
  }, axeSource);
  expect(problems).toEqual([]);
}

async function turnDark(editor) {
  await editor.pickTheme('Dark Modern');
  await editor.view.locator('body.vscode-dark').waitFor();
}

async function talk(server: Server, cwd: string, text: string, answer: string) {
  server.world.model.reply(say(answer));
  await server.turn(await server.startThread('auto', { cwd }), text);
}

test('threads are searched, renamed, forked, archived and deleted by keyboard, and show what they are doing', async () => {
  let other: Server;
  const editor = await openEditor({
    async prepare(world) {
      other = await Server.start(world);
      await talk(other, world.user, 'Tidy my dotfiles', 'They are tidy.');
      await talk(
        other,
        world.cwd,
        'Why is the cart total wrong for more than three items?',
        'It rounds <b>tax</b> twice.',
      );
      await talk(other, world.cwd, 'Write the release notes', 'Here they are.');
    },
  });
  const { view, page, world, model } = editor;
  const { keyboard } = page;
  const search = view.getByRole('searchbox', { name: 'Search threads' });
  const row = (text: string) => view.getByRole('listitem').filter({ hasText: text });
  const titles = () => view.locator('.thread-open > :first-child').allInnerTexts();
  const expectTitles = (...starts: string[]) =>
    expect.poll(async () => (await titles()).map((title) => title.split(' ')[0])).toEqual(starts);
  const showList = async () => {
    await editor.viewAction('Threads');
    await search.click();
  };
  const act = async (text: string, name: string) => {
    await row(text).first().hover();
    await row(text).first().getByRole('button', { name, exact: true }).click();
  };

  await editor.resizeSidebar(280);
  await showList();
  await expectTitles('Write', 'Why');
  model.reply(exec('touch file'));
  const busy = await other.startThread('ask');
  const turnId = await other.startTurn(busy, 'Upgrade the dependencies');
  await other.approval();
  await expectText(row('Upgrade'), 'Running');
  await view.getByRole('button', { name: 'All projects' }).click();
  await expectTitles('Upgrade', 'Write', 'Why', 'Tidy');
  await expectText(row('Tidy'), 'user');
  await row('Write').hover();
  await editor.screenshot('threads-list');
  await expectAccessible(editor, 'main');
  await view.getByRole('button', { name: 'All projects' }).click();
  await other.request('turn/interrupt', { threadId: busy, turnId });
  await expectText(row('Upgrade'), 'Just now');

  await search.fill('tax');
  await expectTitles('Why');
  await expectText(row('Why'), 'It rounds <b>tax</b> twice.');
  await expectAccessible(editor, 'main');
  for (const key of ['ArrowDown', 'F2']) await keyboard.press(key);
  await keyboard.type('Rounding bug\n');
  await expectTitles('Rounding');
  await editor.screenshot('threads-search');
  for (const key of ['Escape', 'Escape']) await keyboard.press(key);
  await expectTitles('Upgrade', 'Write', 'Rounding');

  // Keys that run on after Delete only cancel.
  for (const key of ['ArrowDown', 'ArrowDown', 'Delete', 'Delete', 'Enter']) await keyboard.press(key);
  await view.getByRole('alertdialog').waitFor({ state: 'detached' });
  await expectTitles('Upgrade', 'Write', 'Rounding');
  await keyboard.press('Delete');
  await expectText(view.getByRole('alertdialog'), 'Delete this thread for good?');
  await expectAccessible(editor, 'main');
  await editor.screenshot('threads-delete');
  for (const key of ['Tab', 'Enter']) await keyboard.press(key);
  await expectTitles('Upgrade', 'Rounding');
  await keyboard.press('Enter');
  await expectText(editor.timeline, 'It rounds');

  await showList();
  await act('Rounding', 'Archive');
  await expectTitles('Upgrade');
  await view.getByRole('button', { name: 'Archived' }).click();
  await expectTitles('Rounding');
  await act('Rounding', 'Unarchive');
  await expectText(view.getByRole('status'), 'There are no archived threads in this project.');
  await view.getByRole('button', { name: 'Archived' }).click();
  await expectTitles('Upgrade', 'Rounding');
  await act('Rounding', 'Fork');
  await expectText(editor.timeline, 'It rounds');

  await turnDark(editor);
  await editor.pickMode('Ask First');
  model.reply(exec('touch file'));
  await editor.composer.fill('Fix it');
  await view.getByRole('button', { name: 'Send', exact: true }).click();
  await editor.dialog.waitFor();
  await keyboard.press('Escape');
  await showList();
  await expectText(row('Rounding bug (fork)'), 'Waiting for you');
  await search.fill('the');
  await view.locator('mark').first().waitFor();
  await editor.screenshot('threads-dark');
  await expectAccessible(editor, 'main');
  expect(world.exists('file')).toBe(false);
});

function commitAll({ cwd, env }: World) {
  for (const args of [
    ['init'],
    ['add', '.'],
    ['-c', 'user.name=A', '-c', 'user.email=a@example.com', 'commit', '-m', 'A'],
  ])
    execFileSync('git', args, { cwd, env, stdio: 'pipe' });
}

test('a thread works in a worktree, and its result comes back through the review', async () => {
  const files = { 'cart.js': 'const tax = 0.2;\n', 'notes.md': 'Old\n' };
  const editor = await openEditor({ files, prepare: commitAll });
  const { view, world, model } = editor;
  const bar = view.getByRole('region', { name: 'Worktree' });
  await editor.resizeSidebar(280);
  await view.getByRole('button', { name: 'Run in a worktree' }).click();
  model.reply(exec('sed -i s/0.2/0.25/ cart.js; echo Theirs > notes.md'), say('The tax is raised.'));
  await editor.send('Raise the tax');
  await expectText(editor.timeline, 'The tax is raised.');
  await editor.untilIdle();
  await expectText(bar, 'In a worktree');
  expect(world.read('cart.js')).toBe(files['cart.js']);

  world.write('notes.md', 'Mine\n');
  await bar.getByRole('button', { name: 'Bring Back' }).click();
  await expectText(bar, 'Brought back 1 file');
  await expectText(bar, 'notes.md: the project has changed in the same place.');
  expect([world.read('cart.js'), world.read('notes.md')]).toEqual(['const tax = 0.25;\n', 'Mine\n']);
  await editor.quickOpen('cart.js');
  await editor.lens('Undo').waitFor();
  await editor.screenshot('worktree');
  await expectAccessible(editor, '.worktree-bar');
  await turnDark(editor);
  await editor.screenshot('worktree-dark');
  await expectAccessible(editor, '.worktree-bar');

  await editor.lens('Undo').click();
  await expect.poll(() => world.read('cart.js')).toBe(files['cart.js']);
  await bar.getByRole('button', { name: 'Let the Worktree Win' }).click();
  await expect.poll(() => world.read('notes.md')).toBe('Theirs\n');
});
