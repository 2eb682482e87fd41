import { AbstractMessageWriter, type Message, type MessageWriter } from 'vscode-jsonrpc/node';
import { errorCodes, invalidRequest, messageOf } from '../protocol/errors';

/** Runs once the current event, and every promise that it settles, has been handled. */
export const afterThisEvent = (work: () => void) => queueMicrotask(() => process.nextTick(work));

const written = Promise.resolve();

// Valid in JSON, but some clients split lines on them.
const escapeLineSeparators = (json: string) => json.replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');

/**
 * Gathers the messages that one event produces and sends them together, responses first.
 * That is how a response precedes the notifications that its request caused, whatever order the handler worked in.
 */
export class Outbox extends AbstractMessageWriter implements MessageWriter {
  /** vscode-jsonrpc does not tell which id it gave a request. */
  lastRequestId = -1;
  #responses: string[] = [];
  #others: string[] = [];

  constructor(
    private readonly send: (messages: string[]) => void,
    /** Why the other end would refuse a message, if it would. */
    private readonly excessOf?: (json: string) => string | undefined,
  ) {
    super();
  }

  write({ jsonrpc: _, ...message }: Message & { method?: string; id?: unknown }): Promise<void> {
    const json = this.#serialize(message);
    if (this.#responses.length + this.#others.length === 0) afterThisEvent(() => this.#flush());
    if (message.method && typeof message.id === 'number') this.lastRequestId = message.id;
    (message.method ? this.#others : this.#responses).push(json);
    return written;
  }

  end(): void {}

  /** A request that cannot be sent throws. An answer gives way to an error, so that nobody waits for it. */
  #serialize(message: { method?: string; id?: unknown }): string {
    try {
      const json = escapeLineSeparators(JSON.stringify(message));
      const excess = this.excessOf?.(json);
      if (excess) throw invalidRequest(excess);
      return json;
    } catch (error) {
      if (message.method) throw error;
      return JSON.stringify({ id: message.id, error: { code: errorCodes.internalError, message: messageOf(error) } });
    }
  }

  #flush(): void {
    const messages = this.#responses.concat(this.#others);
    this.#responses = [];
    this.#others = [];
    this.send(messages);
  }
}
