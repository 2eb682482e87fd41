import { execFile } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { root } from '../../scripts/lib/commands.mjs';
import { call, exec, say, type World } from './world';

export const run = promisify(execFile);

/** Without the settings that `npm test` hands down, which name this checkout. */
export const envForNpm = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('npm_')));

export const npm = (cwd: string, ...args: string[]) =>
  run('npm', [...args, '--no-audit', '--no-fund', '--no-update-notifier', '--foreground-scripts'], {
    cwd,
    env: envForNpm,
  });

/** Packing builds, so it is done in a copy: other tests are using this checkout's dist/. */
export async function copyCheckout(target: string): Promise<void> {
  const { stdout } = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: root });
  for (const name of stdout.split('\0'))
    if (name && existsSync(join(root, name))) cpSync(join(root, name), join(target, name));
}

/** What the compiler finds wrong. The libraries' typings are checked too. */
export async function typeErrors(cwd: string, ...args: string[]): Promise<string> {
  const strictly = ['--strict', '--skipLibCheck', 'false', '--target', 'es2022'];
  const { stdout, stderr } = await run(join(root, 'node_modules/.bin/tsc'), [...strictly, ...args], { cwd }).catch(
    (error) => error,
  );
  return stdout + stderr;
}

/** The command that is installed in `consumer` runs a turn, with its own ripgrep and in the sandbox. */
export async function expectCommandWorks(consumer: string, world: World): Promise<void> {
  world.model.reply(exec('echo needle > made.txt'), call('search', { pattern: 'needle' }), say('Found it'));
  const args = ['exec', '--full-auto', 'Go'];
  const running = run(join(consumer, 'node_modules/.bin/reins'), args, { cwd: world.cwd, env: world.env });
  running.child.stdin.end();
  const { stdout } = await running;
  expect(stdout).toContain('Found it');
  expect(world.model.outputs().at(-1)).toContain('made.txt');
}
