// Runs each scenario for Reins and for Codex in turn, and prints the medians. scripts/bench.mjs starts it.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, networkInterfaces } from 'node:os';
import { join, resolve } from 'node:path';
import { codex } from '../../test/support/codex.ts';
import { fail, root } from '../lib/commands.mjs';
import { makeProject, reins } from '../lib/session.mjs';
import { groups, readOptions } from './options.mjs';
import { Table } from './table.mjs';

const { names, rounds, scale, alone, profile } = readOptions();
if (Object.keys(networkInterfaces()).some((name) => name !== 'lo'))
  fail('The benchmark runs only without a network. Start it with npm run bench.');

const programs = alone ? { Reins: reins } : { Reins: reins, Codex: codex };
const manifests = { Reins: 'package.json', Codex: 'node_modules/@openai/codex/package.json' };
const scaled = (count) => Math.max(1, Math.round(count * scale));
/** How often to repeat a quick action. Only a trial at a tiny scale does it less. */
const samples = (count) => Math.min(count, scaled(10 * count));

/** Spares Codex its optional work at start-up. Reins ignores these keys. */
const config = `check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, remote_plugin = false, apps = false }`;

async function setUp(side, name) {
  const env = { SHELL: '/bin/bash', LANG: 'C.UTF-8' };
  if (profile) env.NODE_OPTIONS = `--cpu-prof --cpu-prof-dir=${JSON.stringify(resolve(profile, name))}`;
  const project = await makeProject({ program: programs[side], config, env, parent: process.env.BENCH_SCRATCH });
  execFileSync('git', ['init', '-q', project.cwd], { env: project.env });
  return project;
}

/**
 * A scenario's `run` returns its figures, and throws if the work was not done. It gets a new project each round,
 * unless it has a `prepare`, whose work all rounds share.
 */
async function measure(name, { prepare, run, reinsOnly }, table) {
  const sides = new Set(reinsOnly ? ['Reins'] : Object.keys(programs));
  const projects = new Map();
  const removeProjects = () => {
    for (const project of projects.values()) project.remove();
    projects.clear();
  };
  for (let round = 1; round <= rounds; round++) {
    for (const side of sides) {
      console.error(`${name}, round ${round}: ${side}`);
      const isNew = !projects.has(side);
      if (isNew) projects.set(side, await setUp(side, name));
      const project = projects.get(side);
      const context = { project, scaled, samples, isReins: side === 'Reins' };
      try {
        if (isNew) await prepare?.(context);
        table.add(name, side, await run(context));
      } catch (error) {
        // The rest of a long run is still worth having.
        console.error(error, project.log);
        table.addFailure(name, side);
        sides.delete(side);
        process.exitCode = 1;
      }
      await project.stop();
      if (!prepare) removeProjects();
    }
  }
  removeProjects();
}

const versionOf = (side) => JSON.parse(readFileSync(join(root, manifests[side]), 'utf8')).version;
const versions = Object.keys(programs).map((side) => `${side} ${versionOf(side)}`);
console.log(
  `${versions.join(' and ')} at scale ${scale}, ${rounds > 1 ? `medians of ${rounds} rounds` : 'one round'}.`,
  `Node ${process.versions.node}, on ${availableParallelism()} cores of ${cpus()[0].model}.`,
);
for (const { title, scenarios } of groups) {
  const chosen = Object.entries(scenarios).filter(([name]) => names.includes(name));
  if (chosen.length === 0) continue;
  const table = new Table();
  for (const [name, scenario] of chosen) await measure(name, scenario, table);
  console.log(`\n### ${title}\n\n${table}`);
}
