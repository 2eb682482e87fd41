import { version } from '../installation';
import { withSystemCertificates } from './certificates';
import { sendHttp } from './http';

/** `fetch` for sign-ins and MCP servers, by the same way out as the models' requests. The built-in one ignores `HTTPS_PROXY`. */
export async function webFetch(address: string | URL, init: RequestInit = {}): Promise<Response> {
  const hasProxy = new URL(address).protocol === 'https:' && (process.env.https_proxy || process.env.HTTPS_PROXY);
  if (!hasProxy) return withSystemCertificates(() => fetch(address, init));

  const request = new Request(address, init);
  const { status, headers, body, cancel } = await sendHttp(new URL(address), {
    method: request.method,
    headers: { 'user-agent': `reins/${version}`, ...Object.fromEntries(request.headers) },
    body: request.body ? [Buffer.from(await request.arrayBuffer())] : undefined,
    // One of its own, as the caller's may serve a whole session.
    signal: AbortSignal.any(init.signal ? [init.signal] : []),
    idleMs: 0,
  });
  const chunks = body[Symbol.asyncIterator]();
  // `ReadableStream.from` cancels by ending the iterator, which does nothing before its first read, and waits during one.
  const stream = new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel,
  });
  if (![204, 205, 304].includes(status)) return new Response(stream, { status, headers });
  await stream.pipeTo(new WritableStream());
  return new Response(null, { status, headers });
}
