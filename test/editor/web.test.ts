import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { expectText, screenshotOf } from '../support/browser';
import { startIdentityProvider } from '../support/identity-provider';
import { gitIn, startWeb } from '../support/web';
import { openWeb } from '../support/web-page';
import { answer, call, escalate, exec, patch, say, wait } from '../support/world';

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');
const twoHunks = patch('*** Update File: list.txt', '@@', '-line 2', '+second', '@@', '-line 28', '+last but two');
const cart = 'export function total(items) {\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n';

test('a task goes on after its tab is closed mid-turn, and a new tab finds the finished work', async () => {
  const { world, model, web, tab, openTab } = await openWeb({ files: { 'src/cart.js': cart } });
  await expectText(tab.page.getByRole('main'), 'What shall we work on?');
  expect(tab.page.url()).toBe(`${web.origin}/`);
  await tab.inspect('new task');

  const closed = Promise.withResolvers();
  model.reply(
    [say('I will read the cart first.'), exec('cat src/cart.js')],
    [
      wait(closed.promise),
      patch(
        '*** Update File: src/cart.js',
        '@@',
        '-  return items.reduce((sum, item) => sum + item.price, 0);',
        '+  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);',
      ),
    ],
    say('`src/cart.js:2` now counts quantities. See [the docs](http://127.0.0.1:1/docs).\n\n```js\ntotal([]);\n```'),
  );
  // The composer has the keyboard from the start.
  await tab.page.keyboard.type('The total ignores quantities. Fix it.\n');
  await expectText(tab.timeline, 'I will read the cart first.');
  await tab.untilTitle(/^Working · The total ignores/);
  const address = tab.page.url();
  expect(address).toMatch(/\/threads\/[\da-f-]{36}$/);
  await tab.page.close();
  expect(world.read('src/cart.js')).toBe(cart);
  closed.resolve(undefined);
  await expect.poll(async () => (await web.call('GET', '/tasks')).tasks[0].lastTurn).toBe('completed');

  const next = await openTab(web.origin);
  await next.link(/^The total ignores.* Done/).click();
  expect(next.page.url()).toBe(address);
  await expectText(next.timeline, 'now counts quantities');
  expect((await next.timeline.innerText()).match(/I will read the cart first/g)).toHaveLength(1);
  expect(world.read('src/cart.js')).toContain('item.quantity');
  await next.button('Show all changes').waitFor();
  await next.inspect('thread');
  expect(await next.button(/Insert|Open the file|worktree|src\/cart.js:2/).count()).toBe(0);
  await next.page.context().route('**/docs', (route) => route.fulfill({ body: 'Docs' }));
  const [docs] = await Promise.all([next.page.context().waitForEvent('page'), next.link('the docs').click()]);
  expect(await docs.evaluate(() => window.opener)).toBeNull();
  await docs.close();
  expect(await next.download('Export as Markdown')).toMatch(/^# The total ignores.*now counts quantities/s);

  await next.button('Show all changes').click();
  await expectText(next.diff, 'item.price * item.quantity');
  await next.page.goBack();
  await next.composer.fill('A draft');
  await next.page.goBack();
  await expectText(next.page.getByRole('main'), 'What shall we work on?');
  await next.page.goForward();
  await next.page.reload();
  await expect.poll(() => next.composer.inputValue()).toBe('A draft');

  await next.button('Rewind to here').click();
  await next.button('Code and Chat').click();
  await expect.poll(() => world.read('src/cart.js')).toBe(cart);
  await next.timeline.waitFor({ state: 'detached' });
  await next.button('Redo').click();
  await expectText(next.timeline, 'now counts quantities');
  expect(await next.page.getByRole('alert').count()).toBe(0);
});

test('any tab answers what waits, and no key that is meant for the composer does', async () => {
  const { world, model, tab, openTab } = await openWeb({ files: { 'list.txt': numbered(30) } });
  await tab.pickMode('Ask First');
  const question = { id: 'q', header: 'Colour', question: 'Which colour?' };
  model.reply(escalate('touch one'), twoHunks, call('request_user_input', { questions: [question] }), say('All done.'));
  await tab.send('Tidy up');
  await tab.button('Allow Once').waitFor();
  await tab.page.keyboard.type('yes and then y ');
  await tab.page.keyboard.press('Alt+Enter');
  await expectText(tab.page.getByRole('region', { name: 'Unsent message' }), 'Queued for when this turn ends');
  await tab.untilTitle(/^Waiting for you/);
  await tab.inspect('approval');
  expect(world.exists('one')).toBe(false);

  const other = await openTab(tab.page.url());
  await other.button('Mode: Ask First').waitFor();
  await other.button('Always Allow…').click();
  await expectText(other.dialog, 'touch');
  await other.button('In This Project').click();
  await tab.page.getByRole('checkbox', { name: 'Hunk 1 of 2' }).click();
  expect(world.exists('one')).toBe(true);
  expect(world.read(`${world.home}/config.toml`)).toContain('allow_unsandboxed');
  await tab.button('Show Diff').click();
  await expectText(tab.diff, 'last but two');
  expect(await tab.diff.innerText()).not.toContain('second');
  await tab.inspect('proposal');
  await tab.dialog.getByRole('button', { name: 'Apply Selected' }).click();
  await other.page.getByRole('textbox', { name: 'Your own answer' }).fill('Green');
  expect(world.read('list.txt')).toBe(numbered(30).replace('line 28', 'last but two'));
  await other.pickMode('Auto');
  await tab.button('Mode: Auto').waitFor();

  // The queued message is the backend's, so it needs no tab.
  await tab.page.close();
  model.reply([say('On to the next.'), wait()]);
  await other.button('Answer').click();
  await expectText(other.timeline, 'On to the next.');
  expect(model.outputs().at(-1)).toContain('Green');
  expect(model.texts().at(-1)).toBe('yes and then y ');
  await other.button('Stop').click();
  await other.untilTitle(/^Stopped/);
});

test('a task from a repository shows its set-up, and comes back as a reviewed patch or branch', async () => {
  const files = { 'list.txt': numbered(30), 'old.txt': 'old\r\n' };
  const { world, tab } = await openWeb({ files });
  const field = (name: string) => tab.page.getByRole('textbox', { name, exact: true });
  await field('Repository').fill('nowhere');
  await tab.send('Shorten the list');
  await expectText(tab.page.getByRole('alert'), 'There is no repository at');
  expect(await tab.composer.inputValue()).toBe('Shorten the list');
  await field('Repository').fill(world.cwd);
  await field('Ref').fill('main');
  // It fails until the file is there.
  await field('Set-up command').fill(`cat '${world.root}/ready'`);
  await tab.composer.press('Enter');
  await expectText(tab.page.getByRole('alert'), 'The set-up command ended with exit code 1.');
  await expectText(tab.page.getByRole('log', { name: 'Set-up log' }), 'No such file');
  await tab.inspect('failed');
  await tab.button('Edit as a New Task').click();
  await expect.poll(() => tab.composer.inputValue()).toBe('Shorten the list');
  await tab.page.goBack();
  await tab.button('Send Again').waitFor();
  await tab.pickMode('Full Access');

  world.write('../ready', '');
  const script = "echo new > new.txt; rm old.txt; printf '\\0' > data.bin; truncate -s 200M huge.bin";
  world.model.reply(twoHunks, exec(script), say('It is shorter.'));
  await tab.button('Send Again').click();
  await expectText(tab.timeline, 'It is shorter.');
  await tab.button('Mode: Full Access').waitFor();
  await tab.link('Diff').click();
  await expectText(tab.page.getByRole('alert'), 'huge.bin');
  await expectText(tab.diff, '28\n+\nlast but two');
  await tab.button('Undo the hunk at line 2 of list.txt').waitFor();
  await tab.inspect('diff');

  await tab.button('Undo new.txt').click();
  await tab.button('Undo new.txt').waitFor({ state: 'detached' });
  await tab.button('Redo').click();
  await tab.button('Keep new.txt').click();
  await expectText(tab.diff, 'Kept');
  await tab.button('Undo the hunk at line 2 of list.txt').click();
  await expect.poll(() => tab.diff.innerText()).not.toContain('second');
  const downloaded = await tab.download('Download Patch');

  await tab.button('Push Branch…').click();
  await field('Branch').fill('no good');
  await tab.page.keyboard.press('Enter');
  await expectText(tab.dialog, 'is not the name of a branch');
  await tab.inspect('push');
  await field('Branch').fill('shorter');
  await tab.button('Push').click();
  await expectText(tab.dialog, 'Pushed');
  await tab.page.keyboard.press('Escape');
  expect(gitIn(world.cwd, 'status', '--short')).toBe('');
  execFileSync('git', ['apply', '--index'], { cwd: world.cwd, input: downloaded });
  expect(world.read('list.txt')).toBe(numbered(30).replace('line 28', 'last but two'));
  expect(gitIn(world.cwd, 'write-tree')).toBe(gitIn(world.cwd, 'rev-parse', 'shorter^{tree}'));

  await tab.link('New Task').click();
  await tab.page.reload();
  expect(await field('Ref').inputValue()).toBe('main');
});

test('the page outlasts a hidden tab, a lost answer, a stopped backend and a refused token', async () => {
  const { world, model, web, tab } = await openWeb();
  const words = Array.from({ length: 200 }, (_, index) => `w${index} `);
  const hidden = Promise.withResolvers();
  model.reply([say('First.'), wait(hidden.promise), say(words.join(''), { pieces: words, gapMs: 5 })]);
  // Each of the two arrives, and its answer does not.
  for (const route of ['**/api/tasks', '**/messages']) {
    let isLost = false;
    await tab.page.route(route, async (call) => {
      if (isLost || call.request().method() !== 'POST') return call.continue();
      isLost = true;
      await call.fetch();
      await call.abort();
    });
  }
  await tab.send('Count');
  await expectText(tab.timeline, 'First.');
  await Promise.all([
    tab.page.waitForEvent('requestfailed', (each) => /events$/.test(each.url())),
    tab.setHidden(true),
  ]);
  hidden.resolve(undefined);
  await tab.untilTitle(/^Done · Count/);
  expect(await tab.timeline.innerText()).not.toContain('w199');
  const [stream] = await Promise.all([tab.page.waitForRequest('**/events'), tab.setHidden(false)]);
  expect(stream.headers()['last-event-id']).toBeTruthy();
  await expectText(tab.timeline, 'w199');
  expect((await tab.timeline.innerText()).match(/Count|First|w\d+/g)).toEqual([
    'Count',
    'First',
    ...words.map((word) => word.trim()),
  ]);
  expect((await web.call('GET', '/tasks')).tasks).toHaveLength(1);

  await web.stop();
  await expectText(tab.page.locator('.notices'), 'Reconnecting');
  model.reply(say('Back again.'));
  await tab.send('Still there?');
  await startWeb(world, '--port', new URL(web.origin).port);
  await expectText(tab.timeline, 'Back again.');

  await tab.page.goto(`${tab.page.url()}?token=wrong`);
  await expectText(tab.timeline, 'Back again.');
  await tab.page.evaluate(() => localStorage.clear());
  await expectText(tab.page.getByRole('alert'), 'The token is refused');
  await tab.inspect('refused');
  await tab.button('Set Token').click();
  await tab.page.keyboard.insertText(web.url);
  await Promise.all([tab.page.waitForEvent('load'), tab.page.keyboard.press('Enter')]);
  await expectText(tab.timeline, 'Back again.');
  expect(await tab.page.getByRole('alert').count()).toBe(0);
});

test('tasks queue, and are renamed and deleted by keyboard and on a phone', async () => {
  const { model, web, tab, openTab } = await openWeb({}, '--max-running', '1');
  model.reply([say('This takes long.'), wait()]);
  await tab.send('The long one');
  await expectText(tab.timeline, 'This takes long.');
  const watcher = await openTab(tab.page.url());
  await tab.link('New Task').click();
  await tab.send('The second one');
  await expectText(tab.page.getByRole('main'), 'Waiting for a free place');
  await tab.inspect('queued');

  await tab.link(/^The second one/).focus();
  for (const key of ['Tab', 'Enter']) await tab.page.keyboard.press(key);
  await tab.page.keyboard.type('Renamed\n');
  await tab.untilTitle(/^Queued · Renamed/);
  await expectText(watcher.tasks, 'Renamed');

  await tab.page.setViewportSize({ width: 390, height: 800 });
  await tab.button('Show the tasks').click();
  await screenshotOf(tab.page, 'web list 390');
  await tab.link(/^The long one/).focus();
  // The dialog starts on Cancel.
  for (const key of ['Tab', 'Tab', 'Enter', 'Enter']) await tab.page.keyboard.press(key);
  expect((await web.call('GET', '/tasks')).tasks).toHaveLength(2);
  model.reply(say('My turn.'));
  for (const key of ['Enter', 'Tab', 'Enter']) await tab.page.keyboard.press(key);
  await expectText(watcher.page.getByRole('alert'), 'There is no such task.');
  expect(watcher.page.url()).toBe(`${web.origin}/`);
  await tab.link(/^Renamed/).click();
  await expectText(tab.timeline, 'My turn.');
});

test('a long thread opens at its end, and a diff of 1,000 files and 50,000 lines is read by file', async () => {
  const { tab } = await openWeb();
  const remarks = Array.from({ length: 300 }, (_, index) => say(`Remark ${index}.`));
  await tab.ask('Generate', [...remarks, exec('mkdir many; for i in $(seq 1000); do seq 50 > many/$i.txt; done')]);
  await tab.page.reload();
  await expectText(tab.timeline, 'Done with: Generate');
  await expect
    .poll(async () => {
      await tab.timeline.press('Home');
      return tab.timeline.innerText();
    })
    .toMatch(/^Generate\s+Remark 0\.\s+Remark 1\./);

  await tab.link('Diff').click();
  await expectText(tab.page.getByRole('main'), '1000 files\n+50000');
  expect(await tab.page.locator('.diff-line').count()).toBeLessThan(300);
  await tab.diff.press('End');
  await expectText(tab.diff, 'many/999.txt');
  await tab.button(/^101.txt/).click();
  await expectText(tab.diff, 'many/101.txt');
  await tab.page.getByRole('searchbox', { name: 'Filter files' }).fill('/777');
  await tab.button('Undo many/777.txt').click();
  await expectText(tab.page.getByRole('main'), '999 files');
});

test('a model is connected from the page, which offers nothing that needs an editor', async () => {
  const { world, model, browser, tab } = await openWeb();
  const identity = await startIdentityProvider();
  world.configure(`chatgpt_issuer = "${identity.issuer}"`);
  model.catalog = answer(200, { data: [{ id: 'local-model' }] });
  await tab.page.reload();
  await expectText(tab.page.getByRole('main'), 'Connect a model');
  await tab.button(/^Use/).first().waitFor();
  await tab.inspect('connect');
  expect(await tab.page.getByRole('main').innerText()).not.toMatch(/editor|Open config/);
  await tab.button(/^Use/).first().click();
  await tab.button('Model: local-model').waitFor();

  world.write('notes.md', '');
  await tab.composer.pressSequentially('/');
  await expectText(tab.page.getByRole('listbox'), '/export');
  expect(await tab.page.getByRole('listbox').innerText()).not.toContain('/fork');
  await tab.composer.fill('');
  await tab.composer.pressSequentially('@t');
  await expectText(tab.page.getByRole('listbox'), 'notes.md');
  expect(await tab.page.getByRole('listbox').innerText()).not.toContain('Terminal');

  // Once the page opens the address, the test plays the user.
  const opened = Promise.withResolvers<string>();
  await browser.route(`${identity.issuer}/**`, (route) =>
    route.abort().then(() => opened.resolve(route.request().url())),
  );
  await tab.button('Model: local-model').click();
  await tab.page.getByRole('menuitem', { name: 'Connect a Model' }).click();
  await tab.button('Continue with ChatGPT').click();
  await identity.visit(await opened.promise);
  await tab.page.getByText('Using ChatGPT plan').waitFor();
});
