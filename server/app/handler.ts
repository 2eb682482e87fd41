import type { Accounts } from '../auth/accounts';
import type { Secrets } from '../auth/secrets';
import { invalidRequest } from '../protocol/errors';
import type { Method, Notification, ParsedParams, Result } from '../protocol/methods';
import type { Services } from '../threads/services';
import type { Subscriber } from '../threads/subscriber';
import type { ThreadManager } from '../threads/thread-manager';

/** What all connections share. */
export interface App extends Services {
  home: string;
  secrets: Secrets;
  accounts: Accounts;
  threads: ThreadManager;
  /** The clients that have shaken hands. */
  clients: Set<Subscriber>;
  broadcast(notification: Notification): void;
  /** Warnings from before there was a client, for the first that comes. */
  unheard: Notification[];
}

export type Handler<M extends Method> = (
  params: ParsedParams<M>,
  app: App,
  client: Subscriber,
) => Result<M> | Promise<Result<M>>;

/** `initialize` belongs to the session itself. */
export type Handlers = { [M in Exclude<Method, 'initialize'>]: Handler<M> };

/** A page of a list that is in memory. Without a limit, it is all of it. */
export function pageFrom<Entry>(
  all: Entry[],
  { cursor, limit }: { cursor?: string | null | undefined; limit?: number | null | undefined },
) {
  if (cursor && !/^\d+$/.test(cursor)) throw invalidRequest(`Invalid cursor: ${cursor}`);
  const start = Number(cursor ?? 0);
  const end = limit == null ? all.length : start + Math.max(1, limit);
  return { data: all.slice(start, end), nextCursor: end < all.length ? String(end) : null };
}
