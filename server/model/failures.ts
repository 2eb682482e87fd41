// What a provider's failure means for the user, and whether trying again can help.
import type { HttpResponse } from './http';
import { type Failure, type HttpHeaders, ModelError } from './model';
import { contextWindowIn, tellsOfOverflow } from './overflow';
import type { Provider } from './providers';
import { isMendable } from './refusals';

const longestMessage = 1000;
/** Inside a stream there is no status, and these codes tell of a fault in the request or the account. */
const lasting = /invalid|policy|unsupported|image|content_filter|mismatch|not_(?:eligible|supported|authorized)/;

export function refusal(provider: Provider, failure: Failure): ModelError {
  const { code, type, param, headers, error } = failure;
  // Inside a stream, some providers give the status as the code.
  const status = failure.status ?? (/^[45]\d\d$/.test(`${code}`) ? Number(code) : undefined);
  const raw = error?.metadata?.raw;
  const message = `${failure.message}${raw ? `: ${typeof raw === 'string' ? raw : JSON.stringify(raw)}` : ''}`;
  const said = `${provider.name}: ${message.slice(0, longestMessage)}${param ? ` (${param})` : ''}`;
  const label = `${code} ${type}`;
  const afterMs = retryAfterMs(headers, message);
  const limit = failure.status ? provider.requestRetries : provider.streamRetries;
  const retry = headers?.['x-should-retry'] === 'false' ? undefined : { limit, afterMs };

  if (status === 401 || code === 'subscription_sharing_invalid_user')
    return new ModelError(`${said}\nCheck the API key, or sign in again.`, 'unauthorized');
  if (/subscription_sharing_\w*usage_limit_exceeded/.test(label)) {
    return new ModelError(`${said}\nManage usage at https://chatgpt.com/settings/usage.`, 'usageLimitExceeded');
  }
  // OpenRouter's 402 names a wait where only the requests in flight have used up the budget.
  const isThrottled = status === 429 || code === 'rate_limit_exceeded' || (status === 402 && afterMs !== undefined);
  if ((status === 402 && !isThrottled) || /quota|usage_limit|spend_limit|billing/.test(label)) {
    return new ModelError(`${said}\nCheck the account's plan and billing.`, 'usageLimitExceeded');
  }
  // No wait lets through a request that is larger than a whole minute's allowance.
  if (isThrottled && !/request too large for/i.test(message)) return new ModelError(said, 'rateLimitExceeded', retry);
  if (isThrottled || status === 413 || tellsOfOverflow(`${label} ${message}`)) {
    return Object.assign(new ModelError(said, 'contextWindowExceeded'), {
      contextWindow: error?.n_ctx ?? contextWindowIn(message),
    });
  }
  if (isMendable(message)) return new ModelError(said, 'badRequest');
  if (status === 404 || code === 'model_not_found') {
    const format = provider.wire === 'responses' ? ' A server without the Responses API needs wire_api = "chat".' : '';
    return new ModelError(`${said}\nCheck model and base_url in config.toml.${format}`, 'modelNotFound');
  }
  const passing = status ? status >= 500 || status === 408 || status === 409 : !lasting.test(label);
  return passing ? new ModelError(said, 'internalServerError', retry) : new ModelError(said, 'badRequest');
}

export function brokenStream(provider: Provider, cause: string): ModelError {
  const kind = { responseStreamDisconnected: { httpStatusCode: null } };
  return new ModelError(`The answer from ${provider.name} broke off: ${cause}.`, kind, {
    limit: provider.streamRetries,
  });
}

/** Some servers answer a wrong path with 200. */
export const notAStream = (provider: Provider, type: string) =>
  new ModelError(
    `${provider.name} answered with ${type}, and no stream. Check base_url in config.toml: it usually ends in /v1.`,
    'badRequest',
  );

export function unreachable(provider: Provider, cause: NodeJS.ErrnoException): ModelError {
  if (cause.code === 'ERR_INVALID_CHAR' || cause.code === 'ERR_INVALID_HTTP_TOKEN')
    return new ModelError(`${cause.message}. Check the API key and the headers of ${provider.name}.`, 'badRequest');
  const message = `Could not reach ${provider.name} at ${new URL(provider.baseUrl).origin}: ${cause.message || cause.code}`;
  return new ModelError(
    message,
    { httpConnectionFailed: { httpStatusCode: null } },
    { limit: provider.requestRetries },
  );
}

/** OpenAI's message is under `error`. Other servers put theirs at the top, in a list or in `detail`, or send bare text. */
export function failureOf(body: unknown): Failure {
  const top = (Array.isArray(body) ? body[0] : body) as { error?: unknown } | null;
  const error = top?.error ?? top ?? '';
  if (typeof error !== 'object') return { message: String(error) };
  const { code, type, param, message, detail } = error as Partial<Failure> & { detail?: unknown };
  const said = typeof detail === 'string' ? detail : message || error;
  return { code, type, param, error, message: typeof said === 'string' ? said : JSON.stringify(said) };
}

export function failureIn({ status, headers }: HttpResponse, body: string): Failure {
  let failure: Failure;
  try {
    failure = failureOf(JSON.parse(body));
  } catch {
    failure = { message: body };
  }
  return { ...failure, status, headers, message: `${status} ${failure.message || 'status code (no body)'}` };
}

/** Once a stream has begun, only the message can name a wait. */
function retryAfterMs(headers: HttpHeaders | undefined, message: string): number | undefined {
  const header = headers?.['retry-after'] ?? '';
  const [, amount, unit] = /(?:try again in|retry (?:after|in)) (\d+(?:\.\d+)?) ?(ms|s)/i.exec(message) ?? [];
  return [
    Number(headers?.['retry-after-ms'] || Number.NaN),
    Number(header || Number.NaN) * 1000,
    Date.parse(header) - Date.now(),
    Number(amount) * (unit === 'ms' ? 1 : 1000),
  ].find((wait) => wait >= 0);
}
