import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { IgnoreRules } from '../../server/workspace/ignore-rules';

const names = ['a.log', 'b.txt', 'B.TXT', 'out', '#x', 'é', 'a b'];
const directories = ['', 'sub/', 'sub/deep/'];
const rule = fc.constantFrom(
  ...[
    '*.log',
    '!a.log',
    '/out',
    'out',
    'out/',
    '[ab].*',
    '?.txt',
    '**/b.txt',
    'deep/*.txt',
    'sub/*/out',
    '\\#x',
    '#x',
    'é',
    'a b',
  ],
  ...['*.*', '!b.txt', '[!a].[a-z]xt', 'b.txt  ', '/sub/**/a.log', ''],
);

test('files are ignored as git ignores them', async () => {
  const root = mkdtempSync(join(tmpdir(), 'reins-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const env = { PATH: process.env.PATH, HOME: root };
  execFileSync('git', ['init', '-q'], { cwd: root, env });
  mkdirSync(join(root, 'sub/deep'), { recursive: true });
  const paths = directories.flatMap((directory) => names.map((name) => directory + name));
  // As Windows saves it too.
  const form = fc.constantFrom(['', '\n'], ['', '\n'], ['', '\r\n'], ['\ufeff', '\r\n']);
  const file = fc
    .tuple(fc.array(rule, { maxLength: 4 }), form)
    .map(([lines, [mark, ending]]) => mark + lines.join(ending));
  await fc.assert(
    fc.property(file, file, (outer, inner) => {
      writeFileSync(join(root, '.gitignore'), outer);
      writeFileSync(join(root, 'sub/.gitignore'), inner);
      const { stdout } = spawnSync('git', ['check-ignore', '-z', '--stdin'], {
        cwd: root,
        env,
        input: paths.join('\0'),
        encoding: 'utf8',
      });
      const expected = stdout.split('\0').filter(Boolean);
      const top = IgnoreRules.above(root).enter(root, '');
      const [atTop, below] = [top.test(), top.enter(root, 'sub/').test()];
      expect(paths.filter((path) => (path.includes('/') ? below : atTop)(path))).toEqual(expected);

      const sub = join(root, 'sub');
      const fromSub = IgnoreRules.above(sub).enter(sub, '').test();
      const within = (all: string[]) => all.filter((path) => path.startsWith('sub/'));
      expect(within(paths).filter((path) => fromSub(path.slice('sub/'.length)))).toEqual(within(expected));
    }),
    { numRuns: Number(process.env.RUNS ?? 100) },
  );
});
