import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Config } from '../config/schema';
import { messageOf } from '../protocol/errors';
import { runProcess } from '../sandbox/process';
import type { Profile } from '../sandbox/profile';
import { findSandbox } from '../sandbox/sandbox';
import { configuredMode } from '../threads/settings';
import { type Check, outcomes } from './check';

const outcome = outcomes('sandbox');
const limitMs = 10_000;

export async function checkSandbox(cwd: string, config: Config | undefined): Promise<Check> {
  const profile: Profile = { workspace: [cwd], scratch: [], hidden: [], visible: [], network: false };
  const sandbox = await findSandbox(profile, { cwd });
  if (sandbox.problem !== undefined) {
    const finding = 'Commands cannot be confined, so Reins asks about each one.';
    return process.platform !== 'win32'
      ? outcome.failed(finding, sandbox.problem)
      : outcome.warning(finding, `${sandbox.problem} To have one, open the folder in WSL, a container or on Linux.`);
  }

  let trial: string | undefined;
  try {
    trial = await mkdtemp(join(tmpdir(), 'reins-doctor-'));
    const allowed = await mkdtemp(join(trial, 'workspace-'));
    const script = ['/bin/sh', '-c', 'echo > inside; echo > ../outside'];
    let output = '';
    await runProcess(sandbox.confine(script, { ...profile, workspace: [allowed] }, allowed), {
      cwd: allowed,
      env: {},
      signal: AbortSignal.timeout(limitMs),
      onOutput: (chunk) => {
        output += chunk;
      },
    });
    if (!existsSync(join(allowed, 'inside'))) throw new Error(output.trim() || 'it wrote nothing');
    if (existsSync(join(trial, 'outside')))
      return outcome.failed(
        'A confined command wrote outside its workspace.',
        'Reinstall bubblewrap, and check which bwrap is on the PATH. Until then, have Reins ask before each command.',
      );
  } catch (error) {
    return outcome.failed(
      `A trial command failed in the sandbox: ${messageOf(error)}`,
      `Check that ${tmpdir()} is writable, and that bubblewrap may create user namespaces.`,
    );
  } finally {
    if (trial) await rm(trial, { recursive: true, force: true });
  }
  return config && configuredMode(config) === 'danger-full-access'
    ? outcome.warning(
        'The sandbox works, but the configuration turns it off.',
        'Set sandbox_mode = "workspace-write" in config.toml, and remove default_permissions if it is there.',
      )
    : outcome.ok('A trial command could write in its workspace, and not outside it.');
}
