import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { limits } from '../../server/protocol/limits';

const units = { KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

const flatten = (group: object, prefix = '') =>
  Object.entries(group).flatMap(([name, value]) =>
    typeof value === 'number' ? [`${prefix}${name} = ${value}`] : flatten(value, `${name}.`),
  );

test('docs/limits.md gives every limit, with its true value', () => {
  const page = readFileSync(new URL('../../docs/limits.md', import.meta.url), 'utf8');
  const stated = [...page.matchAll(/\| `([\w.]+)` +\| ([\d,]+)(?: (\wiB))? +\|/g)].map(
    ([, name, number, unit]) => `${name} = ${Number(number.replaceAll(',', '')) * (units[unit] ?? 1)}`,
  );
  expect(stated.sort()).toEqual(flatten(limits).sort());
});
