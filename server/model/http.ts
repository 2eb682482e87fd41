// Requests on `node:http`. The built-in `fetch` costs more time and memory than all the rest of a first turn, takes no idle
// limit, and gives up on a slow local model after five minutes.
import type { Agent, IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { limits } from '../protocol/limits';
import { withSystemCertificates } from './certificates';
import { type HttpHeaders, overlongReply } from './model';

export interface HttpRequest {
  method: string;
  headers: HttpHeaders;
  body: Buffer[] | undefined;
  signal: AbortSignal;
  /** So long a silence ends it, unless this is 0. */
  idleMs: number;
}

export interface HttpResponse {
  status: number;
  headers: HttpHeaders;
  body: AsyncIterable<Buffer>;
  cancel(): void;
}

export type Send = (url: URL, request: HttpRequest) => Promise<HttpResponse>;

export const isOk = ({ status }: HttpResponse) => status >= 200 && status < 300;

export const textOf = ({ body }: HttpResponse) => text(body);

/** An endless line yields no event, so only its bytes show it. */
export async function* bounded(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > limits.replyBytes) throw overlongReply(`${limits.replyBytes} bytes`);
    yield chunk;
  }
}

const agents = new Map<string, Agent>();

/** Redirects are not followed, so a key goes to one address only. */
export const sendHttp: Send = (url, given) => {
  const { method, signal, body, idleMs } = given;
  const secure = url.protocol === 'https:';
  const http = process.getBuiltinModule(secure ? 'node:https' : 'node:http');
  // Plain HTTP is for servers close by, which a proxy could not reach.
  const agent =
    agents.get(url.protocol) ?? new http.Agent({ keepAlive: true, ...(secure && { proxyEnv: process.env }) });
  agents.set(url.protocol, agent);
  // Nothing is unpacked here, and a request that names no encoding allows any.
  const headers = {
    'accept-encoding': 'identity',
    ...given.headers,
    ...(body && { 'content-length': body.reduce((sum, { length }) => sum + length, 0) }),
  };

  const attempt = () =>
    new Promise<HttpResponse>((resolve, reject) => {
      signal.throwIfAborted();
      let response: IncomingMessage | undefined;
      const cancel = () => void request.destroy();
      const request = http.request(url, { method, headers, agent, timeout: idleMs }, (incoming) => {
        response = incoming;
        const { statusCode: status = 0 } = incoming;
        resolve({ status, headers: incoming.headers as HttpHeaders, body: bounded(incoming), cancel });
      });
      // Node's own `signal` option raises an uncatchable error if it fires as the socket goes back to the pool.
      signal.addEventListener('abort', cancel);
      request.on('close', () => signal.removeEventListener('abort', cancel));
      request.on('timeout', () => (response ?? request).destroy(new Error(`nothing arrived for ${idleMs / 1000} s`)));
      request.on('error', (error: NodeJS.ErrnoException) => {
        // The other side may close a kept connection just as it is used again.
        const stale = !response && !signal.aborted && request.reusedSocket && error.code === 'ECONNRESET';
        if (stale) resolve(attempt());
        else reject(error);
      });
      for (const piece of body ?? []) request.write(piece);
      request.end();
    });
  return withSystemCertificates(attempt);
};
