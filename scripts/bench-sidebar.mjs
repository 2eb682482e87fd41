// Times the sidebar in a real editor: a long thread beside a short one.
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { startCodeServer } from './lib/code-server.mjs';
import { say } from './lib/scripted-model.mjs';
import { makeProject } from './lib/session.mjs';
import { findChromium } from './lib/setup.mjs';
import { vsixPath } from './lib/vsix.mjs';

const itemsInTurn = 20;
const keys = 200;
/** A quick typist's uneven gaps, and the even ones of a key that is held down. */
const paces = [
  ['typing', (index) => 60 + ((index * 61) % 160)],
  ['key repeat', () => 45],
];
const paragraph = 'The **quick** brown fox jumps over the `lazy` dog, and then does it all again.';
const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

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
  await page.goto(editor.url);
  await page.locator('.activitybar').getByRole('tab', { name: 'Reins' }).click();
  const view = page.frameLocator('iframe.webview.ready').frameLocator('#active-frame');
  const composer = view.getByRole('textbox', { name: 'Message' });
  await view.getByText('What shall we work on?').waitFor();
  await page.waitForTimeout(5000);

  await composer.evaluate(() => {
    const afterPaint = () =>
      new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))));
    window.delays = [];
    addEventListener('keydown', async ({ timeStamp }) => window.delays.push((await afterPaint()) - timeStamp), true);
    window.timeOpening = async (button, text) => {
      const start = performance.now();
      button.click();
      const isInView = (row) =>
        row.textContent === text &&
        row.checkVisibility({ visibilityProperty: true }) &&
        row.getBoundingClientRect().top > 0 &&
        row.getBoundingClientRect().bottom < innerHeight;
      while (
        !(
          document.querySelector('.timeline')?.scrollTop > 0 &&
          [...document.querySelectorAll('.row')].slice(-3).some(isInView)
        )
      )
        await afterPaint();
      return performance.now() - start;
    };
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
    return percentile(delays, 0.95);
  }
  async function open(name) {
    await page.locator('.part.sidebar').getByRole('button', { name: 'Show Threads' }).click();
    return view
      .getByText(name, { exact: true })
      .evaluate((title, text) => window.timeOpening(title, text), `End of ${name}`);
  }

  const figures = {};
  for (const [pace, gapMs] of paces) figures[`${pace} in an empty thread, p95`] = await keystrokes(gapMs);
  const openings = { Short: [], Long: [] };
  for (let round = 0; round < 7; round++) for (const name of ['Short', 'Long']) openings[name].push(await open(name));
  figures['opening 20 items, median'] = percentile(openings.Short, 0.5);
  figures['opening the long thread, median'] = percentile(openings.Long, 0.5);

  const tokens = Array.from({ length: 20_000 }, (_, index) => (index % 60 === 59 ? 'end.\n\n' : 'word '));
  project.reply(say(tokens.join(''), { pieces: tokens, gapMs: 4 }));
  await composer.fill('Go');
  await composer.press('Enter');
  await view.getByText('word word').first().waitFor();
  for (const [pace, gapMs] of paces) figures[`${pace} in it at 200 tokens a second, p95`] = await keystrokes(gapMs);
  await view.getByRole('button', { name: 'Stop', exact: true }).click();

  await page.locator('.command-center-center').click();
  await page.locator('.quick-input-box input').fill('>Developer: Show Running Extensions');
  await page.locator('.quick-input-list .monaco-list-row', { hasText: 'Show Running Extensions' }).first().click();
  const running = await page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Reins' }).innerText();
  figures.activation = Number(/(\d+)ms/.exec(running)[1]);
  console.table(Object.fromEntries(Object.entries(figures).map(([name, ms]) => [name, { ms: Number(ms.toFixed(1)) }])));
} finally {
  await browser.close();
  await editor.stop();
  project.remove();
}
