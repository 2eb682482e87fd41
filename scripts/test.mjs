// Arguments go to vitest, and skip the static checks: `npm test -- protocol/sandbox`.

import { fail } from './lib/commands.mjs';
import { ensureCodeServer, ensurePackages, ensureSystemPackages, runTool } from './lib/setup.mjs';
import { packageExtension } from './lib/vsix.mjs';

const filters = process.argv.slice(2);

// vitest.config.mjs says which tests the other systems run.
const linux = process.platform === 'linux';
const missing = linux && ensureSystemPackages('bubblewrap', 'chromium', 'git', 'tmux');
if (missing) fail(missing);
ensurePackages();
if (linux) ensureCodeServer();

if (filters.length === 0) {
  console.log('Lint, format and import rules');
  runTool('@biomejs/biome', 'biome', ['ci', '--error-on-warnings']);
  console.log('Types');
  for (const project of ['tsconfig.json', 'tsconfig.portable.json', 'webview/tsconfig.json'])
    runTool('typescript', 'tsc', ['-p', project]);
}
await packageExtension();
const projects = ['unit', 'protocol', linux ? 'editor' : 'desktop'];
runTool('vitest', 'vitest', ['run', ...projects.map((name) => `--project=${name}`), ...filters]);
