// Arguments go to vitest, and skip the static checks: `npm test -- protocol/sandbox`.
import { packageExtension } from './lib/bundle.mjs';
import { fail } from './lib/commands.mjs';
import { ensureCodeServer, ensurePackages, ensureSystemPackages, runTool } from './lib/setup.mjs';

const filters = process.argv.slice(2);

if (process.platform !== 'linux') fail('The tests need Linux, which has the sandbox that they exercise.');
const missing = ensureSystemPackages('bubblewrap', 'chromium', 'git', 'tmux');
if (missing) fail(missing);
ensurePackages();
ensureCodeServer();

if (filters.length === 0) {
  console.log('Lint, format and import rules');
  runTool('@biomejs/biome', 'biome', ['ci', '--error-on-warnings']);
  console.log('Types');
  for (const project of ['tsconfig.json', 'tsconfig.portable.json', 'webview/tsconfig.json'])
    runTool('typescript', 'tsc', ['-p', project]);
}
await packageExtension();
runTool('vitest', 'vitest', ['run', '--project=unit', '--project=protocol', '--project=editor', ...filters]);
