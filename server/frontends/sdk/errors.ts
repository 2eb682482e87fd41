import type { ErrorKind, Turn } from './protocol';

/** The base of the SDK's errors, and itself the error for a wrong argument. */
export class ReinsError extends Error {
  override name = 'ReinsError';
}

/** The server cannot be started or reached, or is gone. A request on its way may or may not have been carried out. */
export class ConnectionError extends ReinsError {
  override name = 'ConnectionError';
}

/** The server has refused a request. `code` is that of JSON-RPC. */
export class RequestError extends ReinsError {
  override name = 'RequestError';

  constructor(
    message: string,
    readonly code: number,
    readonly data: unknown,
  ) {
    super(message);
  }
}

type NameOf<Kind> = Kind extends string ? Kind : keyof Kind;

/** The message has the provider's own words. What the turn had changed stays, and can be undone. */
export class TurnFailedError extends ReinsError {
  override name = 'TurnFailedError';
  readonly kind: NameOf<ErrorKind>;
  readonly details: string | null;

  constructor(readonly turn: Turn) {
    super(turn.error?.message);
    const kind = turn.error?.codexErrorInfo ?? 'other';
    this.kind = typeof kind === 'string' ? kind : (Object.keys(kind)[0] as NameOf<ErrorKind>);
    this.details = turn.error?.additionalDetails ?? null;
  }
}

/** The turn was stopped by something other than the run's own signal. */
export class TurnInterruptedError extends ReinsError {
  override name = 'TurnInterruptedError';

  constructor(readonly turn: Turn) {
    super('The turn was interrupted.');
  }
}

/** The turn has completed, and its answer, `text`, does not fit the schema. */
export class OutputError extends ReinsError {
  override name = 'OutputError';

  constructor(
    problem: string,
    readonly turn: Turn,
    readonly text: string,
  ) {
    super(`The answer does not fit the output schema: ${problem}`);
  }
}
