import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/commands.mjs';
import { run } from '../support/package';
import { makeWorld } from '../support/world';

const read = (name: string) => readFileSync(join(root, name), 'utf8');
const manifest = JSON.parse(read('package.json'));
/** What Node says when it fails, and nothing if it succeeds. */
const complaintOf = (args: string[], options = {}): Promise<string> =>
  run(process.execPath, args, options).then(
    () => '',
    ({ stderr }) => stderr.trim(),
  );

test('the notices name what is shipped, and nothing that is not', async () => {
  const notices = read('dist/THIRD-PARTY-NOTICES.txt');
  const shipped = ['zod', 'react', 'vscode-languageclient', '@vscode/codicons', '@napi-rs/keyring', 'ajv-formats,'];
  for (const name of [...shipped, 'The rust grammar', 'The yaml grammar']) expect(notices).toContain(`\n${name} `);
  for (const name of ['vitest', 'esbuild', '@openai/codex', 'The glsl']) expect(notices).not.toContain(`\n${name} `);
  // scripts/licences/ripgrep.txt is written for one version.
  const { stdout } = await run(join(root, 'dist/native/rg'), ['--version']);
  expect(notices).toContain(`The binary is ${/^ripgrep \S+/.exec(stdout)[0]}.`);
  expect(read('dist/native/keyring-notices.md')).toContain('Apache License');
});

test('the build fails on a work with no licence text, or with a licence that is not permissive', async () => {
  const licences = {
    fine: '(GPL-2.0-only OR MIT)',
    bare: 'MIT',
    copyleft: 'GPL-3.0-only',
    both: '(MIT OR ISC) AND LGPL-2.1-only',
    unnamed: undefined,
  };
  const world = await makeWorld();
  const bundled = Object.entries(licences).map(([name, license]) => {
    world.write(`node_modules/${name}/package.json`, JSON.stringify({ name, version: '1.0.0', license }));
    if (name !== 'bare') world.write(`node_modules/${name}/LICENSE.md`, 'Terms');
    world.write(`node_modules/${name}/index.js`, name === 'fine' ? '//#region ../node_modules/stowaway/a.js\n' : '');
    return world.path(`node_modules/${name}/index.js`);
  });
  for (const name of ['langs/dist/terraform', 'langs/dist/glsl', 'themes/dist/nord'])
    bundled.push(`node_modules/@shikijs/${name}.mjs`);
  const script = `(await import('./scripts/lib/notices.mjs')).writeNotices(process.argv.slice(1))`;
  const complaint = await complaintOf(['--input-type=module', '-e', script, ...bundled], { cwd: root });
  expect(complaint.split('\n').slice(0, -1)).toEqual([
    'bare 1.0.0 comes with no licence text.',
    'both 1.0.0 is under (MIT OR ISC) AND LGPL-2.1-only, which is not permissive.',
    'copyleft 1.0.0 is under GPL-3.0-only, which is not permissive.',
    'stowaway, inside another package comes with no licence text.',
    'The glsl grammar comes with no licence text.',
    'The nord theme comes with no licence text.',
    'The terraform grammar is under MPL-2.0, which is not permissive.',
    'unnamed 1.0.0 is under no named licence, which is not permissive.',
  ]);
});

test('a copy that was built for another platform says so, and does not start', async () => {
  const world = await makeWorld();
  cpSync(join(root, 'dist'), world.path('dist'), { recursive: true });
  world.write('dist/native/platform', 'darwin-arm64');
  expect(await complaintOf(['dist/reins.js', 'exec', 'Go'], { cwd: world.cwd, env: world.env })).toMatch(
    /^reins: This copy of Reins is for darwin-arm64, and this is linux-\w+\. .*npm pack/,
  );
});

test('a tag must agree with package.json, the lock and the changelog', async () => {
  const world = await makeWorld();
  const check = (tag: string, files = {}) => {
    const agreeing = {
      'package.json': '{ "version": "1.2.3" }',
      'package-lock.json': '{ "version": "1.2.3" }',
      'CHANGELOG.md': '# Changelog\r\n\r\n## 1.2.3 (2027-01-01)\r\n\r\n- New\r\n\r\n## 1.2.2\r\n\r\n- Old\r\n',
    };
    for (const [name, text] of Object.entries({ ...agreeing, ...files })) world.write(name, text);
    return complaintOf([join(root, 'scripts/check-release.mjs'), tag], { cwd: world.cwd });
  };
  expect(await check('v1.2.3')).toBe('');
  expect(await check('v1.2.3-beta')).toContain('must look like v1.2.3');
  expect(await check('v1.2.4')).toBe('package.json has 1.2.3, but the tag is v1.2.4.');
  expect(await check('v1.2.3', { 'package-lock.json': '{ "version": "1.2.2" }' })).toContain('lock.json has 1.2.2');
  expect(await check('v1.2.3', { 'CHANGELOG.md': '## Unreleased\n- A\n## 1.2.3\n- B' })).toContain('has Unreleased');
  expect(await check('v1.2.3', { 'CHANGELOG.md': '## 1.2.3\n\n## 1.2.2\n- B' })).toContain('says nothing of 1.2.3');
});

test('no page fetches Reins by name, since a registry may have another package of that name', () => {
  const byName = /\b(?:npx|bunx|(?:npm|pnpm|yarn|bun) (?:i|install|add|exec|dlx))(?: -\S+)* reins(?![\w.-])/;
  const byNameInJson = /"npx",[^\]]*"reins(?![\w.-])/;
  const pages = ['.', 'docs', 'media/walkthrough'].flatMap((folder) =>
    readdirSync(join(root, folder)).flatMap((name) => (name.endsWith('.md') ? join(folder, name) : [])),
  );
  expect(pages).toContain('docs/sdk.md');
  expect(pages.filter((page) => byName.test(read(page)) || byNameInJson.test(read(page)))).toEqual([]);
});

test('every setting is described, and CI tests the oldest VS Code that the manifest names', () => {
  for (const [name, setting] of Object.entries(manifest.contributes.configuration.properties))
    expect(setting.description ?? setting.markdownDescription, name).toMatch(/\w.*\.$/);
  // code-server 4.N has VS Code 1.N.
  expect(read('.github/workflows/ci.yml')).toContain(`oldest-editor: 4.${manifest.engines.vscode.split('.')[1]}.`);
});
