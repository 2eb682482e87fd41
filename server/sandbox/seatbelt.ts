import { messageOf } from '../protocol/errors';
import { cacheVariables } from './bubblewrap';
import { existing } from './paths';
import type { Launch } from './process';
import { type Profile, protectedPaths } from './profile';
import { seatbeltArguments } from './seatbelt-profile';
import { unconfined } from './shell';
import { breachesOf } from './trial';

function confine(argv: string[], profile: Profile): Launch {
  const readOnly = existing([...protectedPaths(profile), ...(profile.guarded ?? [])]);
  const caches = cacheVariables(profile).map((variable) => variable.join('='));
  // What ends the command with the server stays outside, where the command cannot signal it.
  return unconfined([
    '/usr/bin/env',
    ...caches,
    '/usr/bin/sandbox-exec',
    ...seatbeltArguments(profile, readOnly),
    ...argv,
  ]);
}

/** Apple does not document Seatbelt, so it is trusted only after it has held on this machine. */
export async function probeSeatbelt() {
  try {
    const breaches = await breachesOf(confine);
    if (breaches.length === 0) return { confine };
    return { problem: `The sandbox does not hold on this macOS: a trial command could ${breaches.join(', and ')}.` };
  } catch (error) {
    return {
      problem: `The sandbox failed to start (${messageOf(error)}). It cannot start if Reins itself runs in a sandbox.`,
    };
  }
}
