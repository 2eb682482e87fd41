import { ConnectionClosed, ConnectionRefused, errorCodes, messageOf, RpcError } from '../protocol/errors';
import type { Notification, Params, Result, ServerRequest } from '../protocol/methods';
import type { Link, RequestId } from '../protocol/peer';
import type { Request } from './client';
import { setupWarningOf } from './notices';

export interface ConnectionOptions {
  dial(): Link | Promise<Link>;
  clientInfo: Params<'initialize'>['clientInfo'];
  /** For how long to go on dialling after a cut. By default, the first cut is the end. */
  reconnectMs?: number | undefined;
  /** The wait between two tries does not keep a Node process alive. */
  inBackground?: boolean;
}

export interface ConnectionListener {
  notification?(notification: Notification): void;
  /** Returns nothing for a request that is not this listener's. */
  request?(request: ServerRequest, id: RequestId): Promise<unknown> | undefined;
  /** The link is cut, and being dialled again. */
  lost?(cause: string): void;
  /** The new link has no subscriptions. */
  restored?(): void;
  /** For good, whether by `close` or not. */
  ended?(error: Error): void;
}

const retryMs = { first: 50, longest: 3000 };

/** A typed connection to an app server that outlasts cuts of its link. */
export class Connection {
  /** The answer to the latest handshake. */
  server!: Result<'initialize'>;
  readonly #listeners = new Set<ConnectionListener>();
  readonly #warned = new Set<(warning: string) => void>();
  readonly #unheard = new Set<string>();
  /** Waits while there is none. Rejects once the connection has ended. */
  #link!: Promise<Link>;
  #current: Link | undefined;
  #ending: Error | undefined;
  #wake = () => {};

  private constructor(private readonly options: ConnectionOptions) {}

  static async open(options: ConnectionOptions): Promise<Connection> {
    const connection = new Connection(options);
    connection.#link = connection.#connect();
    await connection.#link;
    return connection;
  }

  /** Waits out a cut. The listeners have been told of the new link by then. */
  get ready(): Promise<unknown> {
    return this.#link;
  }

  /** During a cut it waits. One that is cut off on its way fails with `ConnectionClosed`. */
  readonly request: Request = async (method, params) => {
    const link = await this.#link;
    return this.#ask(link, method, params) as never;
  };

  /** For a request that does no harm if it arrives twice: it is sent again after a cut. */
  readonly requestSurely: Request = (method, params) => this.retrying(() => this.request(method, params));

  async retrying<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof ConnectionClosed) || this.#ending) throw error;
      }
    }
  }

  /** Returns the means to stop listening. */
  listen(listener: ConnectionListener): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Tells of ignored or damaged files, and of MCP servers that fail: first what nobody has heard. Returns the means to stop. */
  onSetupWarning(warn: (warning: string) => void): () => void {
    for (const warning of this.#unheard) warn(warning);
    this.#unheard.clear();
    this.#warned.add(warn);
    return () => void this.#warned.delete(warn);
  }

  async close(): Promise<void> {
    this.#end(new ConnectionClosed('The connection has been closed.'));
    this.#wake();
    await this.#current?.close();
  }

  async #ask(link: Link, method: string, params: unknown): Promise<unknown> {
    try {
      return await link.peer.request(method, params).reply;
    } catch (error) {
      throw error instanceof ConnectionClosed ? new ConnectionClosed(await link.closed) : error;
    }
  }

  async #connect(): Promise<Link> {
    const link = await this.options.dial();
    this.#current = link;
    let isReady = false;
    link.peer.listen({
      request: (method, params, id) => {
        for (const listener of this.#listeners) {
          const answer = listener.request?.({ method, params } as ServerRequest, id);
          if (answer) return answer;
        }
        throw new RpcError(errorCodes.methodNotFound, `Unknown method ${method}`);
      },
      notification: (method, params) => this.#hear({ method, params } as Notification),
      closed: () => {
        if (!isReady || this.#ending) return;
        this.#link = this.#reconnect(link);
        this.#link.then(
          () => this.#tell((listener) => listener.restored?.()),
          (error) => this.#end(error),
        );
      },
    });
    try {
      if (this.#ending) throw this.#ending;
      this.server = (await this.#ask(link, 'initialize', { clientInfo: this.options.clientInfo })) as never;
    } catch (error) {
      await link.close();
      throw error;
    }
    link.peer.notify('initialized', {});
    isReady = true;
    return link;
  }

  async #reconnect(cut: Link): Promise<Link> {
    const { reconnectMs = 0 } = this.options;
    const deadline = Date.now() + reconnectMs;
    let cause = await cut.closed;
    if (reconnectMs > 0) this.#tell((listener) => listener.lost?.(cause));
    for (let pause = retryMs.first; Date.now() < deadline && !this.#ending; pause *= 2) {
      try {
        return await this.#connect();
      } catch (error) {
        cause = messageOf(error);
        if (error instanceof ConnectionRefused || this.#ending) break;
      }
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, Math.min(pause, retryMs.longest));
        if (this.options.inBackground) (timer as unknown as { unref(): void }).unref();
        this.#wake = () => resolve(clearTimeout(timer));
      });
    }
    // Before the waiting requests fail, so that they are not tried again.
    throw this.#end(new ConnectionClosed(cause));
  }

  #end(error: Error): Error {
    if (this.#ending) return this.#ending;
    this.#ending = error;
    this.#link = Promise.reject(error);
    this.#link.catch(() => {});
    this.#tell((listener) => listener.ended?.(error));
    return error;
  }

  #hear(notification: Notification): void {
    this.#tell((listener) => listener.notification?.(notification));
    const warning = setupWarningOf(notification);
    if (!warning) return;
    for (const warn of this.#warned) warn(warning);
    if (this.#warned.size === 0) this.#unheard.add(warning);
  }

  #tell(tell: (listener: ConnectionListener) => void): void {
    for (const listener of [...this.#listeners]) tell(listener);
  }
}
