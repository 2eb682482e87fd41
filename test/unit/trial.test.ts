import { expect, test } from 'vitest';
import { findSandbox } from '../../server/sandbox/sandbox';
import { probeSeatbelt } from '../../server/sandbox/seatbelt';
import { unconfined } from '../../server/sandbox/shell';
import { breachesOf } from '../../server/sandbox/trial';

test("the trial passes the system's sandbox", async () => {
  const sandbox = await findSandbox(
    { workspace: [], scratch: [], hidden: [], visible: [], network: false },
    { cwd: process.cwd() },
  );
  if (sandbox.problem !== undefined) throw new Error(sandbox.problem);
  // Mounts can guard only what exists.
  expect(await breachesOf(sandbox.confine)).toEqual(process.platform === 'linux' ? ['create a protected folder'] : []);
});

test('the trial finds out a sandbox that confines nothing, and one that runs nothing', async () => {
  expect((await breachesOf(unconfined)).filter((breach) => !breach.includes('capitals'))).toHaveLength(9);
  await expect(breachesOf(() => unconfined(['/bin/sh', '-c', 'echo bad profile; exit 65']))).rejects.toThrow(
    'bad profile',
  );
  await expect(breachesOf(() => unconfined(['/bin/sh', '-c', ':']))).rejects.toThrow('did not finish');
});

test.skipIf(process.platform === 'darwin')(
  'where Seatbelt cannot start, there is a problem and no sandbox',
  async () => {
    expect(await probeSeatbelt()).toEqual({ problem: expect.stringContaining('/usr/bin/sandbox-exec') });
  },
);
