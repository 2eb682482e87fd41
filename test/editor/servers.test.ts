import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { codex, offline } from '../support/codex';
import { expectText, openEditor, serverProcesses } from '../support/editor';
import { startListener, startRelay } from '../support/remote';
import { begin, escalate, exec, patch, say, type World, wait } from '../support/world';

type Editor = Awaited<ReturnType<typeof openEditor>>;

const files = { 'greet.js': "console.log('helo');\n" };
const fixTypo = patch('*** Update File: greet.js', "-console.log('helo');", "+console.log('hello');");

/** A request that is back before the view is gets a notification in place of the dialog. */
async function allowOnCard({ view, dialog, toast }: Editor) {
  await dialog.or(toast.filter({ hasText: 'wants to run' })).waitFor();
  if (await dialog.isVisible()) await dialog.getByRole('button', { name: 'Decide Later' }).click();
  await view.getByRole('button', { name: 'Allow Once' }).click();
}

/** Closes the window for as long as `meanwhile` takes. */
async function awayWhile({ page, icon }: Editor, meanwhile: () => Promise<unknown>) {
  const url = page.url();
  await page.goto('about:blank');
  await meanwhile();
  await page.goto(url);
  await icon.click();
}

test('the bundled server keeps a turn through reloads, and stops when the window stays away', {
  timeout: 400_000,
}, async () => {
  const editor = await openEditor({
    files: {
      ...files,
      'notes.txt': 'one\ntwo\nthree\nfour\nfive\n',
      // A project does not get to choose.
      '.vscode/settings.json': '{ "reins.server.path": "/bin/false", "reins.server.address": "unix://nowhere" }',
    },
    settings: { 'files.autoSave': 'off' },
  });
  const { page, view, timeline, composer, world, model } = editor;
  page.on('dialog', (leave) => leave.accept());

  // A stream and an approval.
  const words = Array.from({ length: 150 }, (_, index) => `w${index} `);
  const streamed = Promise.withResolvers();
  model.reply(
    [say(words.join(''), { pieces: words, gapMs: 100 }), wait(streamed.promise), escalate('touch ../approved')],
    fixTypo,
    say('All done.'),
  );
  await editor.send('Go');
  await expectText(timeline, 'w3 ');
  const servers = serverProcesses(world);
  await editor.reload();
  await expectText(timeline, 'w3 ');
  expect(words.join('')).toContain((await view.getByRole('article', { name: 'Reins' }).innerText()).trim());
  await expectText(timeline, words.join('').trim());
  streamed.resolve(0);
  await editor.dialog.getByRole('button', { name: 'Decide Later' }).click();
  await editor.reload();
  await allowOnCard(editor);
  await expectText(timeline, 'All done.');
  await editor.untilIdle();
  expect([world.exists('../approved'), world.read('greet.js')]).toEqual([true, "console.log('hello');\n"]);
  expect(serverProcesses(world)).toEqual(servers);

  // A patch to unsaved text waits for the editor.
  await editor.quickOpen('notes.txt');
  await page.keyboard.insertText('mine\n');
  const gone = Promise.withResolvers();
  let isStopped = false;
  const untilStopped = async ({ response }) => {
    await once(response, 'close');
    isStopped = true;
  };
  model.reply(
    [say('Editing.'), wait(gone.promise), patch('*** Update File: notes.txt', '-five', '+FIVE')],
    [begin('Patched.'), untilStopped],
  );
  await editor.send('Edit my notes');
  await expectText(timeline, 'Editing.');
  const logFolder = join(world.root, 'editor/user-data/logs');
  const logs = () =>
    readdirSync(logFolder, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('remoteexthost.log'))
      .map((name) => readFileSync(join(logFolder, name), 'utf8'));
  const untilNoWindow = () => expect.poll(() => logs().every((log) => log.includes('exiting with code'))).toBe(true);
  // The editor keeps a copy of unsaved text a moment after the last key.
  await page.waitForTimeout(2500);
  await awayWhile(editor, async () => {
    await untilNoWindow();
    gone.resolve(0);
    await page.waitForTimeout(1500);
    expect(world.read('notes.txt')).not.toContain('FIVE');
  });
  await expectText(timeline, 'Patched.');
  await expect.poll(editor.shownText).toBe('mine\none\ntwo\nthree\nfour\nFIVE\n');
  expect(world.read('notes.txt')).toBe('one\ntwo\nthree\nfour\nFIVE\n');
  await editor.screenshot('kept server');

  // Stop needs no view.
  await editor.icon.click();
  await editor.reload();
  await expect
    .poll(
      async () => {
        await editor.quickOpen('>Reins: Stop');
        return isStopped;
      },
      { interval: 1000 },
    )
    .toBe(true);
  await editor.icon.click();
  await expectText(timeline, 'Stopped.');

  // The turn that a queue waits for ends while no window is there, and the server with it.
  const ended = Promise.withResolvers();
  model.reply([say('First.'), wait(ended.promise)], [begin('From the queue.'), wait()]);
  await editor.send('One');
  await expectText(timeline, 'First.');
  await composer.fill('Two');
  await composer.press('Alt+Enter');
  await page.waitForTimeout(6000);
  await awayWhile(editor, async () => {
    await untilNoWindow();
    ended.resolve(0);
    await expect.poll(() => serverProcesses(world)).toEqual([]);
  });
  await expectText(timeline, 'From the queue.');

  // Another build takes the place of a server that is at work.
  const [old] = serverProcesses(world);
  utimesSync(readFileSync(`/proc/${old}/cmdline`, 'utf8').split('\0')[1], new Date(), new Date());
  await editor.reload();
  await expect.poll(() => timeline.innerText()).toMatch(/From the queue\.\s+Stopped\./);
  expect(serverProcesses(world).map((pid) => pid === old)).toEqual([false]);

  model.reply([begin('For ever'), wait()]);
  await editor.send('Three');
  await expectText(timeline, 'For ever');
  await page.goto('about:blank');
  await expect.poll(() => serverProcesses(world), { timeout: 120_000 }).toEqual([]);
  expect(readdirSync(join(world.home, 'servers')).filter((name) => !name.includes('.'))).toEqual([]);
});

