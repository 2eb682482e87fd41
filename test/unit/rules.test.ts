import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { shellQuote } from '../../server/client/shell-quote';
import { allowedBy, deniedBy, proposeRule } from '../../server/policy/rules';
import { simpleCommands } from '../../server/policy/shell-syntax';

const deny = { deny: ['git push', 'rm -rf'] };

test.each([
  'git push',
  '/usr/bin/git -C sub push origin',
  '"git" pu\\sh',
  'ls && (for x in 1; do git push; done)',
  'echo "$(A=1 git push)"',
  'sudo -u me env A=1 git push',
  "bash -lc 'cd x; git push'",
  'find . -exec rm -rf {} +',
  "bash -euo pipefail -c 'git push'",
  'eval git push',
  'rm build -rf',
  'git push "unclosed',
])('%s is denied', (command) => expect(deniedBy(deny, command)).toBeDefined());

test.each(['git pull', 'echo git push', 'git log push', 'rm a', 'cat <<EOF\ngit push\nEOF'])('%s is not', (command) => {
  expect(deniedBy(deny, command)).toBeUndefined();
});

test.each([
  ['npm test -- --watch=false', undefined, 'npm test'],
  ['cd app && npm run build --silent', undefined, 'npm run build'],
  ['pytest -q tests', undefined, 'pytest -q tests'],
  ['pytest -q tests', ['pytest'], 'pytest'],
  ['python3 -c "print(1)"', ['python3', '-c'], 'python3 -c print(1)'],
  ['python3 -m pytest -q', ['python3', '-m', 'pytest'], 'python3 -m pytest'],
  ['sudo make install', ['sudo', 'make'], 'sudo make install'],
  ['rm -rf build', ['rm', '-rf'], 'rm -rf build'],
  ['git push origin', ['git'], 'git push'],
  ['make', ['other'], 'make'],
  ['bash', undefined, undefined],
  ['touch a && touch b', undefined, undefined],
  ['touch $(date)', undefined, undefined],
])('for %s, with the suggestion %j, the rule on offer is %s', (command, suggested, rule) => {
  expect(proposeRule(simpleCommands(command), suggested, true)?.join(' ')).toBe(rule);
});

test('a write that passes for a read does not ride along with an allowed command', () => {
  const verdict = (tail: string) => allowedBy({ allow: ['make'] }, simpleCommands(`make | ${tail}`));
  for (const tail of [`awk 'BEGIN{print ";" > "f"}'`, 'uniq - out', 'find . -d*'])
    expect(verdict(tail)).toBeUndefined();
  for (const tail of ['tail -5', 'grep -c error', 'sort | uniq -c']) expect(verdict(tail)).toBe('confined');
});

test('a saved rule covers the command that it was made for, whatever its words, and nothing chained to it', async () => {
  await fc.assert(
    fc.property(fc.array(fc.string(), { maxLength: 4 }), fc.constantFrom(' && ', '; ', ' | ', '\n'), (words, joint) => {
      const command = ['tool', ...words].map(shellQuote).join(' ');
      const rules = { allow: [proposeRule(simpleCommands(command), undefined, true).map(shellQuote).join(' ')] };
      expect(allowedBy(rules, simpleCommands(command))).toBe('confined');
      expect(allowedBy(rules, simpleCommands(`${command}${joint}touch x`))).toBeUndefined();
      expect(deniedBy({ deny: rules.allow }, `ls${joint}${command}`)).toBeDefined();
    }),
  );
});
