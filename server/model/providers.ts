import { type Config, headersOf, type ProviderConfig } from '../config/schema';
import { invalidRequest } from '../protocol/errors';

/** With the agent's back-off, enough to outlast an outage of two minutes. */
const defaultRetries = 10;

const builtIn = new Map<string, ProviderConfig>([
  [
    'openai',
    {
      name: 'OpenAI',
      base_url: 'https://api.openai.com/v1',
      env_key: 'OPENAI_API_KEY',
      env_http_headers: { 'openai-organization': 'OPENAI_ORG_ID', 'openai-project': 'OPENAI_PROJECT_ID' },
    },
  ],
  [
    'openrouter',
    { name: 'OpenRouter', base_url: 'https://openrouter.ai/api/v1', env_key: 'OPENROUTER_API_KEY', wire_api: 'chat' },
  ],
  ['llamacpp', { name: 'llama.cpp', base_url: 'http://127.0.0.1:8080/v1', wire_api: 'chat' }],
  ['vllm', { name: 'vLLM', base_url: 'http://127.0.0.1:8000/v1', wire_api: 'chat' }],
  ['ollama', { name: 'Ollama', base_url: 'http://127.0.0.1:11434/v1' }],
  ['lmstudio', { name: 'LM Studio', base_url: 'http://127.0.0.1:1234/v1' }],
  ['editor', { name: 'The editor' }],
]);

export interface Provider {
  id: string;
  name: string;
  /** Empty for the editor's models. */
  baseUrl: string;
  /** The provider under whose id the key is saved. */
  keyOwner: string;
  /** The variable that may hold the key. A provider without one needs no key. */
  envKey: string | undefined;
  headers: Record<string, string>;
  query: Record<string, string>;
  wire: 'responses' | 'chat' | 'editor';
  requestRetries: number;
  streamRetries: number;
  idleTimeoutMs: number;
}

export function findProvider(config: Config, id = config.model_provider): Provider {
  const entry: ProviderConfig = {
    ...builtIn.get(id),
    ...(id === 'openai' && config.openai_base_url && { base_url: config.openai_base_url }),
    ...config.model_providers?.[id],
  };
  if (!entry.base_url && id !== 'editor') {
    throw invalidRequest(
      `The model provider "${id}" needs a [model_providers.${id}] table with a base_url in config.toml.`,
    );
  }
  return {
    id,
    name: entry.name ?? id,
    baseUrl: entry.base_url ?? '',
    keyOwner: entry.requires_openai_auth ? 'openai' : id,
    envKey: entry.env_key ?? (entry.requires_openai_auth ? 'OPENAI_API_KEY' : undefined),
    headers: {
      ...(entry.experimental_bearer_token && { authorization: `Bearer ${entry.experimental_bearer_token}` }),
      ...headersOf(entry),
    },
    query: entry.query_params ?? {},
    wire: entry.base_url ? (entry.wire_api ?? 'responses') : 'editor',
    requestRetries: entry.request_max_retries ?? defaultRetries,
    streamRetries: entry.stream_max_retries ?? defaultRetries,
    idleTimeoutMs: entry.stream_idle_timeout_ms ?? 300_000,
  };
}

/** The built-in providers that have an address, and then the user's own. */
export function addressedProviders(config: Config): Provider[] {
  const ids = new Set([...builtIn.keys(), ...Object.keys(config.model_providers ?? {})]);
  return [...ids]
    .filter((id) => config.model_providers?.[id]?.base_url ?? builtIn.get(id)?.base_url)
    .map((id) => findProvider(config, id));
}

/** Local servers enforce an answer format on every token, and so call no tools. It then gets a request of its own. */
export const formatComesLast = ({ id, wire }: Provider) =>
  wire !== 'responses' || (builtIn.has(id) && !builtIn.get(id)?.env_key);

/** The built-in servers that people run themselves. */
export const localProviders = (config: Config): Provider[] =>
  [...builtIn].filter(([, entry]) => entry.base_url && !entry.env_key).map(([id]) => findProvider(config, id));
