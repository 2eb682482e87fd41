import { Connection, type ConnectionOptions } from '../../server/client/connection';
import { type ClientListener, HostClient } from '../../server/client/host-client';
import { ConnectionRefused, messageOf } from '../../server/protocol/errors';
import type { Link } from '../../server/protocol/peer';
import type { Source } from './sources';

const handshakeLimitMs = 30_000;

export interface AttachmentListener extends ClientListener {
  /** Again after each cut. */
  ready(client: HostClient): void;
  lost(cause: string): void;
  /** For good, and not by `close`. */
  failed(cause: string, how: 'neverReady' | 'refused' | 'ended'): void;
}

/** The use of one server, from the first dial to the end. It can be closed at any moment. */
export class Attachment {
  client: HostClient | undefined;
  #connection: Connection | undefined;
  #link: Link | undefined;
  #isClosed = false;
  #isRefused = false;
  readonly #opened: Promise<void>;

  constructor(
    private readonly source: Source,
    clientInfo: ConnectionOptions['clientInfo'],
    private readonly listener: AttachmentListener,
  ) {
    this.#opened = this.#open(clientInfo);
  }

  /** A server that does not end with its link goes on, unless `stopsServer` is set and it is ours. */
  async close({ stopsServer }: { stopsServer: boolean }): Promise<void> {
    this.#isClosed = true;
    await (this.#connection ?? this.#link)?.close();
    if (!stopsServer || !this.source.stop) return;
    await this.#opened;
    await this.source.stop();
  }

  async #open(clientInfo: ConnectionOptions['clientInfo']): Promise<void> {
    const { listener } = this;
    let silence: string | undefined;
    const deadline = setTimeout(() => {
      silence = `It did not answer within ${handshakeLimitMs / 1000} s.`;
      void this.#link?.close();
    }, handshakeLimitMs);
    try {
      const connection = await Connection.open({ ...this.source, dial: () => this.#dial(), clientInfo });
      if (this.#isClosed) return await connection.close();
      const client = new HostClient(connection, listener);
      [this.#connection, this.client] = [connection, client];
      connection.listen({
        lost: (cause) => !this.#isClosed && listener.lost(cause),
        restored: () => !this.#isClosed && listener.ready(client),
        ended: (error) => this.#fail(error.message, 'ended'),
      });
      listener.ready(client);
    } catch (error) {
      this.#fail(silence ?? messageOf(error), 'neverReady');
    } finally {
      clearTimeout(deadline);
    }
  }

  async #dial(): Promise<Link> {
    try {
      this.#link = await this.source.dial();
    } catch (error) {
      this.#isRefused = error instanceof ConnectionRefused;
      throw error;
    }
    if (this.#isClosed) void this.#link.close();
    return this.#link;
  }

  #fail(cause: string, how: 'neverReady' | 'ended'): void {
    if (!this.#isClosed) this.listener.failed(cause, this.#isRefused ? 'refused' : how);
  }
}
