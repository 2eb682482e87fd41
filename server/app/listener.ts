import { once } from 'node:events';
import { lstatSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, STATUS_CODES } from 'node:http';
import { type AddressInfo, connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { stopSignal, UsageError } from '../command-line';
import { ensureHome } from '../config/home';
import { messageOf } from '../protocol/errors';
import { limits } from '../protocol/limits';
import { type Address, describeAddress, isLoopback, parseAddress } from '../transport/address';
import { websocketPeer } from '../transport/websocket';
import { AccessToken } from './access-token';
import { startApp, stopApp } from './app-server';
import type { App } from './handler';
import { Session } from './session';

interface Options {
  listen: string;
  'ws-token-file'?: string | undefined;
  'ws-token-sha256'?: string | undefined;
  'exit-when-alone'?: string | undefined;
}

const goingAway = 1001;
const lookMs = 250;

/** Serves any number of clients over websockets, until the process is told to stop. Turns need no client to go on. */
export async function serveSocket(options: Options, overrides: string[]): Promise<void> {
  const home = ensureHome();
  const address = parseAddress(options.listen, home);
  const aloneSeconds = Number(options['exit-when-alone'] ?? Number.POSITIVE_INFINITY);
  if (!(aloneSeconds > 0)) throw new UsageError('--exit-when-alone takes a number of seconds above 0.');
  if ('url' in address && address.url.protocol === 'wss:')
    throw new UsageError('Reins does not serve TLS. Listen on ws://127.0.0.1:PORT, behind a proxy or a tunnel.');

  const { 'ws-token-file': tokenFile, 'ws-token-sha256': digest } = options;
  if (tokenFile !== undefined && digest !== undefined) throw new UsageError('Give a token file or a digest, not both.');
  // Only a unix socket is guarded by its permissions. Any user can reach a port, or a named pipe.
  const needsToken = 'url' in address || process.platform === 'win32';
  const ownTokenFile = needsToken && (tokenFile ?? digest) === undefined ? join(home, 'server-token') : undefined;
  let token = ownTokenFile ? AccessToken.keptIn(ownTokenFile) : undefined;
  if (tokenFile !== undefined) token = AccessToken.fromFile(tokenFile);
  if (digest !== undefined) token = AccessToken.fromDigest(digest);

  const app = await startApp(overrides);
  const stopped = stopSignal();
  const websockets = new WebSocketServer({ noServer: true, maxPayload: limits.frameBytes });
  const server = httpServer(app, websockets, token);
  // Whoever started the server may have gone, and closed this pipe.
  process.stderr.on('error', () => {});
  console.error(`Listening on ${describeAddress(await bind(server, address))}`);
  if (ownTokenFile) console.error(`Clients must send the token in ${ownTokenFile}`);
  if ('url' in address && !isLoopback(address.url))
    console.error('Other machines can reach this address, and nothing on it is encrypted. Put TLS in front of it.');

  await Promise.race([stopped, leftAlone(aloneSeconds, websockets, app)]);
  server.close();
  // A client that is halfway in is turned away.
  websockets.close();
  await stopApp(app);
  // After the last notifications, which leave at the end of this event.
  await new Promise(setImmediate);
  for (const websocket of websockets.clients) websocket.close(goingAway, 'The server has stopped.');
}

function httpServer(app: App, websockets: WebSocketServer, token: AccessToken | undefined): Server {
  // Browsers send an Origin, and no web page is a client.
  const isFromPage = ({ headers }: IncomingMessage) => headers.origin !== undefined;
  const refusalOf = (request: IncomingMessage) => {
    if (isFromPage(request)) return 403;
    if (token && !token.admits(request.headers.authorization)) return 401;
    return websockets.clients.size >= limits.clients ? 503 : undefined;
  };
  const server = createServer({ noDelay: true }, (request, response) => {
    const isProbe = request.url === '/readyz' || request.url === '/healthz';
    response.writeHead(isFromPage(request) ? 403 : isProbe ? 200 : 426).end();
  });
  return server.on('upgrade', (request, socket: Socket, head) => {
    const status = refusalOf(request);
    if (status) {
      const answer = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`;
      socket.on('error', () => {}).end(answer, () => socket.destroy());
      return;
    }
    websockets.handleUpgrade(request, socket, head, (websocket) => {
      new Session(websocketPeer(websocket, socket, 'server'), app);
      websockets.emit('connection', websocket, request);
    });
  });
}

/** Returns the address with the port that the system has picked. */
async function bind(server: Server, address: Address): Promise<Address> {
  try {
    if ('url' in address) {
      const url = new URL(address.url);
      await once(server.listen(Number(url.port || 80), url.hostname.replace(/^\[|\]$/g, '')), 'listening');
      url.port = String((server.address() as AddressInfo).port);
      return { url };
    }
    await removeIfDead(address.socketPath);
    // It is private from its first moment.
    const mask = process.umask(0o177);
    server.listen(address.socketPath);
    process.umask(mask);
    await once(server, 'listening');
    return address;
  } catch (error) {
    throw new Error(`Cannot listen on ${describeAddress(address)}: ${messageOf(error)}`);
  }
}

/** A server that was killed leaves its socket behind. */
async function removeIfDead(path: string): Promise<void> {
  if (process.platform === 'win32' || !lstatSync(path, { throwIfNoEntry: false })?.isSocket()) return;
  const probe = connect(path);
  await once(probe, 'connect').catch((error) => error.code === 'ECONNREFUSED' && rmSync(path, { force: true }));
  probe.destroy();
}

/** Only the first client, and one that has left a turn running, are waited for. */
function leftAlone(seconds: number, websockets: WebSocketServer, { threads }: App): Promise<void> {
  return new Promise((resolve) => {
    if (seconds === Number.POSITIVE_INFINITY) return;
    let [hasHadClient, aloneMs] = [false, 0];
    websockets.on('connection', () => {
      [hasHadClient, aloneMs] = [true, 0];
    });
    // Counted, and not read from the clock, which leaps when the machine has slept.
    setInterval(() => {
      if (websockets.clients.size > 0) return;
      aloneMs += lookMs;
      if (aloneMs >= seconds * 1000 || (hasHadClient && !threads.loaded.hasRunningTurn)) resolve();
    }, lookMs);
  });
}
