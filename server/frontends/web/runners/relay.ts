import { randomUUID } from 'node:crypto';
import type { Connection } from '../../../client/connection';
import { invalidRequest } from '../../../protocol/errors';
import { limits } from '../../../protocol/limits';
import { serverRequests } from '../../../protocol/methods';
import type { Peer } from '../../../protocol/peer';
import { validate } from '../../../protocol/validate';

/**
 * Hands a container's model requests to the backend's own server, and lets all else through. Any command in the
 * container can forge them, so it chooses no provider, address or header, and cannot name another task's stream.
 */
export function withRelay(peer: Peer, backend: Connection, modelProvider: string): Peer {
  /** By the container's own ids. */
  const streams = new Map<string, { streamId: string; isBusy: boolean }>();

  async function close(id: string) {
    const stream = streams.get(id);
    streams.delete(id);
    if (stream) await backend.request('reins/forward/close', { streamId: stream.streamId }).catch(() => {});
    return {};
  }

  /** One step at a time. A failure ends the stream. */
  async function advance<T>(id: string, step: (streamId: string) => Promise<T>): Promise<T> {
    const stream = streams.get(id);
    if (!stream || stream.isBusy) throw invalidRequest('There is no such response, or it is being read.');
    stream.isBusy = true;
    try {
      return await step(stream.streamId);
    } catch (error) {
      if (streams.get(id) === stream) await close(id);
      throw error;
    } finally {
      stream.isBusy = false;
    }
  }

  const idIn = (params: unknown) =>
    validate(serverRequests['reins/relay/read'].params, params, invalidRequest).streamId;

  function open(params: unknown) {
    const { streamId: id, ...call } = validate(serverRequests['reins/relay/open'].params, params, invalidRequest);
    if (streams.has(id) || streams.size >= limits.web.relays)
      throw invalidRequest(`A task can have ${limits.web.relays} model requests open, each with an id of its own.`);
    streams.set(id, { streamId: randomUUID(), isBusy: false });
    return advance(id, (streamId) => backend.request('reins/forward/open', { ...call, streamId, modelProvider }));
  }

  async function read(id: string) {
    const piece = await advance(id, (streamId) => backend.request('reins/forward/read', { streamId }));
    if (piece.text === null) void close(id);
    return piece;
  }

  return {
    request: (method, params) => peer.request(method, params),
    notify: (method, params) => peer.notify(method, params),
    listen: (handlers) =>
      peer.listen({
        request(method, params, id) {
          if (method === 'reins/relay/open') return open(params);
          if (method === 'reins/relay/read') return read(idIn(params));
          if (method === 'reins/relay/close') return close(idIn(params));
          return handlers.request(method, params, id);
        },
        notification: (method, params) => handlers.notification(method, params),
        closed() {
          for (const id of streams.keys()) void close(id);
          handlers.closed();
        },
      }),
  };
}
