import { UsageError } from '../../../command-line';
import { LocalRunner } from './local';
import type { Runner, RunnerContext } from './runner';

export const runnerOptions = { runner: { type: 'string', default: 'local' } } as const;

export const runnerUsage = '  --runner NAME           local (the default).';

/** Fails with the cure if the runner cannot work on this machine. */
export async function makeRunner({ runner }: { runner: string }, context: RunnerContext): Promise<Runner> {
  if (runner === 'local') return new LocalRunner(context);
  throw new UsageError(`There is no runner "${runner}".`);
}
