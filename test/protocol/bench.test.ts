import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { groups } from '../../scripts/bench/options.mjs';
import { root } from '../../scripts/lib/commands.mjs';

const bench = (...args: string[]) =>
  promisify(execFile)(process.execPath, [join(root, 'scripts/bench.mjs'), '--rounds=1', '--scale=0.01', ...args]);

test('every scenario of the benchmark does its work and gives figures, for Codex too', {
  timeout: 600_000,
}, async () => {
  const { stdout } = await bench();
  const figure = '[\\d,.]+ (ms|MB|kB) +\\|';
  for (const name of groups.flatMap(({ scenarios }) => Object.keys(scenarios))) {
    const sides = name === 'web' ? figure : `${figure} ${figure} [\\d,.]+ `;
    expect(stdout).toMatch(new RegExp(`^\\| \`${name}\` +\\|[^|]+\\| ${sides}`, 'm'));
  }
  expect(stdout.match(/\| [\d.]+, (met|missed) +\|$/gm)).toHaveLength(20);
});

test('the benchmark can leave out Codex and scenarios, and names one that it lacks', async () => {
  const { stdout } = await bench('--alone', '--only=output');
  expect(stdout.match(/^\| `\w+`/gm)).toEqual(['| `output`']);
  expect(stdout).not.toContain('Codex');
  await expect(bench('--only=chat,chess')).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"chess"'),
  });
});
