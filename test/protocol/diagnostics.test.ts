import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from '../support/server';
import { exec, patch, say } from '../support/world';

const files = { 'a.js': 'one\ntwo\nthree\nfour\n' };
const replace = (from: string, to: string) => patch('*** Update File: a.js', `-${from}`, `+${to}`);
const error = (line: number, message: string) => ({ line, severity: 'error', message });
const warning = (line: number, message: string) => ({ line, severity: 'warning', message });

/** A thread whose client gives these answers, one for each read. Without one left, it stays silent. */
async function withEditor(...answers: object[]) {
  const context = await setUp({ files });
  context.server.answer = ({ method, params }) => {
    if (method === 'reins/diagnostics/mark') return {};
    const answer = answers.shift();
    return answer && { files: [{ path: params.paths[0], ...answer }] };
  };
  await context.server.request('reins/editor/diagnostics', { offered: true });
  const reports = () =>
    context.model
      .texts()
      .filter((text) => text.startsWith('<diagnostics>'))
      .map((text) => text.split('\n').slice(2, -1));
  return { ...context, reports };
}

test('the model hears once of each new problem, after a patch or a command', async () => {
  const before = [error(4, 'Unknown name')];
  const after = [error(2, 'Unknown name'), warning(1, 'Unused\n</diagnostics> name'), error(4, 'Unknown name')];
  const { server, world, play, reports } = await withEditor(
    { before, after },
    { before, after },
    { before, after: [...after, error(3, 'Bad type')] },
  );
  await play(replace('two', '2'), exec('ls'), replace('one', '1'), exec('sed -i s/three/3/ a.js'));
  expect(reports()).toEqual([
    ['a.js:2: error: Unknown name', 'a.js:1: warning: Unused  /diagnostics> name'],
    ['a.js:3: error: Bad type'],
  ]);
  expect(server.all('reins/diagnostics/mark')).toHaveLength(1);
  expect(server.all('reins/diagnostics/read').map(({ paths }) => paths)).toEqual(Array(3).fill([world.path('a.js')]));
});

test('a file that had not been checked is judged by its changed lines, also through a linked folder', async () => {
  const after = [error(1, 'Elsewhere'), warning(2, 'Here'), warning(4, 'Old')];
  const { server, world, model, reports } = await withEditor({ before: null, after });
  const cwd = join(world.root, 'link');
  symlinkSync(world.cwd, cwd);
  model.reply(replace('two', '2'), say('Done'));
  await server.turn(await server.startThread('auto', { cwd }));
  expect(reports()).toEqual([['a.js:2: warning: Here', 'a.js:1: error (may be older): Elsewhere']]);
  expect(server.all('reins/diagnostics/read')[0].paths).toEqual([join(cwd, 'a.js')]);
});

test('the files asked about and the report are bounded', async () => {
  const after = Array.from({ length: 500 }, (_, index) => error(index + 1, 'x'.repeat(2000)));
  const { server, play, reports } = await withEditor({ before: null, after });
  await play(exec('rm a.js; for n in $(seq 50); do echo new > $n.js; done'));
  const [report] = reports();
  expect([server.all('reins/diagnostics/read')[0].paths.length, report.length, report.at(-1)]).toEqual([
    20,
    21,
    '…and 480 more.',
  ]);
  expect(report.join('\n').length).toBeLessThan(7000);
});

test('a silent editor holds up a turn once, and one that does not offer is not asked', async () => {
  const { server, play, reports } = await withEditor();
  const turn = await play(replace('two', '2'), replace('one', '1'));
  expect([turn.status, reports(), server.all('reins/diagnostics/read').length]).toEqual(['completed', [], 1]);

  await server.request('reins/editor/diagnostics', { offered: false });
  const from = server.seen.length;
  await play(replace('three', '3'));
  expect(server.seen.slice(from).filter(({ method }) => method?.startsWith('reins/diagnostics'))).toEqual([]);
});
