import {
  AbstractMessageReader,
  createMessageConnection,
  type DataCallback,
  Message,
  type MessageConnection,
  ResponseError,
} from 'vscode-jsonrpc/node';
import { ConnectionClosed, errorCodes, messageOf, RpcError } from '../protocol/errors';
import type { Peer, PeerHandlers, RequestId } from '../protocol/peer';
import { envelopeOf, excessOf } from './message-limits';
import { Outbox } from './outbox';

class Inbox extends AbstractMessageReader {
  deliver: DataCallback = () => {};

  listen(callback: DataCallback) {
    this.deliver = callback;
    return { dispose() {} };
  }
}

/** Queued behind the last real message, so that the connection closes only once all of them are handled. */
const endOfInput = { jsonrpc: '2.0', method: 'endOfInput' };

/** The limits are on what a client sends: a server refuses the excess, and a client does not send it. */
export type Side = 'client' | 'server';

/** JSON-RPC over any carrier of whole messages. The carrier calls `receive` and `end`. */
export class RpcPeer implements Peer {
  readonly #inbox = new Inbox();
  readonly #outbox: Outbox;
  readonly #connection: MessageConnection;
  #handlers?: PeerHandlers;
  #incomingId: RequestId = -1;
  #closed = false;

  constructor(
    send: (messages: string[]) => void,
    private readonly side: Side,
  ) {
    this.#outbox = new Outbox(send, side === 'client' ? excessOf : undefined);
    this.#connection = createMessageConnection(this.#inbox, this.#outbox, undefined, {
      messageStrategy: {
        handleMessage: (message, handle) => {
          if (message === endOfInput) return this.#close();
          if (Message.isRequest(message)) this.#incomingId = message.id as RequestId;
          return handle(message);
        },
      },
    });
  }

  listen(handlers: PeerHandlers): void {
    this.#handlers = handlers;
    this.#connection.onNotification((method, params) => handlers.notification(method, params));
    this.#connection.onRequest(async (method, params) => {
      try {
        return await handlers.request(method, params, this.#incomingId);
      } catch (error) {
        if (error instanceof RpcError) throw new ResponseError(error.code, error.message, error.data);
        throw new ResponseError(errorCodes.internalError, messageOf(error));
      }
    });
    this.#connection.listen();
  }

  request(method: string, params: unknown) {
    const reply = this.#send(method, params);
    return { id: this.#outbox.lastRequestId, reply };
  }

  notify(method: string, params: unknown): void {
    if (!this.#closed) void this.#connection.sendNotification(method, params);
  }

  receive(json: string): void {
    const excess = this.side === 'server' && excessOf(json);
    if (excess) {
      this.refuseUnread(excess, json);
      return;
    }
    let message: Message & { id?: unknown; method?: string };
    try {
      message = JSON.parse(json);
    } catch {
      this.refuse(errorCodes.parseError, 'The message is not valid JSON');
      return;
    }
    if (Message.isNotification(message)) {
      // vscode-jsonrpc gives these meanings of its own, and throws on malformed ones.
      if (!message.method.startsWith('$/')) this.#inbox.deliver(message);
    } else if (Message.isRequest(message) || Message.isResponse(message)) {
      this.#inbox.deliver(message);
    } else {
      this.refuse(errorCodes.invalidRequest, 'The message is not a request, a response or a notification');
    }
  }

  /** Answers input that never reaches a handler. */
  refuse(code: number, message: string, id: RequestId | null = null): void {
    void this.#outbox.write({ jsonrpc: '2.0', id, error: { code, message } } as Message);
  }

  /** Fails the request that a message makes or answers, going by the two ends of its text. */
  refuseUnread(message: string, start: string, end = start): void {
    const code = errorCodes.invalidRequest;
    const envelope = envelopeOf(start, end);
    this.refuse(code, message, envelope?.isRequest ? envelope.id : null);
    if (envelope?.isRequest === false)
      this.#inbox.deliver({ jsonrpc: '2.0', id: envelope.id, error: { code, message } } as Message);
  }

  end(): void {
    if (!this.#closed) this.#inbox.deliver(endOfInput);
  }

  async #send(method: string, params: unknown): Promise<unknown> {
    try {
      return await this.#connection.sendRequest(method, params);
    } catch (error) {
      if (this.#closed) throw new ConnectionClosed('The connection has closed.');
      throw error instanceof ResponseError ? new RpcError(error.code, error.message, error.data) : error;
    }
  }

  #close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#handlers?.closed();
    this.#connection.dispose();
  }
}
