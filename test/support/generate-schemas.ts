import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root, tools } from '../../scripts/lib/commands.mjs';
import { codex, offline } from './codex';

export const schemas = join(tools, 'schemas');

/** Has both servers write their JSON Schemas, once for a test run. */
export function setup(): void {
  rmSync(schemas, { recursive: true, force: true });
  mkdirSync(schemas, { recursive: true });
  const generate = (name: string) => ['app-server', 'generate-json-schema', '--out', join(schemas, name)];
  execFileSync('bwrap', [...offline, codex, ...generate('codex'), '--experimental'], {
    env: { PATH: process.env.PATH, HOME: schemas, CODEX_HOME: schemas },
    stdio: 'pipe',
  });
  execFileSync(process.execPath, [join(root, 'dist', 'reins.js'), ...generate('reins')]);
}
