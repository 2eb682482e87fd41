import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from './bundle.mjs';
import { fail, root } from './commands.mjs';
import { copyNativeFiles, hostTarget, installNativePackages, targets } from './native-files.mjs';
import { toolCommand } from './setup.mjs';

export const vsixPath = join(root, 'reins.vsix');

const largestBytes = 15_000_000;

/** Writes reins.vsix, for this machine. `repository` is the public address of the source, where there is one. */
export async function packageExtension(repository) {
  await build();
  writeVsix(vsixPath, { target: hostTarget(), project: root, repository });
}

/** Writes a VSIX for each platform into release/, and returns their paths. */
export async function packageAllTargets(repository) {
  if (process.platform === 'win32') fail('Windows cannot mark ripgrep as executable. Package on Linux or macOS.');
  await build();
  const project = installNativePackages();
  const folder = join(root, 'release');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  return targets.map((target) => {
    const path = join(folder, `reins-${target}-${readManifest().version}.vsix`);
    writeVsix(path, { target, project, repository });
    return path;
  });
}

const readManifest = () => JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** vsce works on a copy, so that dist/ keeps the binaries of this machine. */
function writeVsix(path, { target, project, repository }) {
  const copy = mkdtempSync(join(tmpdir(), 'reins-vsix-'));
  const remove = () => rmSync(copy, { recursive: true, force: true });
  process.once('exit', remove);
  const native = join('dist', 'native');
  for (const name of ['.vscodeignore', 'LICENSE', 'media', 'dist'])
    cpSync(join(root, name), join(copy, name), { recursive: true, filter: (from) => from !== join(root, native) });
  copyNativeFiles(join(copy, native), target, project);
  writeListing(copy, repository);

  // The links lead to the tag, so that they stay true of this version.
  const options = ['--no-dependencies', '--githubBranch', `v${readManifest().version}`, '--target', target];
  const [node, vsce] = toolCommand('@vscode/vsce', 'vsce');
  const result = spawnSync(node, [vsce, 'package', ...options, '--out', path], { cwd: copy, encoding: 'utf8' });
  const output = result.stdout + result.stderr;
  if (result.status !== 0 || /WARNING|::warning::/.test(output)) fail(`${output}\nvsce objects to ${target}.`);
  if (statSync(path).size >= largestBytes) fail(`${path} is not under ${largestBytes / 1e6} MB.`);
  process.off('exit', remove);
  remove();
}

/** With no public address, the repository is this checkout, and the listing can show none of its pages or pictures. */
function writeListing(folder, repository) {
  const { scripts, devDependencies, overrides, ...manifest } = readManifest();
  manifest.repository = { type: 'git', url: repository ?? pathToFileURL(root).href };
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest, null, 2));
  for (const name of ['README.md', 'CHANGELOG.md']) {
    const text = readFileSync(join(root, name), 'utf8');
    writeFileSync(join(folder, name), repository ? text : withoutRelativeLinks(text));
  }
}

const withoutRelativeLinks = (markdown) =>
  markdown.replace(/(!?)\[([^\]]*)\]\((?!\w+:|#)[^)]*\)/g, (_, isImage, words) => (isImage ? '' : words));
