import { type ParseArgsOptionsConfig, parseArgs } from 'node:util';
import { messageOf } from './protocol/errors';
import type { Link } from './protocol/peer';

/** Starts an app server in this process. `tap` sees each message. */
export type ServeInProcess = (
  overrides: string[],
  tap?: (from: 'client' | 'server', json: string) => void,
) => Promise<Link>;

/** One mode of the executable. `run` is given the arguments without the command's name, and returns the exit code. */
export interface Command {
  usage: string;
  run(args: string[], serve: ServeInProcess): Promise<number>;
}

/** The arguments are wrong, and nothing has been done. */
export class UsageError extends Error {}

export const commonOptions = {
  config: { type: 'string', short: 'c', multiple: true },
  profile: { type: 'string', short: 'p' },
} as const;

/** `overrides` are the keys of config.toml that `-c` and `--profile` set. */
export function parseCommandLine<const Options extends ParseArgsOptionsConfig>(
  args: string[],
  options: Options,
  mostOperands = 0,
) {
  try {
    const { values, positionals } = parseArgs({
      args,
      allowPositionals: true,
      options: { ...commonOptions, ...options },
    });
    if (positionals.length > mostOperands) throw new Error(`Unexpected argument "${positionals[mostOperands]}".`);
    const { config = [], profile } = values as { config?: string[]; profile?: string };
    const overrides = [...config, ...(profile ? [`profile=${JSON.stringify(profile)}`] : [])];
    return { values, operands: positionals, overrides };
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

/** An exit waits for the last output to be read. This is for a reader that may never come back to it. */
export const exitSoon = (code: number) => void setTimeout(() => process.exit(code), 1000);

/** The handlers stay: a host that has closed our input soon sends a signal too, which must not cut the saving short. */
export const stopSignal = () =>
  new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve).on('SIGHUP', resolve));
