import axe from 'axe-core';
import { expect } from 'vitest';
import type { openEditor } from '../support/editor';

/** In a dark and a light theme: axe finds nothing, and nothing is wider than a narrow sidebar. */
export async function inspectScreen(editor: Awaited<ReturnType<typeof openEditor>>, name: string) {
  const main = editor.view.getByRole('main');
  await (await (await main.elementHandle()).ownerFrame()).evaluate(axe.source);
  // The page is transparent, and axe cannot see the sidebar behind it.
  await main.evaluate(() => document.body.style.setProperty('background', 'var(--vscode-sideBar-background)'));
  for (const [theme, width] of [
    ['Dark', 400],
    ['Light', 280],
  ] as const) {
    await editor.pickTheme(`${theme} Modern`);
    await editor.view.locator(`body.vscode-${theme.toLowerCase()}`).waitFor();
    await editor.resizeSidebar(width);
    const { violations } = await main.evaluate((element) => window.axe.run(element));
    await editor.screenshot(`${name} ${theme}`);
    expect(
      violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.failureSummary} ${node.html}`)),
    ).toEqual([]);
    expect(await main.evaluate((element) => element.scrollWidth - element.clientWidth)).toBe(0);
  }
}
