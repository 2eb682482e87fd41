import { ConnectionClosed } from '../protocol/errors';
import type { Params, Result } from '../protocol/methods';
import type { Request } from './client';
import { isReins } from './codex-adapter';
import type { Connection } from './connection';

/** These do no harm if they arrive twice. */
const repeatable = /\/(?:read|list|search|timeline|resume|interrupt)$/;
/** Other clients may have run turns during the cut. */
const searchedTurns = 10;

/** Sends a request again after a cut wherever that is safe. Any other fails, as it may have been carried out. */
export const despiteCuts =
  (connection: Connection): Request =>
  (method, params) => {
    if (method === 'turn/start') return sendOnce(connection, params as Params<'turn/start'>) as never;
    // Another server would not take our id. Its spare thread stays empty, which a spare fork would not.
    if (method === 'thread/start' || (method === 'thread/fork' && isReins(connection.server)))
      return createOnce(connection, method, params as never) as never;
    return connection[repeatable.test(method) ? 'requestSurely' : 'request'](method, params);
  };

/** The id is ours, so a second copy of the request is refused, and the thread that the first has made is taken up. */
function createOnce<M extends 'thread/start' | 'thread/fork'>(connection: Connection, method: M, params: Params<M>) {
  const threadId = crypto.randomUUID();
  let tries = 0;
  return connection.retrying(async () => {
    try {
      tries++;
      return await connection.request(method, { ...params, 'reins/id': threadId });
    } catch (error) {
      if (tries === 1 || error instanceof ConnectionClosed) throw error;
      return connection.requestSurely('thread/resume', { threadId }).catch(() => Promise.reject(error));
    }
  });
}

function sendOnce(connection: Connection, params: Params<'turn/start'>): Promise<Result<'turn/start'>> {
  const { threadId } = params;
  const clientUserMessageId = crypto.randomUUID();
  let mayHaveArrived = false;
  return connection.retrying(async () => {
    if (mayHaveArrived) {
      const { data } = await connection.request('thread/turns/list', {
        threadId,
        limit: searchedTurns,
        itemsView: 'full',
      });
      const turn = data.find(({ items }) =>
        items.some((item) => item.type === 'userMessage' && item.clientId === clientUserMessageId),
      );
      if (turn) return { turn };
      await connection.request('thread/resume', { threadId, excludeTurns: true });
    }
    mayHaveArrived = true;
    return connection.request('turn/start', { ...params, clientUserMessageId });
  });
}
