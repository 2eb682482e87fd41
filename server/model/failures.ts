// What a provider's failure means for the user, and whether trying again can help.
import { APIConnectionError, APIError } from 'openai/core/error';
import { messageOf } from '../protocol/errors';
import { ModelError } from './model';
import type { Provider } from './providers';

interface Failure {
  /** Absent when the failure came inside the stream. */
  status?: number | undefined;
  code?: string | number | null | undefined;
  type?: string | null | undefined;
  param?: string | null | undefined;
  message: string;
  headers?: Headers | undefined;
  /** The body, where llama.cpp names its context size. */
  error?: { n_ctx?: number } | undefined;
}

const longestMessage = 1000;
const overflow =
  /context[ _](?:length|size|window)|prompt is too long|input is too long|too many tokens|maximum number of tokens|max_model_len|maximum model length/i;

export function refusal(
  provider: Provider,
  { code, type, param, message, headers, error, ...failure }: Failure,
): ModelError {
  // Inside a stream, some providers give the status as the code.
  const status = failure.status ?? (typeof code === 'number' ? code : undefined);
  const said = `${provider.name}: ${String(message).slice(0, longestMessage)}${param ? ` (${param})` : ''}`;
  const label = `${code} ${type}`;
  const retry = {
    limit: failure.status ? provider.requestRetries : provider.streamRetries,
    afterMs: retryAfterMs(headers),
  };

  if (status === 401) return new ModelError(`${said}\nCheck the API key, or sign in again.`, 'unauthorized');
  if (code === 'subscription_sharing_usage_limit_exceeded') {
    return new ModelError(`${said}\nManage usage at https://chatgpt.com/settings/usage.`, 'usageLimitExceeded');
  }
  if (status === 402 || /quota|usage_limit|spend_limit|billing/.test(label)) {
    return new ModelError(`${said}\nCheck the account's plan and billing.`, 'usageLimitExceeded');
  }
  if (status === 429 || code === 'rate_limit_exceeded') return new ModelError(said, 'rateLimitExceeded', retry);
  if (status === 413 || overflow.test(`${label} ${message}`)) {
    const named = /(?:maximum context length is|max_model_len|maximum model length of) (\d+)/.exec(message)?.[1];
    return Object.assign(new ModelError(said, 'contextWindowExceeded'), {
      contextWindow: error?.n_ctx ?? (Number(named) || undefined),
    });
  }
  // llama.cpp and OpenRouter refuse images with statuses that otherwise mean something else.
  if (/image input/i.test(message)) return new ModelError(said, 'badRequest');
  if (status === 404 || code === 'model_not_found') {
    const format = provider.wire === 'responses' ? ' A server without the Responses API needs wire_api = "chat".' : '';
    return new ModelError(`${said}\nCheck model and base_url in config.toml.${format}`, 'modelNotFound');
  }
  const passing = status ? status >= 500 || status === 408 : !/invalid|policy|unsupported/.test(label);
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

/** Reads whatever the SDK threw. */
export function asModelError(provider: Provider, error: unknown): ModelError {
  if (error instanceof ModelError) return error;
  if (error instanceof APIConnectionError) {
    const cause = (error.cause ?? error) as NodeJS.ErrnoException;
    const message = `Could not reach ${provider.name} at ${new URL(provider.baseUrl).origin}: ${cause.message || cause.code}`;
    return new ModelError(
      message,
      { httpConnectionFailed: { httpStatusCode: null } },
      { limit: provider.requestRetries },
    );
  }
  return error instanceof APIError ? refusal(provider, error) : brokenStream(provider, messageOf(error));
}

function retryAfterMs(headers: Headers | undefined): number | undefined {
  const value = headers?.get('retry-after');
  if (!value) return undefined;
  const wait = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * 1000;
  return wait >= 0 ? wait : undefined;
}
