// One provider's HTTP API.
import { version } from '../installation';
import { messageOf } from '../protocol/errors';
import { type ListedModel, parseCatalog } from './catalog';
import { chat } from './chat';
import { readEvents } from './event-stream';
import { brokenStream, failureIn, notAStream, refusal, unreachable } from './failures';
import { type HttpResponse, isOk, type Send, sendHttp, textOf } from './http';
import {
  type HttpHeaders,
  type ModelApi,
  ModelError,
  type ModelEvent,
  type ModelRequest,
  type ModelResult,
  StreamFailure,
} from './model';
import type { Provider } from './providers';
import { type Recipient, repairHistory } from './repair';
import { encodeBody } from './request-body';
import { responses } from './responses';

export { relayThrough } from './relay';

export class Api implements ModelApi {
  headers: HttpHeaders | undefined;

  constructor(
    private readonly provider: Provider,
    private readonly key: string | undefined,
    private readonly send: Send = sendHttp,
  ) {}

  async respond(
    request: ModelRequest,
    recipient: Recipient,
    signal: AbortSignal,
    onEvent: (event: ModelEvent) => void,
  ): Promise<ModelResult> {
    const { provider } = this;
    const format = provider.wire === 'chat' ? chat : responses;
    const { history } = request;
    const body = encodeBody(history, format.body(request, repairHistory(history, recipient), recipient));
    const response = await this.#accepted(this.#urlOf(format.path), body, signal);
    this.headers = response.headers;
    const reader = format.reader(onEvent);
    let isEmpty = true;
    try {
      const read = (event: never) => {
        isEmpty = false;
        return reader.read(event);
      };
      const result = (await readEvents(response, read, (cause) => brokenStream(provider, cause))) ?? reader.end();
      if (result) return result;
      const type = isEmpty && /application\/json|text\/html/.exec(response.headers['content-type'] ?? '')?.[0];
      throw type ? notAStream(provider, type) : brokenStream(provider, 'the stream ended early');
    } catch (error) {
      const { headers } = response;
      this.#fail(error instanceof StreamFailure ? refusal(provider, { ...error.failure, headers }) : error, signal);
    }
  }

  listLoaded(signal: AbortSignal): Promise<ListedModel[]> {
    return this.list(signal, new URL(this.provider.baseUrl.replace(/(?:\/v1)?\/?$/, '/api/ps')));
  }

  async list(signal: AbortSignal, url = this.#urlOf('/models')): Promise<ListedModel[]> {
    const body = await textOf(await this.#accepted(url, undefined, signal)).catch((error) =>
      this.#fail(brokenStream(this.provider, messageOf(error)), signal),
    );
    try {
      return parseCatalog(JSON.parse(body));
    } catch {
      const cure = 'Check the address: it usually ends in /v1.';
      throw new ModelError(`${this.provider.name} did not answer with a list of models. ${cure}`, 'modelNotFound');
    }
  }

  /** Sends what another server has written, and leaves the response to it, whatever its status. */
  forward(path: string, body: string, signal: AbortSignal): Promise<HttpResponse> {
    return this.#request(this.#urlOf(path), path === '/models' ? undefined : [Buffer.from(body)], signal);
  }

  #urlOf(path: string): URL {
    const url = new URL(this.provider.baseUrl);
    url.pathname = url.pathname.replace(/\/$/, '') + path;
    for (const [name, value] of Object.entries(this.provider.query)) url.searchParams.set(name, value);
    return url;
  }

  async #request(url: URL, body: Buffer[] | undefined, signal: AbortSignal): Promise<HttpResponse> {
    const headers = {
      'user-agent': `reins/${version}`,
      ...(body ? { 'content-type': 'application/json', accept: 'text/event-stream' } : { accept: 'application/json' }),
      ...(this.key && { authorization: `Bearer ${this.key}` }),
      ...this.provider.headers,
    };
    return this.send(url, {
      method: body ? 'POST' : 'GET',
      headers,
      body,
      signal,
      idleMs: this.provider.idleTimeoutMs,
    });
  }

  async #accepted(url: URL, body: Buffer[] | undefined, signal: AbortSignal): Promise<HttpResponse> {
    const { provider } = this;
    const response = await this.#request(url, body, signal).catch((error) =>
      this.#fail(unreachable(provider, error), signal),
    );
    if (isOk(response)) return response;
    this.#fail(refusal(provider, failureIn(response, await textOf(response).catch(messageOf))), signal);
  }

  #fail(error: unknown, signal: AbortSignal): never {
    signal.throwIfAborted();
    // Some providers quote the key that they refuse. Local ones take short words as keys, which are no secret.
    if (error instanceof ModelError && this.key && this.key.length >= 8)
      error.message = error.message.replaceAll(this.key, '[API key]');
    throw error;
  }
}
