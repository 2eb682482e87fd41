import { messageOf } from '../protocol/errors';
import { isContained } from '../sandbox/contained';
import type { Subscriber } from '../threads/subscriber';
import { untilAborted } from '../until-aborted';
import type { ListedModel } from './catalog';
import { knownContextWindow, knowsPatches } from './families';
import {
  type HttpHeaders,
  isOverflow,
  type ModelApi,
  ModelError,
  type ModelEvent,
  type ModelRequest,
  type ModelResult,
  whileEditorReloads,
} from './model';
import { formatComesLast, type Provider } from './providers';
import { Refusals } from './refusals';

export interface Credential {
  key: string;
  source: 'chatgpt' | 'saved' | 'environment';
}

/** `rejected` is a key that the provider has just refused. */
export type FindCredential = (provider: Provider, rejected?: string) => Promise<Credential | undefined>;

export interface Listener {
  signal: AbortSignal;
  onEvent(event: ModelEvent): void;
  warn(message: string): void;
}

const listLimitMs = 3000;
const listLifetimeMs = 5 * 60_000;
/** Below this, the instructions and a few files fill the context. */
const crampedTokens = 16_000;

export const originOf = (provider: Provider, model: string) => `${provider.id}/${provider.wire}/${model}`;

/** Every provider's models, and what this process has learned about them. */
export class Models {
  readonly #apis = new Map<string, { identity: string; api: ModelApi }>();
  readonly #lists = new WeakMap<ModelApi, { expires: number; models: ListedModel[] }>();
  /** By origin. */
  readonly #windows = new Map<string, number>();
  readonly #refusals = new Map<string, Refusals>();
  /** The clients that have offered their own models. */
  readonly #editors = new WeakSet<Subscriber>();
  #hasHadEditor = false;

  constructor(
    private readonly findCredential: FindCredential,
    private readonly clients: ReadonlySet<Subscriber>,
  ) {}

  acceptOffer(client: Subscriber): void {
    this.#editors.add(client);
    this.#hasHadEditor = true;
  }

  /** One request. It is repeated only where a refusal shows how to mend it. */
  async respond(provider: Provider, request: ModelRequest, { signal, onEvent, warn }: Listener): Promise<ModelResult> {
    const origin = originOf(provider, request.model);
    let credential = await untilAborted(this.findCredential(provider), signal);
    if (provider.envKey && !credential) {
      const advice = `Connect it in the Reins sidebar or with "reins login", or set ${provider.envKey}.`;
      throw new ModelError(`There is no API key for ${provider.name}. ${advice}`, 'unauthorized');
    }
    const refusals = this.#refusals.get(origin) ?? this.#meet(provider, request.model);
    // An editor's models come and go with its extensions, so the first look may have missed this one.
    if (provider.wire === 'editor' && !this.contextWindow(provider, request.model)) void this.list(provider, () => {});
    const freeformTools = provider.id === 'openai' && provider.wire === 'responses' && knowsPatches(request.model);
    const cachesOnRequest = provider.id === 'openrouter' && request.model.includes('anthropic/');
    const outputSchema = formatComesLast(provider) && !request.textOnly ? undefined : request.outputSchema;
    for (let refreshed = false; ; ) {
      const namespace = credential?.source === 'chatgpt' ? 'reins' : undefined;
      const trimmed = refusals.trim({ ...request, outputSchema });
      const quirks = new Set(refusals.quirks);
      try {
        const api = await this.#api(provider, credential);
        const result = await api.respond(
          trimmed,
          { origin, refused: refusals.items, quirks, namespace, freeformTools, cachesOnRequest },
          signal,
          onEvent,
        );
        if (provider.id === 'ollama') await this.#measureOllama(api, origin, request.model, warn);
        return result;
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        if (isOverflow(error) && error.contextWindow) this.#windows.set(origin, error.contextWindow);
        if (error.kind === 'unauthorized' && credential?.source === 'chatgpt' && !refreshed) {
          credential = await untilAborted(this.findCredential(provider, credential.key), signal);
          refreshed = true;
          continue;
        }
        if (error.kind === 'badRequest' && refusals.learnQuirk(quirks, error.message)) continue;
        const dropped = error.kind === 'badRequest' && refusals.learn(trimmed, error.message);
        if (!dropped) throw error;
        warn(`${request.model} goes on without ${dropped}. ${error.message}`);
      }
    }
  }

