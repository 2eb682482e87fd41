import { readFileSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { axeProblems, expectText, launchBrowser, screenshotOf } from './browser';
import { commitProject, startWeb } from './web';
import { makeWorld, say, type WorldOptions } from './world';

/** `reins web` in a project that is a repository, and a browser that has opened the printed address. */
export async function openWeb(options: WorldOptions & { env?: Record<string, string> } = {}, ...args: string[]) {
  const world = await makeWorld(options);
  Object.assign(world.env, options.env);
  commitProject(world);
  const web = await startWeb(world, '--runner', 'local', ...args);
  const browser = await launchBrowser();
  const faults: string[] = [];
  browser.on('weberror', (error) => faults.push(String(error.error())));
  browser.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  onTestFinished(() => expect(faults).toEqual([]));

  async function openTab(url: string) {
    const page = await browser.newPage();
    await page.goto(url);
    const composer = page.getByRole('textbox', { name: 'Message', exact: true });
    const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
    const tab = {
      page,
      composer,
      button,
      link: (name: string | RegExp) => page.getByRole('link', { name, exact: true }),
      timeline: page.getByRole('log', { name: 'Conversation' }),
      tasks: page.getByRole('navigation', { name: 'Tasks' }),
      diff: page.getByRole('region', { name: 'Diff' }),
      dialog: page.getByRole('dialog'),
      async send(text: string, key = 'Enter') {
        await composer.fill(text);
        await composer.press(key);
      },
      /** Sends a message, to which the model makes these replies, and waits for the end of the turn. */
      async ask(text: string, ...replies) {
        world.model.reply(...replies, say(`Done with: ${text}`));
        await tab.send(text);
        await expectText(tab.timeline, `Done with: ${text}`);
        await tab.untilTitle(/^Done · /);
      },
      async pickMode(label: string) {
        await button(/^Mode:/).click();
        await page.getByRole('menuitemradio', { name: label }).click();
        await button(`Mode: ${label}`).waitFor();
      },
      untilTitle: (title: RegExp) => expect.poll(() => page.title()).toMatch(title),
      async download(name: string) {
        const [file] = await Promise.all([page.waitForEvent('download'), button(name).click()]);
        return readFileSync(await file.path(), 'utf8');
      },
      /** A headless browser never hides a tab by itself. */
      setHidden: (value: boolean) =>
        page.evaluate((hidden) => {
          Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
          document.dispatchEvent(new Event('visibilitychange'));
        }, value),
      /** Light and dark, wide and narrow: axe finds nothing, and nothing is wider than the screen. */
      async inspect(name: string) {
        for (const width of [390, 1280])
          for (const colorScheme of ['dark', 'light'] as const) {
            await page.setViewportSize({ width, height: 800 });
            await page.emulateMedia({ colorScheme });
            await page.locator(colorScheme === 'light' ? 'body.vscode-light' : 'body:not(.vscode-light)').waitFor();
            await screenshotOf(page, `web ${name} ${width} ${colorScheme}`);
            expect(await axeProblems(page, 'html')).toEqual([]);
            expect(await page.evaluate(() => document.body.scrollWidth)).toBe(width);
          }
      },
    };
    return tab;
  }
  return { world, model: world.model, web, browser, openTab, tab: await openTab(web.url) };
}
