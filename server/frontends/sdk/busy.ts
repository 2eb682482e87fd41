import { ConnectionClosed, RpcError } from '../../protocol/errors';
import { ConnectionError, RequestError } from './errors';

const longestTimerMs = 2 ** 31 - 1;

/** Wraps each public call. The links keep no process alive, so this does, until the call is over. It also types the errors. */
export async function busy<T>(work: () => Promise<T>): Promise<T> {
  const hold = setInterval(() => {}, longestTimerMs);
  try {
    return await work();
  } catch (error) {
    if (error instanceof RpcError) throw new RequestError(error.message, error.code, error.data);
    throw error instanceof ConnectionClosed ? new ConnectionError(error.message) : error;
  } finally {
    clearInterval(hold);
  }
}
