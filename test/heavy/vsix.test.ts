// npm fetches the other platforms' binaries from the registry for these.
import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/commands.mjs';
import { vsixPath } from '../../scripts/lib/vsix.mjs';
import { copyCheckout, envForNpm, run } from '../support/package';
import { platformOf, readVsix } from '../support/vsix';
import { makeWorld } from '../support/world';

const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const targets = 'alpine-arm64 alpine-x64 darwin-arm64 darwin-x64 linux-arm64 linux-x64 win32-arm64 win32-x64';
const repository = 'https://github.com/OWNER/NAME';

/** Files that come in numbers, or with a hash in their names. */
const bundles =
  /^extension\/(dist\/(server|webview)\/[\w-]+\.(js|json|css|ttf)|dist\/[\w-]+\.js|media\/walkthrough\/\w+\.\w+)$/;

test('one command writes a VSIX for each platform, with its own binaries and nothing stray', async () => {
  const world = await makeWorld();
  await copyCheckout(world.cwd);
  symlinkSync(join(root, 'node_modules'), world.path('node_modules'));
  for (const stray of ['.env', 'notes.md', 'media/draft.png']) world.write(stray, 'Not for shipping');
  const args = ['scripts/package.mjs', '--all', '--repository', repository];
  await run(process.execPath, args, { cwd: world.cwd, env: envForNpm });

  const nameOf = (target: string) => `reins-${target}-${version}.vsix`;
  expect(readdirSync(world.path('release'))).toEqual(targets.split(' ').map(nameOf));
  for (const target of targets.split(' ')) {
    const path = world.path(`release/${nameOf(target)}`);
    expect(statSync(path).size, target).toBeLessThan(15_000_000);
    const files = await readVsix(path);
    const file = (name: string) => files.get(`extension/${name}`);
    const rg = `dist/native/${target.startsWith('win32') ? 'rg.exe' : 'rg'}`;
    const others = [...files.keys()].filter((name) => name.startsWith('extension/') && !bundles.test(name));
    expect(others.map((name) => name.slice('extension/'.length)).sort(), target).toEqual([
      'LICENSE.txt',
      'changelog.md',
      'dist/THIRD-PARTY-NOTICES.txt',
      'dist/native/keyring-notices.md',
      'dist/native/keyring.node',
      'dist/native/platform',
      rg,
      'media/icon.png',
      'media/reins.svg',
      'package.json',
      'readme.md',
    ]);
    for (const name of ['extension.js', 'webview/main.js']) expect(file(`dist/${name}`), name).toBeDefined();
    expect(`${files.get('extension.vsixmanifest').bytes}`).toContain(`TargetPlatform="${target}"`);

    const platform = target.replace('alpine', 'linux');
    const binaries = [rg, 'dist/native/keyring.node'].map((name) => file(name).bytes);
    expect([...binaries.map(platformOf), `${file('dist/native/platform').bytes}`]).toEqual(Array(3).fill(platform));
    const needGlibc = binaries.map((bytes) => bytes.includes('libc.so.6'));
    expect(needGlibc, target).toEqual([false, target.startsWith('linux')]);
    for (const name of target.startsWith('win32') ? [] : [rg, 'dist/reins.js'])
      expect(file(name).mode & 0o111, `${name} of ${target}`).toBe(0o111);

    const links = [...`${file('readme.md').bytes}`.matchAll(/\]\((?!#)(.*?)\)/g)].map(([, link]) => link);
    expect(links).toContain(`${repository}/blob/v${version}/LICENSE`);
    expect(links.filter((link) => !link.startsWith('https://'))).toEqual([]);
    for (const link of links.filter((each) => each.startsWith(repository)))
      expect(world.exists(link.split(`/v${version}/`)[1].replace(/#.*/, '')), link).toBe(true);
  }
  expect(platformOf(readFileSync(world.path('dist/native/rg')))).toBe(`linux-${process.arch}`);
}, 900_000);

test("a binary that does not have the lock's hash is refused", async () => {
  const world = await makeWorld();
  await copyCheckout(world.cwd);
  const lock = JSON.parse(world.read('package-lock.json'));
  lock.packages['node_modules/@vscode/ripgrep-win32-arm64'].integrity = `sha512-${Buffer.alloc(64).toString('base64')}`;
  world.write('package-lock.json', JSON.stringify(lock));
  const script = `(await import('./scripts/lib/native-files.mjs')).installNativePackages()`;
  const installing = run(process.execPath, ['--input-type=module', '-e', script], { cwd: world.cwd, env: envForNpm });
  await expect(installing).rejects.toThrow('EINTEGRITY');
});

test('with no repository to link to, the listing has no link that leads nowhere', async () => {
  const readme = `${(await readVsix(vsixPath)).get('extension/readme.md').bytes}`;
  expect(readme).toContain('not affiliated with OpenAI');
  expect(readme).not.toMatch(/\]\((?!https:|#)/);
});
