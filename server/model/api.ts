// One provider's HTTP API, through the OpenAI SDK.
import { OpenAI } from 'openai/client';
import type { Stream } from 'openai/core/streaming';
import { type ListedModel, parseCatalog } from './catalog';
import { chat } from './chat';
import { asModelError, brokenStream, notAStream, refusal } from './failures';
import { leanFetch } from './http';
import {
  type ModelApi,
  ModelError,
  type ModelEvent,
  type ModelRequest,
  type ModelResult,
  StreamFailure,
} from './model';
import type { Provider } from './providers';
import { type Recipient, repairHistory } from './repair';
import { responses } from './responses';

export { relayFetch } from './relay-fetch';

// The SDK would send these headers to every provider, and has no option against it.
delete process.env.OPENAI_CUSTOM_HEADERS;
// Node loads this class at first use, which takes as long as the SDK itself. It belongs to the warm-up.
void Headers;

const streamHeaders = { 'content-type': 'application/json', accept: 'text/event-stream' };

/** Servers that are not OpenAI's put their message at the top of the body, where the SDK does not look. */
class Client extends OpenAI {
  protected override makeStatusError(
    status: number,
    body: object | undefined,
    message: string | undefined,
    headers: Headers,
  ) {
    const { error = body } = ((Array.isArray(body) ? body[0] : body) ?? {}) as { error?: unknown };
    const { detail } = (error ?? {}) as { detail?: unknown };
    const text = typeof error === 'string' ? error : detail;
    return super.makeStatusError(
      status,
      { error: typeof text === 'string' ? { message: text } : error },
      message,
      headers,
    );
  }
}

export class Api implements ModelApi {
  headers: Headers | undefined;
  readonly #client: Client;

  constructor(
    private readonly provider: Provider,
    private readonly key: string | undefined,
    private readonly send = leanFetch(provider.idleTimeoutMs),
  ) {
    this.#client = new Client({
      baseURL: provider.baseUrl,
      // The SDK insists on a key; the null header below keeps this one off the wire.
      apiKey: key ?? 'none',
      adminAPIKey: null,
      ...(provider.id !== 'openai' && { organization: null, project: null }),
      // `leanFetch` unpacks nothing, and a request that names no encoding allows any.
      defaultHeaders: { 'accept-encoding': 'identity', ...(!key && { authorization: null }), ...provider.headers },
      defaultQuery: provider.query,
      maxRetries: 0,
      // Only silence ends a request, and `leanFetch` watches for that.
      timeout: 24 * 3_600_000,
      logLevel: 'off',
      fetch: send,
    });
  }

  async respond(
    request: ModelRequest,
    recipient: Recipient,
    signal: AbortSignal,
    onEvent: (event: ModelEvent) => void,
  ): Promise<ModelResult> {
    const format = this.provider.wire === 'chat' ? chat : responses;
    const fail = (error: ModelError) => this.#fail(error, signal);
    const failInTransit = (error: unknown) => fail(asModelError(this.provider, error));

    // `responses.create` would serialize through a replacer, which is several times slower on a long thread.
    // As bytes, it is outside the heap, which would otherwise fill up with one copy of the thread for each request.
    const body = Buffer.from(
      JSON.stringify(format.body(request, repairHistory(request.history, recipient), recipient)),
    );
    const { data: stream, response } = await this.#client
      .post<Stream<never>>(format.path, { body, headers: streamHeaders, stream: true, signal })
      .withResponse()
      .catch(failInTransit);
    this.headers = response.headers;

    const reader = format.reader(onEvent);
    const events = stream[Symbol.asyncIterator]();
    try {
      for (let isFirst = true; ; isFirst = false) {
        const next = await events.next().catch(failInTransit);
        const result = next.done ? reader.end() : reader.read(next.value);
        if (result) {
          void drain(events);
          return result;
        }
        if (!next.done) continue;
        const type = isFirst && /application\/json|text\/html/.exec(response.headers.get('content-type') ?? '')?.[0];
        return fail(type ? notAStream(this.provider, type) : brokenStream(this.provider, 'the stream ended early'));
      }
    } catch (error) {
      stream.controller.abort();
      if (error instanceof StreamFailure) fail(refusal(this.provider, error.failure));
      throw error;
    }
  }

  listLoaded(signal: AbortSignal): Promise<ListedModel[]> {
    return this.list(signal, this.provider.baseUrl.replace(/(?:\/v1)?\/?$/, '/api/ps'));
  }

  async list(signal: AbortSignal, path = '/models'): Promise<ListedModel[]> {
    const body = await this.#client
      .get(path, { signal })
      .asResponse()
      .then((response) => response.text())
      .catch((error) => this.#fail(asModelError(this.provider, error), signal));
    try {
      return parseCatalog(JSON.parse(body));
    } catch {
      const cure = 'Check the address: it usually ends in /v1.';
      throw new ModelError(`${this.provider.name} did not answer with a list of models. ${cure}`, 'modelNotFound');
    }
  }

  /** Sends what another server has written, and leaves the response to it, whatever its status. */
  async forward(path: string, body: string, signal: AbortSignal): Promise<Response> {
    const { url, req } = await this.#client.buildRequest(
      path === '/models'
        ? { method: 'get', path }
        : { method: 'post', path, body: Buffer.from(body), headers: streamHeaders },
    );
    return this.send(url, { ...req, signal });
  }

  #fail(error: ModelError, signal: AbortSignal): never {
    signal.throwIfAborted();
    // Some providers quote the key that they refuse. Local ones take short words as keys, which are no secret.
    if (this.key && this.key.length >= 8) error.message = error.message.replaceAll(this.key, '[API key]');
    throw error;
  }
}

/** Reading to the end keeps the connection for the next request, without making the turn wait for it. */
async function drain(events: AsyncIterator<unknown>): Promise<void> {
  try {
    while (!(await events.next()).done);
  } catch {
    // The response was already whole.
  }
}
