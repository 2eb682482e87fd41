import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { counted, MB, memory, ms, timed } from './measure.mjs';
import { command, makeProse, many, paragraph } from './work.mjs';

export const title = 'Large trees';

const treeFiles = 20_000;
const filesInFolder = 40;

const git = ({ cwd, env }, ...args) =>
  execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', '-c', 'gc.auto=0', ...args], {
    cwd,
    env,
  });

function commitTree({ project, scaled }) {
  for (let n = 0; n < scaled(treeFiles); n++)
    project.write(`d${Math.floor(n / filesInFolder)}/f${n}.txt`, `${n} ${paragraph}`);
  git(project, 'add', '-A');
  git(project, 'commit', '-qm', 'Files');
}

async function repository({ project, scaled, samples, isReins }) {
  git(project, 'checkout', '-q', 'd0/f0.txt');
  project.resetHome();
  const edit = command('echo more >> d0/f0.txt');
  const steps = samples(20);
  let server = await project.launch();
  let threadId = await server.startThread();
  const first = await timed(() => server.play(threadId, edit));
  const later = await timed(() => server.play(threadId, ...many(steps, () => edit)));
  const loaded = memory(server.pid);
  await project.stop();
  server = await project.launch();
  threadId = await server.startThread();
  const again = await timed(() => server.play(threadId, edit));
  assert(readFileSync(join(project.cwd, 'd0/f0.txt'), 'utf8').endsWith(` ${'more\n'.repeat(steps + 2)}`), 'the edits');
  if (isReins)
    assert.equal((await server.request('reins/changes/list', { threadId })).files[0].added, 1, 'lines tracked');
  return [
    ms(`First editing turn in ${counted(scaled(treeFiles), 'file')}`, first, 0.5),
    ms('Editing command step there', later / steps, 2),
    MB('Memory after those', loaded),
    ms('First editing turn after a restart', again),
  ];
}

const wanted = 'src/checkout/payment-form.ts';
const treeSizes = (scaled) => Object.entries({ small: scaled(200), large: scaled(treeFiles) });

function nameFiles({ project, scaled }) {
  const prose = makeProse();
  for (const [root, count] of treeSizes(scaled)) {
    project.write(`${root}/${wanted}`, '');
    let folder;
    for (let n = 0; n < count - 1; n++) {
      if (n % filesInFolder === 0) folder = `packages/p${Math.floor(n / 1000)}/src/${prose(2).replace(' ', '/')}`;
      project.write(`${root}/${folder}/${prose(2).replace(' ', '-')}-${n}.ts`, '');
    }
  }
}

/** A name is typed letter by letter, with a query for each. */
async function find({ project, scaled }) {
  const name = 'paymentform';
  const figures = [];
  for (const [root, count] of treeSizes(scaled)) {
    const server = await project.launch();
    let files;
    const type = async (letters) => {
      const params = { query: name.slice(0, letters), roots: [join(project.cwd, root)] };
      ({ files } = await server.request('fuzzyFileSearch', params));
      assert(files.length > 0, 'matches');
    };
    const first = await timed(() => type(1));
    const rest = await timed(async () => {
      for (let letters = 2; letters <= name.length; letters++) await type(letters);
    });
    assert.equal(files[0].path, wanted);
    figures.push(
      ms(`File search in ${counted(count, 'file')}, first letter`, first),
      ms('Each later letter', rest / (name.length - 1)),
    );
    await project.stop();
  }
  return figures;
}

export const scenarios = {
  repository: { prepare: commitTree, run: repository },
  find: { prepare: nameFiles, run: find },
};
