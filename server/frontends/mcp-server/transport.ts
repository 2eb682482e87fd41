import { deserializeMessage, type JSONRPCMessage, type Transport } from '@modelcontextprotocol/server';
import { errorCodes } from '../../protocol/errors';
import { limits } from '../../protocol/limits';
import { LineSplitter } from '../../transport/lines';

/** Unlike the SDK's own, it answers a bad line, and outlives one that is too long. */
export class LineTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly ended = new Promise((resolve) => {
    process.stdin.on('end', resolve).on('error', resolve);
    process.stdout.on('error', resolve);
  });

  async start(): Promise<void> {
    const lines = new LineSplitter(limits.messageBytes, {
      line: (bytes) => this.#receive(bytes.toString().trim()),
      tooLong: () => refuse(errorCodes.invalidRequest, `A message may have ${limits.messageBytes} bytes at most.`),
    });
    process.stdin.on('data', (chunk: Buffer) => lines.push(chunk));
  }

  async send(message: JSONRPCMessage): Promise<void> {
    write(message);
  }

  async close(): Promise<void> {
    this.onclose?.();
  }

  #receive(line: string): void {
    let message: JSONRPCMessage;
    try {
      message = deserializeMessage(line);
    } catch (error) {
      if (!(error instanceof SyntaxError)) refuse(errorCodes.invalidRequest, 'The message is not JSON-RPC.');
      else if (line) refuse(errorCodes.parseError, 'The message is not valid JSON.');
      return;
    }
    this.onmessage?.(message);
  }
}

const write = (message: object) => void process.stdout.write(`${JSON.stringify(message)}\n`);

const refuse = (code: number, message: string) => write({ jsonrpc: '2.0', id: null, error: { code, message } });
