import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { patch } from '../lib/scripted-model.mjs';
import { counted, ms, timed } from './measure.mjs';
import { addFile, checkDone, command, many } from './work.mjs';

export const title = 'Large changes';

const line = (n) => `  const v${n} = f(${n});`;
const source = (lineCount) => many(lineCount, (n) => `${line(n)}\n`).join('');
const hunk = (n) => ['@@', `-${line(n)}`, `+${line(n)} // changed`];
const changedLines = ({ cwd }, name) => readFileSync(join(cwd, name), 'utf8').split('// changed').length - 1;

async function patches({ project, scaled, samples, isReins }) {
  const [steps, spacing] = [samples(10), 50];
  const lineCount = Math.max(500, scaled(50_000));
  project.write('short.js', source(500));
  project.write('long.js', source(lineCount));
  const server = await project.launch();
  const threadId = await server.startThread();
  await server.play(threadId, addFile('warm-up.js'));
  const step = async (name, length) => {
    const edits = many(steps, (n) =>
      patch(`*** Update File: ${name}`, ...hunk(Math.floor((n * length) / steps / spacing) * spacing)),
    );
    const time = await timed(() => server.play(threadId, ...edits));
    assert.equal(changedLines(project, name), steps, 'lines changed');
    return ms(`Patch step in a file of ${counted(length, 'line')}`, time / steps);
  };
  const figures = [await step('short.js', 500), await step('long.js', lineCount)];

  const hunks = many(Math.floor(lineCount / spacing), (n) => hunk(n * spacing + spacing / 2).join('\n'));
  const time = await timed(() => server.play(threadId, patch('*** Update File: long.js', hunks.join('\n'))));
  assert.equal(changedLines(project, 'long.js'), steps + hunks.length, 'lines changed');
  figures.push(ms(`One patch of ${counted(hunks.length, 'hunk')} to it`, time));
  if (!isReins) return figures;

  const read = async () => {
    const change = await server.request('reins/changes/read', { threadId, path: 'long.js' });
    assert.equal(change.hunks.length, steps + hunks.length, 'hunks');
  };
  return [...figures, ms('Its hunks, for the review', await timed(read))];
}

/** Codex has no review, so it only makes the changes. */
async function review({ project, scaled, isReins }) {
  const changes = Object.entries({ few: scaled(10), lots: scaled(1000) }).map(([folder, count]) => ({
    folder,
    names: many(count, (n) => `${folder}/d${Math.floor(n / 40)}/f${n}.js`),
  }));
  for (const name of changes.flatMap(({ names }) => names)) project.write(name, `// ${name}\n${source(100)}`);
  const server = await project.launch();
  await server.play(await server.startThread(), command('true'));
  const [making, reviewing] = [[], []];
  for (const { folder, names } of changes) {
    const threadId = await server.startThread();
    const files = counted(names.length, 'file');
    // Codex takes tens of milliseconds for each file of a patch.
    const patched = names.slice(0, Math.ceil(names.length / 10));
    const countChanged = () => names.reduce((sum, name) => sum + changedLines(project, name), 0);
    const checkFiles = (lineCount) => assert.equal(countChanged(), lineCount, 'lines changed');
    const sed = command(`find ${folder} -type f -exec sed -i '10s|$| // changed|' {} +`);
    making.push(ms(`Command that edits ${files}`, await timed(() => server.play(threadId, sed))));
    checkFiles(names.length);
    const edits = patched.map((name) => [`*** Update File: ${name}`, ...hunk(50)].join('\n'));
    making.push(
      ms(
        `Patch to ${patched.length.toLocaleString('en')} of them`,
        await timed(() => server.play(threadId, patch(edits.join('\n')))),
      ),
    );
    checkFiles(names.length + patched.length);
    checkDone(server.items.splice(0), 'fileChange', 1);
    if (!isReins) continue;

    const ask = (verb, params) => server.request(`reins/changes/${verb}`, { threadId, ...params });
    const list = async (count) => assert.equal((await ask('list')).fileCount, count, 'files listed');
    const read = async () =>
      assert.equal((await ask('read', { path: names[0], texts: true })).hunks.length, 2, 'hunks');
    reviewing.push(ms(`Review of ${files}: the list`, await timed(() => list(names.length))));
    reviewing.push(ms("One file's diff", await timed(read)), ms('Undo all', await timed(() => ask('undo'))));
    checkFiles(0);
    reviewing.push(ms('Redo', await timed(() => ask('redo'))), ms('Keep all', await timed(() => ask('keep'))));
    checkFiles(names.length + patched.length);
    await list(0);
  }
  return [...making, ...reviewing];
}

export const scenarios = { patch: { run: patches }, review: { run: review } };
