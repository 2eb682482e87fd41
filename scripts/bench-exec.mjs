// Times `reins exec` beside `codex exec`, from the start of the process to its exit, with a scripted model.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codex, offline } from '../test/support/codex.ts';
import { root } from './lib/commands.mjs';
import { exec, patch, refuse, say, serveModel } from './lib/scripted-model.mjs';

if (process.argv[2] !== 'offline')
  process.exit(
    spawnSync('bwrap', [...offline, process.execPath, '--no-warnings', process.argv[1], 'offline'], {
      stdio: 'inherit',
    }).status,
  );

const rounds = 11;
const programs = {
  reins: join(root, 'dist', 'reins.js'),
  codex,
  'codex-from-npm': join(root, 'node_modules', '.bin', 'codex'),
};
const turns = {
  text: () => [],
  'five commands and a patch': (name) => [
    ...[1, 2, 3, 4, 5].map((n) => exec(`echo ${n} > ${name}-${n}`)),
    patch(`*** Add File: ${name}`, '+one'),
  ],
};

const scratch = mkdtempSync('/var/tmp/reins-');
const cwd = join(scratch, 'project');
execFileSync('git', ['init', '-q', cwd]);
const replies = [];
const model = await serveModel(({ body }) => (body ? replies.shift() : refuse(404, {})));
const env = { PATH: process.env.PATH, HOME: scratch, SHELL: '/bin/bash' };
for (const name of ['reins', 'codex']) {
  const home = join(scratch, name);
  env[`${name.toUpperCase()}_HOME`] = home;
  mkdirSync(home);
  const quiet = 'analytics.enabled = false\nfeatures = { plugins = false, remote_plugin = false, apps = false }';
  const provider = `[model_providers.test]\nname = "test"\nbase_url = "${model.url}"`;
  writeFileSync(join(home, 'config.toml'), `model = "gpt-5.5"\nmodel_provider = "test"\n${quiet}\n${provider}`);
}

for (const [turn, steps] of Object.entries(turns)) {
  const times = Object.fromEntries(Object.keys(programs).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, program] of Object.entries(programs)) {
      replies.push(...steps(`${name}-${round}`), say('Done.'));
      const started = performance.now();
      const child = spawn(program, ['exec', '--json', '-s', 'workspace-write', 'Go'], { cwd, env });
      child.stdin.end();
      const [events, [code]] = await Promise.all([child.stdout.toArray(), once(child, 'close')]);
      times[name].push(Math.round(performance.now() - started));
      if (code !== 0 || events.join('').includes('"failed"')) throw new Error(`${name} failed: ${events.join('')}`);
    }
  }
  for (const [name, each] of Object.entries(times)) {
    each.sort((a, b) => a - b);
    console.log(`${turn}, ${name}: median ${each[rounds >> 1]} ms, from ${each[0]} to ${each.at(-1)}`);
  }
}
model.close();
rmSync(scratch, { recursive: true });
