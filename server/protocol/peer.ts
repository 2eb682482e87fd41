export type RequestId = number | string;

export interface PeerHandlers {
  /** Returns the result, or a promise of it. A thrown `RpcError` keeps its code. */
  request(method: string, params: unknown, id: RequestId): unknown;
  notification(method: string, params: unknown): void;
  /** Called after the last incoming message, and before unanswered requests are rejected. */
  closed(): void;
}

/** One end of a JSON-RPC connection, whatever carries it. */
export interface Peer {
  listen(handlers: PeerHandlers): void;
  request(method: string, params: unknown): { id: RequestId; reply: Promise<unknown> };
  notify(method: string, params: unknown): void;
}

/** A client's way to a server, and the means to end it. */
export interface Link {
  peer: Peer;
  /** Gives the cause, as a sentence. */
  closed: Promise<string>;
  /** A server that belongs to this link stops, and has saved its turns by the time that this returns. */
  close(): Promise<void>;
}