  /** Empty if the provider cannot say. */
  async list(provider: Provider, log = console.error): Promise<ListedModel[]> {
    try {
      const credential = await this.findCredential(provider);
      if (provider.envKey && !credential) return [];
      const cached = this.#lists.get(await this.#api(provider, credential));
      return cached && cached.expires > Date.now() ? cached.models : await this.fetchList(provider, listLimitMs);
    } catch (error) {
      log(`Could not list the models of ${provider.name}: ${messageOf(error).slice(0, 100)}`);
      return [];
    }
  }

  /** Asks the provider now, and fails with its reason. */
  async fetchList(provider: Provider, limitMs: number): Promise<ListedModel[]> {
    const api = await this.#api(provider, await this.findCredential(provider));
    const signal = AbortSignal.timeout(limitMs);
    const models = await untilAborted(api.list(signal), signal).catch((error) => {
      throw signal.aborted ? new Error(`${provider.name} did not answer within ${limitMs / 1000} s.`) : error;
    });
    this.#lists.set(api, { expires: Date.now() + listLifetimeMs, models });
    for (const { id, contextWindow } of models)
      if (contextWindow) this.#windows.set(originOf(provider, id), contextWindow);
    return models;
  }

  contextWindow(provider: Provider, model: string): number | undefined {
    // An editor gives a model less room than its maker does.
    const known = provider.wire === 'editor' ? undefined : knownContextWindow(model);
    return this.#windows.get(originOf(provider, model)) ?? known;
  }

  latestHeaders(provider: Provider): HttpHeaders | undefined {
    return this.#apis.get(provider.id)?.api.headers;
  }

  /** Ollama cuts a long request short without an error, and names a model's window only while it is loaded. */
  async #measureOllama(api: ModelApi, origin: string, model: string, warn: Listener['warn']): Promise<void> {
    const loaded = await api.listLoaded?.(AbortSignal.timeout(listLimitMs)).catch(() => []);
    const tokens = loaded?.find(({ id }) => id === model || id === `${model}:latest`)?.contextWindow;
    if (!tokens || tokens === this.#windows.get(origin)) return;
    this.#windows.set(origin, tokens);
    if (tokens >= crampedTokens) return;
    const cure = "Raise the context length in Ollama's settings, or start it with OLLAMA_CONTEXT_LENGTH=64000.";
    warn(`Ollama gives ${model} a context of only ${tokens} tokens, and drops what does not fit. ${cure}`);
  }

  /** At a model's first use. No request waits for the list that may give its context window. */
  #meet(provider: Provider, model: string): Refusals {
    if (!this.contextWindow(provider, model)) void this.list(provider, () => {});
    const refusals = new Refusals();
    this.#refusals.set(originOf(provider, model), refusals);
    return refusals;
  }

  async #editorApi(provider: Provider): Promise<ModelApi> {
    const editor = [...this.clients].findLast((client) => this.#editors.has(client));
    if (!editor) {
      const cure = 'Use Reins in the editor, or set another model_provider in config.toml.';
      const retry = this.#hasHadEditor ? whileEditorReloads : undefined;
      throw new ModelError(`No editor is connected to offer its models.\n${cure}`, 'other', retry);
    }
    return new (await import('./editor-api')).EditorApi(provider, editor);
  }

  async #api(provider: Provider, credential: Credential | undefined): Promise<ModelApi> {
    if (provider.wire === 'editor') return this.#editorApi(provider);
    const identity = JSON.stringify([provider, credential]);
    const { Api, relayThrough } = await import('./api');
    const known = this.#apis.get(provider.id);
    if (known?.identity === identity) return known.api;
    const [client] = this.clients;
    const api = new Api(provider, credential?.key, client && isContained() ? relayThrough(client) : undefined);
    this.#apis.set(provider.id, { identity, api });
    return api;
  }
}
