// Times the change ledger through the built server. Usage: bench-ledger.mjs [files,dependencies ...]
import assert from 'node:assert';
import { exec, patch } from './lib/scripted-model.mjs';
import { makeProject } from './lib/session.mjs';

const sizes = process.argv.length > 2 ? process.argv.slice(2) : ['20000,0', '200000,0', '20000,200000'];
const paragraph = 'The quick brown fox jumps over the lazy dog.\n'.repeat(20);
const ignoreRules = Array.from({ length: 25 }, (_, n) => `*.ext${n}\n/out${n}\n.cache${n}/\n**/gen${n}/*.tmp\n`).join(
  '',
);

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function measure(files, dependencies) {
  const project = await makeProject();
  project.write('.gitignore', ignoreRules);
  for (let n = 0; n < files; n++)
    project.write(`p${Math.floor(n / 1000)}/d${Math.floor(n / 40)}/f${n}.txt`, `${n} ${paragraph}`);
  for (let n = 0; n < dependencies; n++)
    project.write(`node_modules/m${Math.floor(n / 100)}/d${Math.floor(n / 10)}/f${n}.js`, '');
  project.write('long.txt', Array.from({ length: 50_000 }, (_, line) => `line ${line}\n`).join(''));
  // Files that are still fresh get read twice.
  await new Promise((resolve) => setTimeout(resolve, 2000));
  const edit = exec('echo more >> p0/d0/f0.txt');
  const listed = async () => (await server.request('reins/changes/list')).fileCount;
  const figures = {};

  let server = await project.start();
  figures['first editing turn ever, ms'] = await timed(() => server.play(edit));
  await server.stop();
  server = await project.start();
  figures['first editing turn after a restart, ms'] = await timed(() => server.play(edit));
  figures['editing command step, ms'] = (await timed(() => server.play(...Array(20).fill(edit)))) / 20;
  figures['memory, MB'] = server.memoryMb();
  assert.equal(await listed(), 1);

  await server.newThread();
  figures['command that edits 1,000 files, ms'] = await timed(() => server.play(exec('sed -i 5s/fox/cat/ p0/*/*')));
  figures['list them, ms'] = await timed(async () => assert.equal(await listed(), 1000));
  figures['undo them, ms'] = await timed(() => server.request('reins/changes/undo'));
  assert.equal(await listed(), 0);

  const patches = Array.from({ length: 10 }, (_, n) =>
    patch('*** Update File: long.txt', `-line ${n * 4999}`, '+changed'),
  );
  figures['patch step in a 50,000-line file, ms'] = (await timed(() => server.play(...patches))) / 10;
  const hunks = async () =>
    assert.equal((await server.request('reins/changes/read', { path: 'long.txt' })).hunks.length, 10);
  figures['its hunks, ms'] = await timed(hunks);
  figures['its hunks again, ms'] = await timed(hunks);
  await server.stop();
  project.remove();
  return figures;
}

const table = {};
for (const size of sizes) {
  const [files, dependencies = 0] = size.split(',').map(Number);
  for (const [figure, value] of Object.entries(await measure(files, dependencies)))
    table[figure] = { ...table[figure], [`${files} + ${dependencies} ignored`]: Number(value.toPrecision(3)) };
}
console.table(table);
