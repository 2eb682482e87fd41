// The side of the relay that has the key. Nothing that it hands back may hold a secret.
import { stringify } from 'smol-toml';
import type { Config } from '../config/schema';
import { invalidRequest, messageOf } from '../protocol/errors';
import type { ParsedParams, Result } from '../protocol/methods';
import { Api } from './api';
import { isOk } from './http';
import type { Credential } from './models';
import type { Provider } from './providers';

const carriedKeys = [
  'model',
  'model_provider',
  'review_model',
  'model_reasoning_effort',
  'model_reasoning_summary',
  'model_context_window',
  'model_auto_compact_token_limit',
  'web_search',
  'approval_policy',
  'sandbox_mode',
  'default_permissions',
  'rules',
  'deny_read',
  'developer_instructions',
  'project_doc_max_bytes',
  'project_doc_fallback_filenames',
] as const satisfies (keyof Config)[];

const carriedHeader = /^(?:content-type|retry-after|x-ratelimit-.*)$/;
/** The model's own words are inside JSON strings, where their quotes are escaped. */
const plainEvent = /^data:(?!.*(?:"error"\s*:\s*[{"]|"type"\s*:\s*"error"))/s;
/** Local servers take short words as keys, which are no secret, and which the model may have cause to write. */
const shortestSecret = 8;
const shortestRealKey = 20;

/** Why a contained server cannot use this provider, if so. */
export function obstacleTo(provider: Provider, credential: Credential | undefined): string | null {
  if (credential?.source === 'chatgpt')
    return 'A task in a container cannot use Sign in with ChatGPT. Use an API key, or --runner local.';
  if (provider.envKey && !credential)
    return `There is no API key for ${provider.name}. Connect it, or set ${provider.envKey} for the backend.`;
  return null;
}

export function containedConfig(config: Config, provider: Provider): string {
  const entry = {
    name: provider.name,
    // Only for messages. The rest of an address can hold a secret.
    base_url: new URL(provider.baseUrl).origin,
    env_key: '',
    wire_api: provider.wire,
    request_max_retries: provider.requestRetries,
    stream_max_retries: provider.streamRetries,
  };
  const carried = Object.fromEntries(carriedKeys.map((key) => [key, config[key]]));
  return stringify({ ...carried, model_providers: { [provider.id]: entry } });
}

function secretsOf({ headers, query, baseUrl }: Provider, key = ''): string[] {
  const { username, password, pathname } = new URL(baseUrl);
  const basic = password && Buffer.from(`${username}:${password}`).toString('base64');
  const inPath = pathname.split('/').filter((name) => name.length >= shortestRealKey);
  return [key, password, basic, ...inPath, ...Object.values(headers), ...Object.values(query)]
    .map((value) => value.replace(/^(?:Bearer|Basic) /i, ''))
    .filter((value) => value.length >= shortestSecret)
    .flatMap((value) => [value, encodeURIComponent(value), value.replaceAll('/', '\\/')]);
}

/** One response on its way to a contained server. */
export class Forwarded {
  readonly #stop = new AbortController();
  #pieces: AsyncIterator<string> | undefined;
  #hide = (text: string) => text;

  async open(
    provider: Provider,
    credential: Credential | undefined,
    { endpoint, body }: ParsedParams<'reins/forward/open'>,
  ): Promise<Result<'reins/forward/open'>> {
    const obstacle = obstacleTo(provider, credential);
    if (obstacle) {
      this.#pieces = wholeLines([Buffer.from(JSON.stringify({ error: { message: obstacle } }))]);
      return { status: 401, headers: {} };
    }
    const key = credential?.key ?? '';
    const secrets = secretsOf(provider, key);
    const hide = (text: string, all = secrets) => all.reduce((rest, each) => rest.replaceAll(each, '[API key]'), text);
    const response = await new Api(provider, credential?.key)
      .forward(endpoint, body, this.#stop.signal)
      .catch((error) => Promise.reject(new Error(hide(messageOf(error) || error.code))));
    // A header's value may be an ordinary word, so what the model says is searched only for a real key.
    const realKeys = key.length >= shortestRealKey ? [key] : [];
    this.#hide = (text) =>
      text.replace(/[^\r\n]+/g, (line) => hide(line, isOk(response) && plainEvent.test(line) ? realKeys : secrets));
    this.#pieces = wholeLines(response.body);
    const headers = Object.entries(response.headers).filter(([name]) => carriedHeader.test(name));
    return {
      status: response.status,
      headers: Object.fromEntries(headers.map(([name, value]) => [name, hide(value)])),
    };
  }

  async read(): Promise<string | null> {
    if (!this.#pieces) throw invalidRequest('The response has not begun.');
    const { done, value } = await this.#pieces.next();
    return done ? null : this.#hide(value);
  }

  cancel(): void {
    this.#stop.abort();
  }
}

/** So that no secret is cut in two. */
async function* wholeLines(chunks: AsyncIterable<Uint8Array> | Uint8Array[]): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let held = '';
  for await (const chunk of chunks) {
    const text = decoder.decode(chunk, { stream: true });
    const end = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;
    if (end > 0) yield held + text.slice(0, end);
    held = end > 0 ? text.slice(end) : held + text;
  }
  if (held) yield held;
}
