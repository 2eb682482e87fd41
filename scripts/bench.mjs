// Runs the benchmark in a network namespace with nothing but loopback, since Codex makes calls of its own.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fail, root } from './lib/commands.mjs';

if (process.platform !== 'linux') fail('The benchmark needs Linux.');
const { offline } = await import('../test/support/codex.ts');

const scratch = mkdtempSync('/var/tmp/reins-bench-');
// Ctrl+C ends the run, and leaves this process to clean up.
process.on('SIGINT', () => {});
const run = [process.execPath, '--no-warnings', join(root, 'scripts/bench/run.mjs'), ...process.argv.slice(2)];
// The user's keys and proxies stay out.
const env = { PATH: process.env.PATH, BENCH_SCRATCH: scratch };
const { status, error } = spawnSync('bwrap', [...offline, ...run], { stdio: 'inherit', env });
rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
if (error) fail(`The benchmark needs bubblewrap: ${error.message}`);
process.exit(status ?? 1);
