import type { Params, Result } from '../protocol/methods';
import type { Request } from './client';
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
    // A spare thread stays empty, and out of the list. A spare worktree would fill the disk.
    const startsPlainThread = method === 'thread/start' && !(params as Params<'thread/start'>)['reins/worktree'];
    return connection[startsPlainThread || repeatable.test(method) ? 'requestSurely' : 'request'](method, params);
  };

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
