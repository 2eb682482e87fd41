import type { Readable } from 'node:stream';
import type { Connection } from '../../../client/connection';
import type { Link } from '../../../protocol/peer';

export const setupLimitMs = 30 * 60_000;

export interface Place {
  id: string;
  /** False for a task that works in the backend's own folder. */
  hasCheckout: boolean;
}

export interface Preparation {
  /** A git bundle, whose HEAD is to be checked out. */
  bundle: Readable;
  /** A command for bash, to run in the checkout with a network. */
  setup: string | null;
  log(text: string): void;
  signal: AbortSignal;
}

/** Gives each task files that outlast its processes, and runs an app server on them. */
export interface Runner {
  /** Whether a task can work in the backend's own folder. */
  readonly sharesFolder: boolean;
  /** Called once no other backend has these tasks. Clears up after a dead one, and fails with the cure if the runner cannot work. */
  open?(): Promise<void>;
  /** The task's directory, as its server sees it. */
  cwdOf(place: Place): string;
  /** Replaces whatever an earlier try has left. */
  prepare(place: Place, preparation: Preparation): Promise<void>;
  /** Ends any server that a dead backend has left. Closing the link frees all but the files. */
  start(place: Place, signal: AbortSignal): Promise<Link>;
  remove(place: Place): Promise<void>;
}

export interface RunnerContext {
  folder: string;
  /** Keys of config.toml from the command line. */
  overrides: string[];
  /** To the backend's own server, which has the configuration and the credentials. */
  backend: Connection;
}
