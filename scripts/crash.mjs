// The crash test at length: `npm run crash -- [KILLS] [SEED]`.
import { join } from 'node:path';
import { build } from './lib/bundle.mjs';
import { fail, tools } from './lib/commands.mjs';
import { runTool } from './lib/setup.mjs';

const [KILLS = '1000', SEED = '1'] = process.argv.slice(2);
if (!/^[1-9]\d* \d+$/.test(`${KILLS} ${SEED}`)) fail('Usage: npm run crash -- [KILLS] [SEED]');
await build();
runTool('vitest', 'vitest', ['run', '--project=protocol', '--reporter=verbose', 'protocol/crash.test'], {
  env: { ...process.env, KILLS, SEED, NODE_COMPILE_CACHE: join(tools, 'compile-cache') },
});
