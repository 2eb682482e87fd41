// Runs the property tests with a new seed, and then looks for time that grows faster than the input.
// SEED repeats a run. RUNS is for each property, SECONDS for each parser, and ONLY picks parsers by name.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';

const { SEED = String(randomInt(2 ** 31)), RUNS = '3000', SECONDS = '15', ONLY = '' } = process.env;
console.log(`SEED=${SEED}`);

const tests = ['node_modules/vitest/vitest.mjs', 'run', '--project=unit', 'fuzz', 'patch', 'rules', 'reads', 'streams'];
const failed =
  !ONLY && spawnSync(process.execPath, tests, { stdio: 'inherit', env: { ...process.env, SEED, RUNS } }).status !== 0;

const scratch = mkdtempSync(join(tmpdir(), 'reins-fuzz-'));
const outfile = join(scratch, 'growth.cjs');
await build({ entryPoints: ['test/fuzz/growth.ts'], outfile, bundle: true, platform: 'node' });
const { measureGrowth } = createRequire(import.meta.url)(outfile);
rmSync(scratch, { recursive: true });

const findings = await measureGrowth(Number(SEED), Number(SECONDS), new RegExp(ONLY));
console.log(`${findings} finding(s) on growth, with SEED=${SEED}`);
process.exit(failed || findings > 0 ? 1 : 0);
