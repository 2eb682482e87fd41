import fuzzysort from 'fuzzysort';
import { expect, test } from 'vitest';
import { Shortlist } from '../../server/tools/path-shortlist';

test('the best match is on the shortlist, however many shorter paths hold the same letters', () => {
  const crowd = Array.from({ length: 500 }, (_, n) => `xuxsxexrxpxcxaxfxex${n}`);
  const deep = 'packages/application/source/components';
  const wanted = {
    user: `${deep}/user.ts`,
    upc: `${deep}/UnpaidPlanCard.tsx`,
    cafe: `${deep}/Café.md`,
    'CARD unp': `${deep}/UnpaidPlanCard.tsx`,
    'components\\user': `${deep}/user.ts`,
    sok: `${deep}/søk`,
    設定: `${deep}/設定.md`,
  };
  const paths = [...crowd, ...new Set(Object.values(wanted))];
  const shortlist = new Shortlist(paths);
  for (const [query, path] of Object.entries(wanted)) {
    const best = (among: string[]) => fuzzysort.go(query, among, { threshold: 0 })[0]?.target;
    // As it is typed.
    for (let length = 1; length < query.length; length++) shortlist.for(query.slice(0, length), 5);
    expect([best(shortlist.for(query, 5)), best(paths)], query).toEqual([path, path]);
  }
  expect(new Shortlist(crowd).for('user', 5)).toEqual(crowd.slice(0, 5));
  expect(new Shortlist(crowd).for('resu', 5)).toEqual([]);
});