test('a remote server asks for its token, and a cut loses nothing and doubles nothing', async () => {
  let [listener, relay] = [] as unknown as [
    Awaited<ReturnType<typeof startListener>>,
    Awaited<ReturnType<typeof startRelay>>,
  ];
  const editor = await openEditor({
    files,
    async machineSettings(world) {
      listener = await startListener(world);
      relay = await startRelay(listener.url);
      return { 'reins.server.address': relay.url };
    },
  });
  const { page, view, timeline, composer, world, model } = editor;
  const enterToken = async (token: string) => {
    await view.getByRole('button', { name: 'Set Token' }).click();
    await expectText(page.locator('.quick-input-title'), `Token for ${relay.url}`);
    await page.locator('.quick-input-box input').fill(token);
    await page.keyboard.press('Enter');
  };
  await expectText(view.getByRole('alert'), 'needs a token');
  await composer.fill('A draft');
  await enterToken('wrong');
  await expectText(view.getByRole('alert'), 'does not accept the token');
  await editor.screenshot('wrong token');
  await enterToken(listener.token);
  await view.getByText('What shall we work on?').waitFor();
  expect(await composer.inputValue()).toBe('A draft');

  // The turn goes on during a cut, up to an approval.
  const isCut = Promise.withResolvers();
  model.reply(
    [say('Before the cut.'), wait(isCut.promise), say('During the cut.'), exec('echo ran > log')],
    fixTypo,
    escalate('touch ../approved'),
    say('All done.'),
  );
  await editor.send('Go');
  await expectText(timeline, 'Before the cut.');
  relay.isDown = true;
  relay.cut();
  await view.getByText(`Reconnecting to ${relay.url}`).waitFor();
  await composer.fill('Another draft');
  await expectText(timeline, 'Before the cut.');
  await editor.screenshot('reconnecting');
  expect(await editor.accessibilityProblems()).toEqual([]);
  isCut.resolve(0);
  await expect.poll(() => model.requests.length).toBe(3);
  relay.isDown = false;
  await allowOnCard(editor);
  await expect.poll(() => timeline.innerText()).toMatch(/Before the cut.*During the cut.*Applied.*All done/s);
  await editor.untilIdle();
  expect([world.read('log'), world.read('greet.js')]).toEqual(['ran\n', "console.log('hello');\n"]);
  expect(await composer.inputValue()).toBe('Another draft');

  // The message is lost, and then the answer to it is.
  for (const direction of ['toServer', 'toClient'] as const) {
    model.reply(say(`Got ${direction}.`));
    await composer.fill(`Lost ${direction}`);
    await page.waitForTimeout(500);
    const [asked, dropped] = [model.requests.length, relay.dropped];
    relay.drops = direction;
    await composer.press('Enter');
    await expect
      .poll(() => (direction === 'toClient' ? model.requests.length > asked : relay.dropped > dropped))
      .toBe(true);
    relay.cut();
    relay.drops = undefined;
    await expectText(timeline, `Got ${direction}.`);
    await editor.untilIdle();
  }
  await editor.ask('Count them');
  expect(model.texts().filter((text) => text.startsWith('Lost '))).toEqual(['Lost toServer', 'Lost toClient']);
  expect(await view.getByRole('alert').count()).toBe(0);

  // The token is for that address alone, and a server that is down is told of.
  const other = await startRelay(listener.url);
  other.isDown = true;
  editor.setMachineSettings({ 'reins.server.address': other.url });
  await expectText(view.getByRole('alert'), `Cannot reach ${other.url}`);
  other.isDown = false;
  await view.getByRole('button', { name: 'Try Again' }).click();
  await expectText(view.getByRole('alert'), `${other.url} needs a token`);
  await expectText(timeline, 'Done with: Count them');
  expect(serverProcesses(world)).toEqual([]);
});

