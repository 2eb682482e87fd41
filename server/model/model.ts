// The one interface between the agent and any model.
import type { ErrorKind, TokenCounts } from '../protocol/threads';
import type { ListedModel } from './catalog';
import type { HistoryItem, ModelInput, Output } from './history';
import type { Recipient } from './repair';

/** A response's names are in lower case. */
export type HttpHeaders = Record<string, string>;

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema of the arguments. */
  parameters: object;
  /** The tool's only argument is `input`, which a model that is able to may write as bare text. */
  freeform?: boolean;
}

export interface ModelRequest {
  model: string;
  instructions: string;
  history: readonly HistoryItem[];
  tools: readonly ToolSpec[];
  /** The tools stay in the request, for the prompt cache's sake, but may not be called. */
  textOnly?: boolean;
  /** The provider's own search: of its index, or of the live web. */
  webSearch: 'cached' | 'live' | undefined;
  effort: string | undefined;
  summary: string | undefined;
  outputSchema: object | undefined;
  /** The same for all requests that share a prefix. */
  cacheKey: string;
}

export type ModelEvent =
  | { type: 'outputStarted'; kind: 'message' | 'reasoning' | 'call' }
  | { type: 'text'; delta: string }
  | { type: 'reasoningSummary' | 'reasoningText'; index: number; delta: string }
  | { type: 'outputDone'; output: Output };

export interface ModelResult {
  usage: TokenCounts | undefined;
  /** The provider's reason, if it ended the response early. */
  cutShort: string | undefined;
}

/** One provider, however it is reached. Both calls reject with a `ModelError`, or the signal's reason. */
export interface ModelApi {
  /** Those of the latest response. */
  headers?: HttpHeaders | undefined;
  /** One attempt, with no retry. */
  respond(
    request: ModelRequest,
    recipient: Recipient,
    signal: AbortSignal,
    onEvent: (event: ModelEvent) => void,
  ): Promise<ModelResult>;
  list(signal: AbortSignal): Promise<ListedModel[]>;
  /** The models that Ollama has in memory. */
  listLoaded?(signal: AbortSignal): Promise<ListedModel[]>;
}

/** How a request is written, and its stream read. */
export interface WireFormat {
  path: string;
  body(request: ModelRequest, input: ModelInput[], recipient: Recipient): object;
  reader(onEvent: (event: ModelEvent) => void): {
    /** Returns the result once the response is whole. Throws a `StreamFailure` if the provider reports one. */
    read(event: never): ModelResult | undefined;
    /** The result, for a format whose response ends with its stream. */
    end(): ModelResult | undefined;
  };
}

/** What a provider says has gone wrong. */
export interface Failure {
  /** Absent when the failure came inside the stream. */
  status?: number | undefined;
  code?: string | number | null | undefined;
  type?: string | null | undefined;
  param?: string | null | undefined;
  message: string;
  headers?: HttpHeaders | undefined;
  /** The body, where llama.cpp names its context size, and OpenRouter quotes the provider behind it. */
  error?: { n_ctx?: number; metadata?: { raw?: unknown } } | undefined;
}

export class StreamFailure {
  constructor(readonly failure: Failure) {}
}

export interface Retry {
  /** How many retries the provider's settings allow for this kind of failure. */
  limit: number;
  /** The wait that the provider asked for. */
  afterMs?: number | undefined;
}

/** An editor that has gone may be back in a moment. */
export const whileEditorReloads: Retry = { limit: 8, afterMs: 3000 };

export class ModelError extends Error {
  /** The size of the context, where a provider names it as it refuses a request for being larger. */
  contextWindow?: number | undefined;

  constructor(
    message: string,
    readonly kind: ErrorKind,
    /** Absent where trying again cannot help. */
    readonly retry?: Retry,
  ) {
    super(message);
  }
}

export const isOverflow = (error: unknown): error is ModelError =>
  error instanceof ModelError && error.kind === 'contextWindowExceeded';

/** It is not tried again, as the next would most likely be the same. */
export const overlongReply = (limit: string) =>
  new ModelError(`The model's reply was stopped at the limit of ${limit}. None of its calls has run.`, 'other');
