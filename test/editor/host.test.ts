import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startCodeServer } from '../../scripts/lib/code-server.mjs';
import { root } from '../../scripts/lib/commands.mjs';
import { vsixPath } from '../../scripts/lib/vsix.mjs';
import { openBrowser } from '../support/editor';
import { hostSuite, hostSuiteWorld } from '../support/host-suite';

test('the extension-host suite passes in code-server', async () => {
  const world = await hostSuiteWorld();
  world.write('../editor/user-data/Machine/settings.json', JSON.stringify({ 'reins.server.keepRunning': false }));
  const directory = join(world.root, 'editor');
  const server = await startCodeServer({ directory, vsix: vsixPath, env: world.env, trustAll: true });
  onTestFinished(server.stop);
  const { page } = await openBrowser(server.url);

  const log: unknown[] = [];
  const exit = Promise.withResolvers();
  await page.exposeFunction('codeAutomationLog', (_, words) => log.push(words));
  await page.exposeFunction('codeAutomationExit', exit.resolve);
  const { host, origin } = new URL(page.url());
  const payload = JSON.stringify([
    ['extensionDevelopmentPath', `vscode-remote://${host}${root}`],
    ['extensionTestsPath', `vscode-remote://${host}${hostSuite}`],
  ]);
  await page.goto(`${origin}/?folder=${encodeURIComponent(world.cwd)}&payload=${encodeURIComponent(payload)}`);
  expect([await exit.promise, world.exists('passed')], JSON.stringify(log)).toEqual([0, true]);
});