/** Codex, with its model, in a network of their own. */
function wrapCodex(world: World): string {
  const [home, wrapper] = [join(world.root, 'codex home'), join(world.root, 'codex offline')];
  mkdirSync(home);
  const quiet = '[analytics]\nenabled = false\n[features]\nplugins = false\nremote_plugin = false\napps = false';
  world.write(
    join(home, 'config.toml'),
    `model = "gpt-5.5"\nmodel_provider = "test"\ncheck_for_update_on_startup = false\n${quiet}\n[model_providers.test]\nname = "test"\n`,
  );
  const words = ['bwrap', ...offline, process.execPath, join(import.meta.dirname, '../support/codex-run.mjs'), codex];
  world.write(wrapper, `#!/bin/sh\nCODEX_HOME='${home}' exec ${words.map((word) => `'${word}'`).join(' ')} "$@"\n`);
  chmodSync(wrapper, 0o755);
  return wrapper;
}

test('with Codex as the server the main job works, and what it lacks is hidden', async () => {
  const editor = await openEditor({ files });
  const { page, view, dialog, timeline, composer, world } = editor;
  const button = (name: string | RegExp) => view.getByRole('button', { name });
  const lastRequest = () => world.read('../codex home/requests.jsonl').trim().split('\n').at(-1);
  await editor.resizeSidebar(420);
  await editor.ask('A thread that Codex lacks');
  await composer.fill('Fix the greeting');
  editor.setMachineSettings({ 'reins.server.path': wrapCodex(world) });
  await button('Model: gpt-5.5').waitFor();
  await view.getByText('What shall we work on?').waitFor();
  expect(await composer.inputValue()).toBe('Fix the greeting');
  expect(await button('Run in a worktree').count()).toBe(0);
  await editor.pickMode('Ask First');
  await composer.press('Enter');

  await expectText(dialog, 'echo ran | tee log');
  expect(await dialog.innerText()).not.toContain('Always Allow');
  await dialog.getByRole('button', { name: 'Allow Once' }).click();
  await view.getByText('Apply this change?').waitFor();
  // Codex's own snapshot has no waiting change.
  await composer.evaluate((element) => element.setAttribute('data-old', ''));
  await editor.quickOpen('>Developer: Reload Webviews');
  await view.locator('textarea:not([data-old])').waitFor();
  await button('Show Diff').click();
  await page.locator('.multiDiffEditor .view-line', { hasText: "console.log('hello')" }).first().waitFor();
  expect(await timeline.innerText()).not.toContain('oved to');
  await editor.screenshot('codex diff');
  await button(/^Apply$/).click();
  await expectText(timeline, 'Fixed the typo.');
  await editor.untilIdle();
  expect([world.read('log'), world.read('hello.js')]).toEqual(['ran\n', "console.log('hello');\n"]);
  expect(await button(/Rewind|Edit and send|Undo|Keep/).count()).toBe(0);

  await button(/^Mode:/).click();
  expect(await view.getByRole('menuitemradio', { name: /^Plan/ }).count()).toBe(0);
  await view.getByRole('menuitemradio', { name: 'Auto' }).click();
  await button('Open the file').click();
  await view.getByRole('list', { name: 'Attachments' }).getByText('hello.js').waitFor();
  await editor.send('Work freely');
  await expectText(timeline, 'Nobody was asked.');
  await editor.untilIdle();
  expect(world.read('free')).toBe('free\n');
  expect(lastRequest()).toContain(`\\n${world.path('hello.js')}\\n</attached>`);
  await expectText(timeline, 'A step that Reins cannot show: collabAgentToolCall');

  await button(/^Model:/).click();
  await view.getByRole('menuitemradio', { checked: false }).first().click();
  await expect.poll(() => world.read('../codex home/config.toml')).not.toMatch(/^model = "gpt-5.5"/);
  const [, picked] = /^model = "(.*)"/.exec(world.read('../codex home/config.toml'));
  await button(`Model: ${picked}`).waitFor();
  await editor.send('Go on for ever');
  await expectText(timeline, 'Half');
  await expectText(timeline, 'Context compacted');
  expect(JSON.parse(lastRequest()).model).toBe(picked);
  await editor.quickOpen('>Reins: Stop');
  await expectText(timeline, 'Stopped.');
  await editor.screenshot('codex');

  await page.locator('.command-center-center').click();
  await page.locator('.quick-input-box input').fill('>Reins: ');
  await expectText(page.locator('.quick-input-list'), 'Reins: Connect a Model');
  expect(await page.locator('.quick-input-list').innerText()).not.toMatch(/Doctor|Redo|Reins: Settings|Token/);
  await page.keyboard.press('Escape');

  await editor.viewAction('New Thread');
  await editor.reload();
  await view.getByText('What shall we work on?').waitFor();
  await editor.viewAction('Show Threads');
  await view.getByRole('list', { name: 'Threads' }).getByText('Fix the greeting').click();
  await expectText(timeline, 'Nobody was asked.');
  await editor.send('Still there?');
  await expectText(timeline, 'Still here.');
  expect(lastRequest()).toContain('Go on for ever');
  expect(await view.locator('.notice.error').count()).toBe(0);
  expect(await editor.toast.locator('.codicon-error').count()).toBe(0);
  expect(serverProcesses(world)).toEqual([]);
});
