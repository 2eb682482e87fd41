import * as z from 'zod/mini';
import { invalidRequest } from '../../../protocol/errors';
import { clientRequests, type Method, serverNotifications, serverRequests } from '../../../protocol/methods';
import type { Peer } from '../../../protocol/peer';

const fits = (table: Record<string, { params: z.ZodMiniType }>, method: string, params: unknown) =>
  Object.hasOwn(table, method) && z.safeParse(table[method]?.params as z.ZodMiniType, params).success;

/** Any command in a container can write to its server's output, so only what has the protocol's shapes is let in. */
export function checked(peer: Peer): Peer {
  return {
    notify: (method, params) => peer.notify(method, params),
    request(method, params) {
      const { id, reply } = peer.request(method, params);
      const check = (result: unknown) => {
        if (z.safeParse(clientRequests[method as Method].result, result).success) return result;
        throw new Error(`The container's answer to ${method} is malformed.`);
      };
      return { id, reply: reply.then(check) };
    },
    listen: (handlers) =>
      peer.listen({
        request(method, params, id) {
          if (!fits(serverRequests, method, params)) throw invalidRequest('The request is malformed.');
          return handlers.request(method, params, id);
        },
        notification(method, params) {
          if (fits(serverNotifications, method, params)) handlers.notification(method, params);
        },
        closed: () => handlers.closed(),
      }),
  };
}
