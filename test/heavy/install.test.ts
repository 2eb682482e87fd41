// npm fetches the build's tools from the registry for these.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { copyCheckout, expectCommandWorks, npm, run, typeErrors } from '../support/package';
import { makeWorld, say } from '../support/world';

test('installed from a git URL, the command runs and the SDK imports with its types', async () => {
  const world = await makeWorld({
    files: {
      'package.json': '{ "type": "module" }',
      'use.ts': `import { connect } from 'reins/sdk';
        await using reins = await connect();
        const turn = await (await reins.startThread()).run('Hello');
        // @ts-expect-error
        turn.text satisfies number;
        console.log(turn.text);`,
    },
  });
  const source = join(world.root, 'source');
  await copyCheckout(source);
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Copy']])
    await run('git', args, { cwd: source, env: world.env });

  const url = `git+${pathToFileURL(source)}`;
  await expect(npm(world.cwd, 'install', '--global', '--prefix', world.user, url)).rejects.toThrow('Run `npm pack`');
  await npm(world.cwd, 'install', url);
  expect(readdirSync(world.path('node_modules')).filter((name) => !name.startsWith('.'))).toEqual(['reins']);
  await expectCommandWorks(world.cwd, world);
  expect(await typeErrors(world.cwd, '--module', 'nodenext', 'use.ts')).toBe('');
  world.model.reply(say('Installed'));
  expect((await run(process.execPath, ['use.js'], { cwd: world.cwd, env: world.env })).stdout).toBe('Installed\n');

  // In a checkout, `npm ci` leaves the building to the script that follows it.
  await npm(source, 'ci');
  expect(existsSync(join(source, 'dist'))).toBe(false);
}, 900_000);
