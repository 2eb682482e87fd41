import { constants } from 'node:os';

/** A remote server may be out of reach. What is cut short then is put right as after a crash. */
const longestStopMs = 5000;
/** Ctrl+C reaches the whole process group, and a parent such as npm passes it on as well. */
const echoMs = 200;
/** Node ignores this signal, and Windows has none. */
const sigpipe = 13;

/** A signal adds its number to the last. Misuse is 2, as for every command. */
export const exitCodes = { failed: 1, misfit: 3, signal: 128 };

/** Ends a run with an exit code of its own. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly exitCode: number,
  ) {
    super(message);
  }
}

/** The first reason to end early: a signal, or output that nobody reads. */
export class Stop {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  #sinceMs = 0;

  watchProcess(): void {
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      process.on(name, () => {
        const exitCode = exitCodes.signal + constants.signals[name];
        if (name === 'SIGINT' && this.signal.aborted && Date.now() - this.#sinceMs > echoMs) process.exit(exitCode);
        this.request(new Failure(`Stopped by ${name}.`, exitCode));
      });
    }
    process.stdout.on('error', (error) => this.request(outputFailure(error)));
  }

  request(failure: Failure): void {
    if (this.signal.aborted) return;
    this.#sinceMs = Date.now();
    setTimeout(() => {
      console.error(`reins: ${failure.message} The server has not confirmed that the turn is over.`);
      process.exit(failure.exitCode);
    }, longestStopMs);
    this.#controller.abort(failure);
  }
}

export const outputFailure = ({ code, message }: NodeJS.ErrnoException) =>
  code === 'EPIPE'
    ? new Failure('Standard output was closed.', exitCodes.signal + sigpipe)
    : new Failure(`Cannot write to standard output: ${message}`, exitCodes.failed);
