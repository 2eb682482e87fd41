import { win32 } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isPlainRead } from '../../server/policy/plain-reads';
import { allowedBy, deniedBy, proposeRule } from '../../server/policy/rules';
import { simpleCommands } from '../../server/policy/shell-syntax';
import { powerShellArguments, powerShellCommandBytes } from '../../server/sandbox/powershell';
import { windowsEnvironment, windowsPathProblem } from '../../server/sandbox/windows';

const { raw } = String;
const problem = (name: string, cwd = raw`c:\work`) => windowsPathProblem(win32.resolve(cwd, name), [cwd]);

function asOnWindows() {
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'win32' });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
}

test.each([
  ['network share', [raw`\\host\share\a`, '//host/share/a', raw`/\host/share`, raw`\\localhost\c$\work\a`]],
  ['device path', [raw`\\?\C:\work\a`, raw`\\?\UNC\host\share\a`, '//./pipe/a']],
  ['stream', ['a.txt:more', '.env::$DATA', '.git::$INDEX_ALLOCATION/config']],
  ['last dot or space', ['.git./config', '.vscode /tasks.json', 'a.']],
  ['name of a device', ['nul', 'src/CON.txt', 'com1', 'LPT¹', 'aux .c', 'conin$']],
  ['none of', [raw`\??\UNC\host\share`, 'a<b']],
])('a path is refused for: %s', (reason, names) => {
  for (const name of names) expect(problem(name), name).toContain(reason);
});

test('ordinary paths pass, and so does the share that the user works on', () => {
  for (const name of ['.', '../a b/c.d', raw`D:\a`, 'console.ts', 'com10', '.git/config', 'é~1'])
    expect(problem(name), name).toBeUndefined();
  expect(problem('//HOST/Share/other', raw`\\host\share\work`)).toBeUndefined();
  expect(problem('a', raw`\\host\share`)).toBeUndefined();
  expect(problem('//host/share2/a', raw`\\host\share\work`)).toContain('network share');
});

test('a later variable replaces one that differs only in case, and programs come only from the path', () => {
  expect(windowsEnvironment({ PATH: 'old', a: '1', Path: 'new' })).toEqual({
    Path: 'new',
    a: '1',
    NoDefaultCurrentDirectoryInExePath: '1',
  });
});

test('the longest command fits a command line, and needs no escaping there', () => {
  const line = powerShellArguments('"'.repeat(powerShellCommandBytes)).join(' ');
  expect(line.length).toBeLessThan(32_767 - 300);
  expect(line).not.toMatch(/["\n\\]/);
  expect(() => powerShellArguments('é'.repeat(powerShellCommandBytes))).toThrow('limit');
});

test('an allow rule matches only what PowerShell reads literally', () => {
  asOnWindows();
  const rules = { allow_unsandboxed: ['npm test', 'git', raw`'.\build.ps1'`] };
  const allowed = [raw`npm test -- src\a.ts`, 'git commit -m "Two words"; npm test', raw`.\build.ps1 -Fast`];
  const asked = [
    ...['npm test; rm a', 'npm test | iex', 'npm test & calc', 'npm test\rcalc', 'npm test > a', 'npm test || git'],
    ...['git (calc)', 'git $env:A', 'git "$(calc)"', 'git @a', 'git {calc}', 'git --% a', 'git a,b', 'git `\ncalc'],
    ...[raw`git a\;calc`, "git 'a’; calc; ‘b'", "npm test 'a&calc'", "npm test '%A%'", "'git' status", "git 'a"],
    ...[raw`git -C \\host\share status`, 'git -C //host/share status', 'git -c.b', 'git "a b\\" c', "git ''"],
  ];
  expect([...allowed, ...asked].filter((script) => allowedBy(rules, simpleCommands(script)))).toEqual(allowed);
  expect(isPlainRead(simpleCommands('sort /O a b'))).toBe(false);
  expect(proposeRule(simpleCommands('CMD.exe /c build'), ['CMD.exe'], false)).toEqual(['CMD.exe', '/c', 'build']);
  expect(proposeRule(simpleCommands('Node.exe a.js'), ['Node.exe'], false)).toEqual(['Node.exe', 'a.js']);
});

test("a deny rule sees through PowerShell's ways to name a program", () => {
  asOnWindows();
  const denied = [
    ...['GIT.EXE push', raw`& 'C:\Program Files\Git\cmd\git.exe' -C a push`, 'cmd /c "git push"', 'g`it `\n push'],
    ...['if ($a) {git push}', '$a = git push', 'echo "$(git push)"', 'Start-Process git -ArgumentList push,origin'],
  ];
  const scripts = [...denied, 'git status; echo push', 'legit push'];
  expect(scripts.filter((script) => deniedBy({ deny: ['git push'] }, script))).toEqual(denied);
});
