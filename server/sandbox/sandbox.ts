import { bubblewrapArguments } from './bubblewrap';
import { isContained } from './contained';
import { findTrustedProgram } from './paths';
import { type Launch, runProcess } from './process';
import type { Profile } from './profile';
import { seccompFilter } from './seccomp';
import { type Place, workspaceFolders } from './secrecy';
import { unconfined, watched } from './shell';

/** The system's sandbox, or what keeps it from working, with the cure. */
export type Sandbox =
  { problem: string } | { problem?: undefined; confine(argv: string[], profile: Profile, cwd: string): Launch };

let working: Promise<Sandbox> | undefined;

/**
 * Tries the sandbox once. A failure is not remembered, so a cure works without a restart.
 * The place counts in every mode, since a command of an earlier turn may have put a program there.
 */
export async function findSandbox(profile: Profile, place: Place): Promise<Sandbox> {
  // The container confines every command alike. The policy keeps back those that might not stay within their profile.
  if (isContained()) return { confine: unconfined };
  working ??= probe([...profile.workspace, ...workspaceFolders(place)]);
  const sandbox = await working;
  if (sandbox.problem) working = undefined;
  return sandbox;
}

async function probe(untrusted: string[]): Promise<Sandbox> {
  if (process.platform === 'darwin') return (await import('./seatbelt')).probeSeatbelt();
  const filter = seccompFilter();
  if (process.platform !== 'linux' || !filter) return { problem: 'Reins has no sandbox for this system.' };
  const program = findTrustedProgram('bwrap', untrusted);
  if (!program) {
    return {
      problem: 'The sandbox needs bubblewrap. Install that package, for example with "sudo apt install bubblewrap".',
    };
  }
  const confine = (argv: string[], profile: Profile, cwd: string): Launch => ({
    // bubblewrap does not notice a death of ours that comes while it is starting.
    argv: [program, ...bubblewrapArguments(profile, cwd), ...watched(argv)],
    control: filter,
  });

  let output = '';
  const { exitCode } = await runProcess(
    confine(['/bin/sh', '-c', ':'], { workspace: [], scratch: [], hidden: [], visible: [], network: false }, '/'),
    {
      cwd: '/',
      env: {},
      signal: AbortSignal.timeout(10_000),
      onOutput: (chunk) => {
        output += chunk;
      },
      isOwn: true,
    },
  ).catch((error) => {
    output = String(error);
    return { exitCode: null };
  });
  if (exitCode === 0) return { confine };
  return {
    problem:
      `The sandbox failed to start (${output.trim() || 'bubblewrap gave no reason'}). It needs unprivileged user namespaces: ` +
      'on Ubuntu, enable the AppArmor profile bwrap-userns-restrict; in a container, allow them in its security options.',
  };
}

/** Never falls back to running unconfined. */
export async function launchUnder(profile: Profile | null, argv: string[], cwd: string): Promise<Launch> {
  if (!profile) return unconfined(argv);
  const sandbox = await findSandbox(profile, { cwd });
  if (sandbox.problem !== undefined) throw new Error(sandbox.problem);
  return sandbox.confine(argv, profile, cwd);
}
