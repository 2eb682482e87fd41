import { RpcPeer, type Side } from './rpc-peer';

/** Two ends in one process. Messages pass as JSON, so neither end can change what the other holds. */
export function memoryPair(tap?: (from: Side, json: string) => void) {
  const sender = (from: Side, to: () => RpcPeer) => (messages: string[]) => {
    for (const json of messages) {
      tap?.(from, json);
      to().receive(json);
    }
  };
  const client: RpcPeer = new RpcPeer(
    sender('client', () => server),
    'client',
  );
  const server: RpcPeer = new RpcPeer(
    sender('server', () => client),
    'server',
  );
  return { client, server };
}
