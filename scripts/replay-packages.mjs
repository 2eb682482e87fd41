// Replays real changes, between published versions of npm packages, through the built server's patch tool.
// Each file must come out byte for byte as published, and an undo must give the old version back.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fail, tools } from './lib/commands.mjs';
import { patch } from './lib/scripted-model.mjs';
import { makeProject } from './lib/session.mjs';

const upgrades = [
  ['express', '4.17.1', '4.21.2'],
  ['lodash', '4.17.4', '4.17.21'],
  ['eslint', '8.40.0', '8.57.0'],
  ['moment', '2.24.0', '2.30.1'],
  ['rxjs', '6.5.3', '6.6.7'],
  ['tslib', '1.10.0', '2.3.0'],
  ['iconv-lite', '0.4.24', '0.6.3'],
  ['bootstrap', '5.1.3', '5.2.3'],
];
const longestFile = 1024 * 1024;

function download(name, version) {
  const directory = join(tools, 'packages', `${name}-${version}`);
  if (!existsSync(join(directory, 'package'))) {
    mkdirSync(directory, { recursive: true });
    const archive = execFileSync('npm', ['pack', '--silent', `${name}@${version}`], {
      cwd: directory,
      encoding: 'utf8',
    }).trim();
    execFileSync('tar', ['xzf', archive], { cwd: directory });
  }
  return join(directory, 'package');
}

const filesIn = (directory) =>
  readdirSync(directory, { recursive: true }).filter((name) => statSync(join(directory, name)).isFile());
const bytesOf = (path) => (existsSync(path) ? readFileSync(path) : undefined);
const same = (a, b) => (a && b ? a.equals(b) : a === b);

/** What a patch has no words for, and so leaves as it was: the kind of line ending, the last one, and the byte order mark. */
function formOf(bytes) {
  const text = bytes.toString('latin1');
  const endings = [/\r\n/.test(text), /(?<!\r)\n/.test(text)];
  if (
    bytes.includes(0) ||
    bytes.length > longestFile ||
    !bytes.equals(Buffer.from(bytes.toString())) ||
    endings.every(Boolean)
  )
    return undefined;
  return [...endings, text.endsWith('\n'), text.startsWith('\xef\xbb\xbf')].join();
}

/** The hunks as a model writes them: with git's context, and without line numbers or carriage returns. */
function hunksBetween(old, fresh, context) {
  const { stdout } = spawnSync('git', ['diff', '--no-index', '--no-ext-diff', '--text', `-U${context}`, old, fresh], {
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  });
  const lines = stdout.slice(stdout.indexOf('\n@@') + 1, -1).split(/\r?\n/);
  return lines
    .filter((line) => !line.startsWith('\\'))
    .map((line) => (line.startsWith('@@') ? '@@' : line.replace(/\r$/, '')));
}

const counts = {
  identical: 0,
  hunks: 0,
  crlf: 0,
  noFinalNewline: 0,
  neededMoreContext: 0,
  notExpressible: 0,
  wrong: 0,
  notUndone: 0,
};
for (const [name, from, to] of upgrades) {
  const [old, fresh] = [download(name, from), download(name, to)];
  const project = await makeProject();
  cpSync(old, project.cwd, { recursive: true });
  const server = await project.start();
  const complain = (kind, file, why = '') => console.error(`${kind} (${++counts[kind]}): ${name}/${file} ${why}`);
  for (const file of filesIn(old)) {
    const [before, after] = [bytesOf(join(old, file)), bytesOf(join(fresh, file))];
    if (!after || same(before, after)) continue;
    if (!formOf(before) || formOf(before) !== formOf(after)) {
      counts.notExpressible++;
      continue;
    }
    await server.newThread();
    // As a model does when it is told that a hunk fits in several places.
    let note;
    for (const context of [3, 12, 100, 100_000]) {
      const hunks = hunksBetween(join(old, file), join(fresh, file), context);
      const items = await server.answer(patch(`*** Update File: ${file}`, hunks.join('\n')));
      note = items.find(({ type }) => type === 'fileChange')?.['reins/note'];
      if (note?.includes('several places')) continue;
      counts.hunks += hunks.filter((line) => line === '@@').length;
      counts.neededMoreContext += Number(context > 3);
      break;
    }
    if (same(bytesOf(join(project.cwd, file)), after)) counts.identical++;
    else complain('wrong', file, note);
    counts.crlf += Number(after.includes('\r\n'));
    counts.noFinalNewline += Number(after.at(-1) !== 10);
    await server.request('reins/changes/undo');
    if (!same(bytesOf(join(project.cwd, file)), before)) complain('notUndone', file);
  }
  await server.stop();
  project.remove();
}
console.table(counts);
if (counts.wrong + counts.notUndone > 0) fail('Some files did not come out as published.');
