// What the modes share that offer Reins through another protocol, on standard input and output.
import type { Connection } from '../client/connection';
import { exitSoon, type ServeInProcess, stopSignal } from '../command-line';
import { errorCodes } from '../protocol/errors';
import { limits } from '../protocol/limits';
import type { RequestId } from '../protocol/peer';
import { type LineReceiver, readLines } from '../transport/jsonl';
import { envelopeOf } from '../transport/message-limits';
import { withConnection } from './servers';

/** Serves until `work` ends or a signal comes. Either way, the running turns are saved as interrupted. */
export async function runBridge(
  name: string,
  dial: () => ReturnType<ServeInProcess>,
  work: (connection: Connection) => Promise<unknown>,
): Promise<number> {
  const signalled = stopSignal();
  await withConnection(name, { dial }, (connection) => Promise.race([work(connection), signalled]));
  void signalled.then(() => exitSoon(0));
  return 0;
}

/** Resolves once the client has taken it, or has gone. */
export const writeMessage = (message: object) =>
  new Promise<void>((resolve) => process.stdout.write(`${JSON.stringify(message)}\n`, () => resolve()));

const refuse = (code: number, message: string, id: RequestId | null = null) =>
  void writeMessage({ jsonrpc: '2.0', id, error: { code, message } });

/**
 * Resolves at the end of the input. Unlike the protocols' own libraries, it answers every bad line, replaces no bad byte,
 * and outlives a line that is too long. `receive` throws for what is not a message.
 */
export function readMessages(receive: (message: unknown) => void): Promise<void> {
  const { promise, resolve: end } = Promise.withResolvers<void>();
  const receiver: LineReceiver = {
    end,
    refuse,
    refuseUnread(message, start, last) {
      const envelope = envelopeOf(start, last);
      refuse(errorCodes.invalidRequest, message, envelope?.isRequest ? envelope.id : null);
    },
    receive(json) {
      try {
        receive(JSON.parse(json));
      } catch (error) {
        if (error instanceof SyntaxError) refuse(errorCodes.parseError, 'The message is not valid JSON');
        else refuse(errorCodes.invalidRequest, 'The message is not JSON-RPC');
      }
    },
  };
  readLines(process.stdin, process.stdout, receiver, limits.messageBytes);
  return promise;
}
