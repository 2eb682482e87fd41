// Times the sidebar in a real editor: its start, keys and answers, in a short thread of 20 items and in a long one.
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { startCodeServer } from './lib/code-server.mjs';
import { say } from './lib/scripted-model.mjs';
import { makeProject } from './lib/session.mjs';
import { findChromium } from './lib/setup.mjs';
import { vsixPath } from './lib/vsix.mjs';

const itemsInTurn = 20;
const keys = 100;
const typingRounds = 4;
const starts = 3;
/** A quick typist's uneven gaps, and the even ones of a key that is held down. */
const paces = [
  ['typing', (index) => 60 + ((index * 61) % 160)],
  ['key repeat', () => 45],
];
const paragraph = 'The **quick** brown fox jumps over the `lazy` dog, and then does it all again.';
const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

/** Runs in every frame, before its own scripts. Times are since the epoch, so that those of two frames can be compared. */
function installProbes() {
  window.sinceEpoch = (time = performance.now()) => performance.timeOrigin + time;
  window.afterPaint = () =>
    new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(window.sinceEpoch()))));
  const until = async (isThere) => {
    do await new Promise(requestAnimationFrame);
    while (!isThere());
    await new Promise((resolve) => setTimeout(resolve));
    return window.sinceEpoch();
  };
  const isInView = (row) =>
    row.checkVisibility({ visibilityProperty: true }) &&
    row.getBoundingClientRect().top > 0 &&
    row.getBoundingClientRect().bottom < innerHeight;
  window.untilPainted = (text) =>
    until(
      () =>
        document.querySelector('.timeline')?.scrollTop > 0 &&
        [...document.querySelectorAll('.row')]
          .slice(-3)
          .some((row) => row.textContent.startsWith(text) && isInView(row)),
    );
  addEventListener(
    'pointerup',
    ({ timeStamp }) => Object.assign(window, { clicked: window.sinceEpoch(timeStamp) }),
    true,
  );
  // The editor's own frame around a webview, in which the page becomes the active one as it is shown.
  if (!location.pathname.endsWith('/pre/index.html')) return;
  const shown = () => document.getElementById('active-frame')?.contentWindow;
  const composer = until(() => shown()?.document.querySelector('textarea'));
  window.firstPaints = [composer, composer.then(() => shown().untilPainted('End of'))];
}

const project = await makeProject();
const server = await project.start();
for (const [name, items] of [
  ['Long', Number(process.argv[2] ?? 10_000)],
  ['Short', 20],
]) {
  if (name === 'Short') await server.newThread();
  const turn = [...Array.from({ length: itemsInTurn - 2 }, () => say(paragraph)), say(`End of ${name}`)];
  for (let made = 0; made < items; made += itemsInTurn) await server.answer(turn);
  await server.request('thread/name/set', { name });
}
await server.stop();

const editor = await startCodeServer({
  directory: join(project.top, 'editor'),
  vsix: vsixPath,
  folder: project.cwd,
  env: project.env,
  trustAll: true,
});
const offline = [
  '--disable-quic',
  '--disable-background-networking',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];
const browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', ...offline] });
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.addInitScript(installProbes);
  await page.goto(editor.url);
  const activityBar = page.locator('.activitybar');
  const icon = activityBar.getByRole('tab', { name: 'Reins' });
  await icon.click();
  const frame = page.frameLocator('iframe.webview.ready');
  const view = frame.frameLocator('#active-frame');
  const composer = view.getByRole('textbox', { name: 'Message' });
  await view.getByRole('button', { name: 'Model: gpt-5.5' }).waitFor();
  await page.waitForTimeout(5000);

  await composer.evaluate(() => {
    window.delays = [];
    addEventListener(
      'keydown',
      async ({ timeStamp }) => window.delays.push((await window.afterPaint()) - window.sinceEpoch(timeStamp)),
      true,
    );
  });
  /** `gapMs` gives the time after each key. */
  async function keystrokes(gapMs) {
    await composer.focus();
    await composer.evaluate(() => window.delays.splice(0));
    for (const [index, key] of [...'some words '.repeat(keys / 10).slice(0, keys)].entries()) {
      await page.keyboard.type(key);
      await page.waitForTimeout(gapMs(index));
    }
    const delays = await composer.evaluate(() => window.delays);
    await composer.fill('');
    return delays;
  }
  async function open(name) {
    await page.locator('.part.sidebar').getByRole('button', { name: 'Show Threads' }).click();
    return view
      .getByRole('list', { name: 'Threads' })
      .getByText(name, { exact: true })
      .evaluate(async (title, text) => {
        const start = window.sinceEpoch();
        title.click();
        return (await window.untilPainted(text)) - start;
      }, `End of ${name}`);
  }
  /** The model answers at once. */
  async function firstToken(name) {
    const text = `End of ${name} ${Date.now()}`;
    project.reply(say(text));
    await composer.fill('Go');
    await composer.evaluate((input, text) => {
      const start = new Promise((resolve) => input.addEventListener('keydown', resolve, { once: true }));
      window.answered = start.then(
        async ({ timeStamp }) => (await window.untilPainted(text)) - window.sinceEpoch(timeStamp),
      );
    }, text);
    await composer.press('Enter');
    const ms = await composer.evaluate(() => window.answered);
    await page.waitForTimeout(1500);
    return ms;
  }
  /** A new window with the view closed and no server, in which the view then opens on its last thread. */
  async function start() {
    await activityBar.getByRole('tab', { name: 'Explorer' }).click();
    await page.waitForTimeout(1000);
    await runCommand('Developer: Reload Window', page.waitForEvent('load'));
    await icon.waitFor();
    await page.waitForTimeout(5000);
    await icon.click();
    const clicked = await page.evaluate(() => window.clicked);
    const [composerAt, threadAt] = await frame.locator('body').evaluate(() => Promise.all(window.firstPaints));
    return { composer: composerAt - clicked, thread: threadAt - clicked };
  }
  async function runCommand(name, effect) {
    await page.locator('.command-center-center').click();
    await page.locator('.quick-input-box input').fill(`>${name}`);
    await Promise.all([effect, page.locator('.quick-input-list .monaco-list-row', { hasText: name }).first().click()]);
  }
  async function activation() {
    await runCommand('Developer: Show Running Extensions');
    const row = await page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Reins' }).innerText();
    await runCommand('View: Close All Editors');
    return Number(/(\d+)ms/.exec(row)[1]);
  }

  const samples = {};
  const note = (name, ms, statistic = 'median') => {
    samples[`${name}, ${statistic}`] = [samples[`${name}, ${statistic}`] ?? [], ms].flat();
  };
  for (let round = 0; round < 7; round++)
    for (const name of ['Short', 'Long']) note(`${name}: opening it`, await open(name));

  // In turns, since the editor's own background work comes and goes.
  const tokens = Array.from({ length: 20_000 }, (_, index) => (index % 60 === 59 ? 'end.\n\n' : 'word '));
  for (let round = 0; round < typingRounds; round++) {
    await page.locator('.part.sidebar').getByRole('button', { name: 'New Thread' }).click();
    await page.waitForTimeout(2000);
    for (const [pace, gapMs] of paces) note(`${pace} in an empty thread`, await keystrokes(gapMs), 'p95');
    await open('Long');
    project.reply(say(tokens.join(''), { pieces: tokens, gapMs: 4 }));
    await composer.fill('Go');
    await composer.press('Enter');
    await view.getByText('word word').first().waitFor();
    for (const [pace, gapMs] of paces) note(`Long: ${pace} at 200 tokens a second`, await keystrokes(gapMs), 'p95');
    await view.getByRole('button', { name: 'Stop', exact: true }).click();
    await firstToken('Long');
  }

  for (const name of ['Short', 'Long']) {
    await open(name);
    for (let round = 0; round < starts; round++) {
      const { composer, thread } = await start();
      note(`${name}: click on the icon to the composer painted`, composer);
      note(`${name}: click on the icon to the thread painted`, thread);
      note(`${name}: Enter to the first token painted, first turn`, await firstToken(name));
      note(`${name}: Enter to the first token painted, next turn`, await firstToken(name));
      note('activation', await activation());
    }
  }
  const figureOf = (name) => Number(percentile(samples[name], name.endsWith('p95') ? 0.95 : 0.5).toFixed(1));
  console.table(Object.fromEntries(Object.keys(samples).map((name) => [name, { ms: figureOf(name) }])));
} finally {
  await browser.close();
  await editor.stop();
  project.remove();
}
