import { join } from 'node:path';
import { build } from './bundle.mjs';
import { root } from './commands.mjs';
import { runTool } from './setup.mjs';

export const vsixPath = join(root, 'reins.vsix');

export async function packageExtension() {
  await build();
  const target = `${process.platform}-${process.arch}`;
  const options = [
    '--no-dependencies',
    '--allow-missing-repository',
    '--no-rewrite-relative-links',
    '--target',
    target,
    '--out',
    vsixPath,
  ];
  runTool('@vscode/vsce', 'vsce', ['package', ...options], { stdio: ['ignore', 'ignore', 'inherit'] });
}
