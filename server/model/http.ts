import type { Agent, IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { limits } from '../protocol/limits';
import { withSystemCertificates } from './certificates';
import { overlongReply } from './model';

const agents = new Map<string, Agent>();

/**
 * As much of `fetch` as the SDK uses, on `node:http`. The built-in one costs more time and memory, takes no idle limit,
 * and gives up on a slow local model after five minutes. Redirects are not followed, so a key goes to one address only.
 */
export function leanFetch(idleTimeoutMs: number): typeof fetch {
  return async (input, init = {}) => {
    const url = new URL(String(input));
    const incoming = await send(url, init, idleTimeoutMs);
    return asResponse(url, incoming.statusCode ?? 0, incoming.headers as Record<string, string>, incoming);
  };
}

export function asResponse(url: URL, status: number, headers: Record<string, string>, body: AsyncIterable<Buffer>) {
  const ok = status >= 200 && status < 300;
  const response = {
    url: url.href,
    status,
    ok,
    headers: new Headers(headers),
    body: bounded(body),
    text: () => text(bounded(body)),
  };
  return response as unknown as Response;
}

/** An endless line yields no event, so only its bytes show it. */
async function* bounded(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > limits.replyBytes) throw overlongReply(`${limits.replyBytes} bytes`);
    yield chunk;
  }
}

function send(url: URL, init: RequestInit, timeout: number): Promise<IncomingMessage> {
  const { method, signal, body } = init;
  signal?.throwIfAborted();
  const secure = url.protocol === 'https:';
  const http = process.getBuiltinModule(secure ? 'node:https' : 'node:http');
  // Plain HTTP is for servers close by, which a proxy could not reach.
  const agent =
    agents.get(url.protocol) ?? new http.Agent({ keepAlive: true, ...(secure && { proxyEnv: process.env }) });
  agents.set(url.protocol, agent);

  const attempt = () =>
    new Promise<IncomingMessage>((resolve, reject) => {
      let response: IncomingMessage | undefined;
      const headers = Object.fromEntries(init.headers as Headers);
      const request = http.request(url, { method, headers, agent, timeout }, (incoming) => {
        response = incoming;
        resolve(incoming);
      });
      // Node's own `signal` option raises an uncatchable error if it fires as the socket goes back to the pool.
      signal?.addEventListener('abort', () => request.destroy(), { once: true });
      request.on('timeout', () => (response ?? request).destroy(new Error(`nothing arrived for ${timeout / 1000} s`)));
      request.on('error', (error: NodeJS.ErrnoException) => {
        // The other side may close a kept connection just as it is used again.
        const stale = !response && !signal?.aborted && request.reusedSocket && error.code === 'ECONNRESET';
        if (stale) resolve(send(url, init, timeout));
        else reject(error);
      });
      request.end(body);
    });
  return withSystemCertificates(attempt);
}
