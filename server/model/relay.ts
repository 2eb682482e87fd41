import { randomUUID } from 'node:crypto';
import type { Answer, ServerRequest } from '../protocol/methods';
import type { Subscriber } from '../threads/subscriber';
import { untilAborted } from '../until-aborted';
import { bounded, type Send } from './http';

type RelayMethod = `reins/relay/${'open' | 'read' | 'close'}`;

/** Has the client carry out each request. The headers, the address and the idle limit are the other side's business. */
export function relayThrough(client: Subscriber): Send {
  const ask = <M extends RelayMethod>(method: M, params: ServerRequest<M>['params']) =>
    client.request({ method, params } as ServerRequest).reply as Promise<Answer<M>>;

  return async (url, { body, signal }) => {
    signal.throwIfAborted();
    const stream = { streamId: randomUUID() };
    let isOpen = true;
    // The signal outlives the request: it is the whole turn's.
    const forget = () => {
      isOpen = false;
      signal.removeEventListener('abort', close);
    };
    const close = () => {
      if (isOpen) ask('reins/relay/close', stream).catch(() => {});
      forget();
    };
    signal.addEventListener('abort', close);

    async function* pieces() {
      try {
        for (;;) {
          const { text } = await untilAborted(ask('reins/relay/read', stream), signal);
          if (text === null) return forget();
          yield Buffer.from(text);
        }
      } finally {
        close();
      }
    }
    const endpoint = url.pathname as ServerRequest<'reins/relay/open'>['params']['endpoint'];
    const opening = ask('reins/relay/open', { ...stream, endpoint, body: Buffer.concat(body ?? []).toString() });
    const { status, headers } = await untilAborted(opening, signal).catch((error) => {
      forget();
      throw error;
    });
    return { status, headers, body: bounded(pieces()), cancel: close };
  };
}
