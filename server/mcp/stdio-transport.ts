import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import spawn from 'cross-spawn';
import { errorCodes } from '../protocol/errors';
import { limits } from '../protocol/limits';
import { killTree } from '../sandbox/process';
import { unconfined } from '../sandbox/shell';
import { windowsEnvironment } from '../sandbox/windows';
import { LineSplitter } from '../transport/lines';
import { envelopeOf, tooLong } from '../transport/message-limits';

const farewellMs = 500;

/** Like the SDK's own, except that the server and all its children end with us, even after `kill -9`. */
export class StdioTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what it wrote to standard error, which is where it says why it failed. */
  lastWords = '';
  #child: ChildProcess | undefined;

  constructor(
    private readonly argv: string[],
    private readonly options: { cwd: string; env: NodeJS.ProcessEnv },
  ) {}

  async start(): Promise<void> {
    const [program, ...args] = unconfined(this.argv).argv;
    const child = spawn(program as string, args, {
      ...this.options,
      ...(process.platform === 'win32' && { env: windowsEnvironment(this.options.env) }),
      stdio: Array(4).fill('pipe'),
      detached: process.platform !== 'win32',
      windowsHide: true,
    });
    this.#child = child;
    const lines = new LineSplitter(limits.messageBytes, {
      line: (bytes) => this.#receive(bytes.toString()),
      tooLong: (start, end) => {
        const envelope = envelopeOf(start, end);
        const error = { code: errorCodes.internalError, message: tooLong };
        if (envelope?.isRequest === false) this.onmessage?.({ jsonrpc: '2.0', id: envelope.id, error });
        else this.onerror?.(new Error(tooLong));
      },
    });
    child.stdout?.on('data', (chunk) => lines.push(chunk));
    child.stderr?.on('data', (chunk) => {
      this.lastWords = (this.lastWords + chunk).slice(-500);
    });
    for (const stream of child.stdio) stream?.on('error', () => {});
    child.on('exit', () => killTree(child)).on('close', () => this.onclose?.());
    await once(child, 'spawn');
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin?.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    const child = this.#child;
    if (!child?.pid || child.exitCode !== null || child.signalCode) return;
    child.stdin?.end();
    const timer = setTimeout(killTree, farewellMs, child);
    await once(child, 'exit');
    clearTimeout(timer);
  }

  #receive(line: string): void {
    let message: JSONRPCMessage;
    try {
      message = deserializeMessage(line);
    } catch {
      // Servers print banners here.
      return;
    }
    this.onmessage?.(message);
  }
}
