import { join } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { expect, test } from 'vitest';
import { root, tools } from '../../scripts/lib/commands.mjs';
import { hostSuite, hostSuiteWorld } from '../support/host-suite';

test('the extension-host suite passes in desktop VS Code', async () => {
  const world = await hostSuiteWorld();
  // A server that outlived the window would keep its files open.
  world.write('../editor/User/settings.json', JSON.stringify({ 'reins.server.keepRunning': false }));
  await runTests({
    cachePath: join(tools, 'vscode'),
    extensionDevelopmentPath: root,
    extensionTestsPath: hostSuite,
    extensionTestsEnv: { REINS_HOME: world.home },
    launchArgs: [
      world.cwd,
      `--user-data-dir=${world.path('../editor')}`,
      `--extensions-dir=${world.path('../extensions')}`,
      '--disable-telemetry',
    ],
  });
  expect(world.exists('passed')).toBe(true);
});
