import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import axe from 'axe-core';
import { chromium, type Frame, type Locator, type Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { tools } from '../../scripts/lib/commands.mjs';
import { findChromium } from '../../scripts/lib/setup.mjs';

const screenshots = join(tools, 'screenshots');

export function screenshotOf(page: Page, name: string) {
  mkdirSync(screenshots, { recursive: true });
  return page.screenshot({ path: join(screenshots, `${name}.png`), animations: 'disabled' });
}

/** A Chromium that reaches only loopback. If the test fails, its latest tab is left as a screenshot. */
export async function launchBrowser() {
  const offline = [
    '--disable-quic',
    '--disable-background-networking',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ];
  const browser = await chromium.launch({ executablePath: findChromium(), args: ['--disable-gpu', ...offline] });
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  context.setDefaultTimeout(30_000);
  onTestFinished(async ({ task }) => {
    const page = context.pages().at(-1);
    if (page && task.result?.state === 'fail')
      await screenshotOf(page, `failed ${task.name.replace(/\W+/g, ' ').slice(0, 40)}`);
    await browser.close();
  });
  return context;
}

/** What axe finds wrong in the part that the selector names. */
export async function axeProblems(frame: Frame | Page, selector: string): Promise<string[]> {
  await frame.evaluate(axe.source);
  const { violations } = await frame.evaluate<axe.AxeResults>(`axe.run('${selector}', { iframes: false })`);
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 120)} ${failureSummary}`),
  );
}

export const expectText = (locator: Locator, text: string) => expect.poll(() => locator.innerText()).toContain(text);
