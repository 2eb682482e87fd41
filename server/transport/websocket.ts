import type { Socket } from 'node:net';
import type { WebSocket } from 'ws';
import { errorCodes } from '../protocol/errors';
import { limits } from '../protocol/limits';
import type { Peer } from '../protocol/peer';
import { Backlog } from './backlog';
import { RpcPeer, type Side } from './rpc-peer';

const pingMs = 15_000;
const silentPings = 3;

/**
 * One JSON message a text frame. Call `listen` on the peer straight away.
 * The connection is cut if the other end falls silent, or is a client that leaves too much unread.
 */
export function websocketPeer(websocket: WebSocket, socket: Socket, side: Side = 'client'): Peer {
  const backlog = new Backlog(side === 'server' ? limits.backlogBytes : Number.POSITIVE_INFINITY);
  const peer = new RpcPeer((messages) => {
    socket.cork();
    for (const json of messages) {
      const bytes = Buffer.from(json);
      if (backlog.isOver(websocket.bufferedAmount, bytes.length)) websocket.terminate();
      if (websocket.readyState !== websocket.OPEN) break;
      websocket.send(bytes, { binary: false });
    }
    socket.uncork();
  }, side);

  // Any byte counts, since a pong may wait behind a long message.
  let [heard, silence] = [0, 0];
  const heartbeat = setInterval(() => {
    silence = socket.bytesRead === heard ? silence + 1 : 0;
    heard = socket.bytesRead;
    if (silence >= silentPings) websocket.terminate();
    else websocket.ping();
  }, pingMs).unref();

  websocket.on('message', (data, isBinary) =>
    isBinary ? peer.refuse(errorCodes.parseError, 'A message must be a text frame') : peer.receive(data.toString()),
  );
  // An error is followed by the close.
  websocket.on('error', () => {});
  websocket.on('close', () => {
    clearInterval(heartbeat);
    peer.end();
  });
  return peer;
}
