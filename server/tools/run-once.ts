import type { Config } from '../config/schema';
import { Guard } from '../policy/guard';
import { invalidRequest } from '../protocol/errors';
import { limits } from '../protocol/limits';
import type { ParsedParams, Result } from '../protocol/methods';
import type { SandboxPolicy } from '../protocol/permissions';
import { isContained } from '../sandbox/contained';
import { commandEnvironment } from '../sandbox/environment';
import { loginEnvironment } from '../sandbox/login-environment';
import { runProcess } from '../sandbox/process';
import { profileOf } from '../sandbox/profile';
import { launchUnder } from '../sandbox/sandbox';
import { ProtectedPathWatch } from '../sandbox/take-back';
import { HeadAndTail } from './head-and-tail';

const defaultTimeoutMs = 10_000;
const longestTimeoutMs = 24 * 3_600_000;
const timedOut = 124;

/** Runs a program for a client. No model is involved, so there is no question, only the sandbox that the client chose. */
export async function runOnce(
  params: ParsedParams<'command/exec'>,
  cwd: string,
  policy: SandboxPolicy,
  config: Config,
): Promise<Result<'command/exec'>> {
  const guard = new Guard({ settings: { cwd, sandbox: policy }, config });
  const profile = await guard.complete(profileOf(policy, cwd, guard.secrecy));
  if (isContained() && profile?.workspace.length === 0)
    throw invalidRequest('A container cannot make one command read-only.');
  const env = commandEnvironment(await loginEnvironment(), config);
  // The client's variables are for the program. The sandbox's own launcher must not get them, as LD_PRELOAD would run in it.
  const changes = Object.entries(params.env ?? {}).toSorted(([, a], [, b]) => Number(a !== null) - Number(b !== null));
  const viaEnv = changes.length > 0 && profile;
  const settings = changes.flatMap(([name, value]) => (value === null ? ['-u', name] : `${name}=${value}`));
  const launch = await launchUnder(
    profile,
    viaEnv ? ['/usr/bin/env', ...settings, ...params.command] : params.command,
    cwd,
  );
  if (!viaEnv) for (const [name, value] of changes) env[name] = value ?? undefined;

  const capacity = Math.min(
    params.disableOutputCap ? Number.POSITIVE_INFINITY : (params.outputBytesCap ?? limits.execOutputBytes),
    limits.mostExecOutputBytes,
  );
  const [stdout, stderr] = [new HeadAndTail(capacity), new HeadAndTail(capacity)];
  const signal = AbortSignal.timeout(
    Math.min(params.disableTimeout ? longestTimeoutMs : (params.timeoutMs ?? defaultTimeoutMs), longestTimeoutMs),
  );
  const reports: string[] = [];
  const watch = profile && new ProtectedPathWatch(profile, (report) => reports.push(`${report}\n`));
  const run = runProcess(launch, {
    cwd,
    env,
    signal,
    onOutput: (chunk) => stdout.push(chunk),
    onError: (chunk) => stderr.push(chunk),
  });
  const { exitCode } = await run.finally(() => watch?.end());

  return {
    exitCode: exitCode ?? timedOut,
    stdout: stdout.bytes().toString(),
    stderr: stderr.bytes().toString() + reports.join(''),
  };
}
