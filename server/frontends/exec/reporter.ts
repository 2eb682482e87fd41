import type { Notification } from '../../protocol/methods';
import type { TokenCounts } from '../../protocol/threads';

export interface Start {
  threadId: string;
  cwd: string;
  /** The model and the permissions, in words. */
  settings: string;
}

/** Shows a run, as text or as events. */
export interface Reporter {
  start(start: Start): void;
  /** One of the turn's. */
  notification(notification: Notification): void;
  warn(message: string): void;
  /** `usage` is that of the whole thread. Returns the last text for standard output. */
  succeed(answer: string, usage: TokenCounts | undefined): string;
  /** At any time, also before `start`. */
  fail(message: string, bySignal: boolean): void;
}
