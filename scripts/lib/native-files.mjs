import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, tools } from './commands.mjs';
import { installLocked } from './setup.mjs';

/** As VS Code names them. */
export const targets = ['linux', 'alpine', 'darwin', 'win32'].flatMap((system) => [`${system}-x64`, `${system}-arm64`]);

export function hostTarget() {
  // The report would otherwise look up the name of each open socket's host.
  process.report.excludeNetwork = true;
  const usesMusl = process.platform === 'linux' && !process.report.getReport().header.glibcVersionRuntime;
  return `${usesMusl ? 'alpine' : process.platform}-${process.arch}`;
}

function partsOf(target) {
  const [system, arch] = target.split('-');
  const platform = `${system === 'alpine' ? 'linux' : system}-${arch}`;
  const abi = platform + ({ linux: '-gnu', alpine: '-musl', win32: '-msvc' }[system] ?? '');
  return {
    platform,
    // On Linux it is linked statically, so Alpine takes the same one.
    ripgrep: { name: `@vscode/ripgrep-${platform}`, file: system === 'win32' ? 'rg.exe' : 'rg' },
    keyring: { name: `@napi-rs/keyring-${abi}`, file: `keyring.${abi}.node` },
  };
}

/** Fills `destination` with the programs and libraries of a target, from the packages of `project`. */
export function copyNativeFiles(destination, target = hostTarget(), project = root) {
  const { platform, ripgrep, keyring } = partsOf(target);
  const copy = (from, name) => cpSync(join(project, 'node_modules', from), join(destination, name));
  copy(join(ripgrep.name, 'bin', ripgrep.file), ripgrep.file);
  copy(join(keyring.name, keyring.file), 'keyring.node');
  copy(join(keyring.name, 'LICENSE.third-party.md'), 'keyring-notices.md');
  // With this, the executable refuses to start on another platform.
  writeFileSync(join(destination, 'platform'), platform);
}

/** Returns a project that has every target's packages. Its lock is a part of ours, so npm checks them by our hashes. */
export function installNativePackages() {
  const lock = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));
  const dependencies = {};
  const packages = { '': { dependencies } };
  for (const { name } of targets.map(partsOf).flatMap(({ ripgrep, keyring }) => [ripgrep, keyring])) {
    const { version, integrity } = lock.packages[`node_modules/${name}`];
    dependencies[name] = version;
    packages[`node_modules/${name}`] = { version, integrity };
  }
  const project = join(tools, 'native');
  mkdirSync(project, { recursive: true });
  writeFileSync(join(project, 'package.json'), JSON.stringify({ dependencies }));
  writeFileSync(join(project, 'package-lock.json'), JSON.stringify({ lockfileVersion: 3, packages }));
  installLocked(project);
  return project;
}
