import { UsageError } from '../../command-line';
import { remoteUsage } from '../servers';
import { launchOf } from './launch';

export const usage = `Usage: reins [OPTIONS] [PROMPT]
       reins resume [OPTIONS] [ID | --last] [PROMPT]

Works with Reins in this terminal. Type /help there for the keys and commands.

  -m, --model NAME              The model.
  --mode MODE                   ask, auto, read-only, full-access or plan.
  -s, --sandbox SANDBOX         read-only, workspace-write or danger-full-access.
  -C, --cd DIRECTORY            The directory to work in.
  --add-dir DIRECTORY           Another directory of the workspace. Can be repeated.
  -i, --image FILE              Attach an image to the first message. Can be repeated.
${remoteUsage}`;

export async function run(args: string[]): Promise<number> {
  const launch = launchOf(args);
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb')
    throw new UsageError('This needs a terminal. For scripts and pipes, use reins exec.');
  return (await import('./lifetime')).runInterface(launch);
}
