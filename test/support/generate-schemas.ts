import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root, tools } from '../../scripts/lib/commands.mjs';

export const schemas = join(tools, 'schemas');

/** Codex runs only where it can be kept off the network. */
export const sides = process.platform === 'linux' ? ['reins', 'codex'] : ['reins'];

/** Has both servers write their JSON Schemas, once for a test run. */
export async function setup(): Promise<void> {
  rmSync(schemas, { recursive: true, force: true });
  mkdirSync(schemas, { recursive: true });
  const generate = (name: string) => ['app-server', 'generate-json-schema', '--out', join(schemas, name)];
  execFileSync(process.execPath, [join(root, 'dist', 'reins.js'), ...generate('reins')]);
  if (!sides.includes('codex')) return;
  const { codex, offline } = await import('./codex');
  execFileSync('bwrap', [...offline, codex, ...generate('codex'), '--experimental'], {
    env: { PATH: process.env.PATH, HOME: schemas, CODEX_HOME: schemas },
    stdio: 'pipe',
  });
}
