import { connect, type Socket } from 'node:net';
import { WebSocket } from 'ws';
import { ConnectionRefused } from '../protocol/errors';
import type { Link } from '../protocol/peer';
import { type Address, describeAddress, isLoopback } from './address';
import { websocketPeer } from './websocket';

const handshakeLimitMs = 10_000;
const goodbyeLimitMs = 1000;

/**
 * Connects to a server that listens. Closing the link leaves the server, and its turns, running.
 * A link `inBackground` does not keep this process alive.
 */
export function dial(address: Address, token?: string, { inBackground = false } = {}): Promise<Link> {
  const name = describeAddress(address);
  return new Promise((resolve, reject) => {
    if (token && 'url' in address && address.url.protocol === 'ws:' && !isLoopback(address.url))
      throw new ConnectionRefused(
        `The token would cross the network in clear to ${name}. Use wss:// or an SSH tunnel.`,
      );
    // In VS Code, a request with any other scheme is given an agent, which dials its host and ignores `createConnection`.
    // The path cannot go in the URL, where a space or a colon would change it.
    const websocket = new WebSocket('url' in address ? address.url : 'ws+unix:/', {
      ...('socketPath' in address && {
        createConnection: () => connect({ path: address.socketPath, timeout: handshakeLimitMs }),
      }),
      headers: token ? { authorization: `Bearer ${token}` } : {},
      handshakeTimeout: handshakeLimitMs,
      perMessageDeflate: false,
      maxPayload: 0,
    });
    let socket: Socket;
    websocket.on('upgrade', (response) => {
      socket = response.socket;
      if (inBackground) socket.unref();
    });
    websocket.on('unexpected-response', (_, { statusCode }) => {
      const wanted = token ? 'does not accept the token' : 'needs a token';
      reject(
        statusCode === 401
          ? new ConnectionRefused(`The server at ${name} ${wanted}.`)
          : new Error(`The server at ${name} answered with HTTP ${statusCode}.`),
      );
      websocket.terminate();
    });
    websocket.on('error', (error) => reject(new Error(`Cannot reach ${name}: ${error.message || 'no answer'}`)));
    websocket.on('open', () => {
      const closed = new Promise<string>((resolve) =>
        websocket.on('close', (_, reason) => resolve(`The connection to ${name} has closed. ${reason}`.trim())),
      );
      resolve({
        peer: websocketPeer(websocket, socket),
        closed,
        async close() {
          websocket.close();
          const timer = setTimeout(() => websocket.terminate(), goodbyeLimitMs);
          await closed;
          clearTimeout(timer);
        },
      });
    });
  });
}
