// PowerShell 7 on Linux stands in for Windows PowerShell 5.1. It can compile the job object's calls, but not make them.
import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { ensurePowerShell } from '../../scripts/lib/setup.mjs';
import { literalCommands } from '../../server/policy/powershell-syntax';
import { declareJob, powerShellArguments, powerShellCommandBytes } from '../../server/sandbox/powershell';
import { makeWorld } from '../support/world';

async function powerShell() {
  const { cwd, env } = await makeWorld();
  const quiet = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off', NO_COLOR: '1', TERM: 'dumb' };
  const program = ensurePowerShell();
  return (args: string[]) => {
    const { status, stdout, stderr } = spawnSync(program, args, {
      cwd,
      env: { ...env, ...quiet },
      encoding: 'utf8',
    });
    return [status, stdout + stderr];
  };
}

test.each([
  [`Write-Output 'a "b" ''c'' \\ é 日本 😀' # note`, 0, /^a "b" 'c' \\ é 日本 😀\n$/u],
  ["@'\n$a\n'@ > f; Get-Content f", 0, /^\$a\n$/],
  ['[pscustomobject]@{ Name = 1 }', 0, /Name\n-+\n +1/],
  ["sh -c 'exit 7'", 7, /^$/],
  ["sh -c 'exit 7'; 'on'", 0, /^on\n$/],
  ['exit 3', 3, /^$/],
  ['no-such-program', 1, /^(?!.*CLIXML).*not recognized/s],
  ["throw 'boom'", 1, /boom/],
  ["'ran'; $a =", 1, /^(?!ran).*value expression/s],
  [`'${'a'.repeat(powerShellCommandBytes - 9)}'.Length`, 0, /^21991\n$/],
])('command %# ends and prints as it should', async (command, status, output) => {
  const run = await powerShell();
  expect(run(powerShellArguments(command, ''))).toEqual([status, expect.stringMatching(output)]);
});

test("the job's calls compile, and without a job nothing runs", async () => {
  const run = await powerShell();
  expect(run(powerShellArguments("[Reins.Job].GetMethod('CreateJobObject').Name", declareJob))).toEqual([
    0,
    'CreateJobObject\n',
  ]);
  expect(run(powerShellArguments("'it ran'"))).toEqual([1, expect.not.stringContaining('it ran')]);
});

test('a program gets the very words that the rules were shown', async () => {
  const run = await powerShell();
  const script = String.raw`printf 'x=' a\b "c d" 'e,f #g @h' --i=j.k:l -m -- 0x10 1kb 1.50 + https://n.example/o -p=q`;
  const [{ words }] = literalCommands(script);
  const printed = run(powerShellArguments(script.replace("'x='", "'%s\\n'"), ''));
  expect(printed).toEqual([0, `${words.slice(2).join('\n')}\n`]);
});
