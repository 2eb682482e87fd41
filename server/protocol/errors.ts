export const errorCodes = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  overloaded: -32001,
} as const;

/** An error that crosses the wire with its code. */
export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

export const invalidRequest = (message: string) => new RpcError(errorCodes.invalidRequest, message);

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** The request may or may not have been carried out. */
export class ConnectionClosed extends Error {}

/** The server is there, and will not have this client. Trying again is of no use. */
export class ConnectionRefused extends Error {}
