import { PassThrough } from 'node:stream';
import type { AnyMessage } from '@agentclientprotocol/sdk/unstable';
import { parseCommandLine, type ServeInProcess } from '../../command-line';
import { readMessages, runBridge, writeMessage } from '../bridge';
import { withConnection } from '../servers';
import { reinsAgent } from './agent';
import { askForKey } from './sign-in';

export const usage = `Usage: reins acp

Serves the Agent Client Protocol on standard input and output, for Zed, JetBrains, Neovim and other editors.

  --ask-key               Ask for the provider's API key, and save it. Editors run this to sign in.`;

export function run(args: string[], serve: ServeInProcess): Promise<number> {
  const { values, overrides } = parseCommandLine(args, { 'ask-key': { type: 'boolean' } });
  const dial = () => serve(overrides);
  if (values['ask-key']) return withConnection('reins_acp', { dial }, askForKey);
  return runBridge('reins_acp', dial, (connection) => {
    const input = new PassThrough({ objectMode: true });
    void readMessages((json) => input.write(asMessage(json))).then(() => input.end());
    const readable = ReadableStream.from<AnyMessage>(input);
    return reinsAgent(connection).connect({ readable, writable: new WritableStream({ write: writeMessage }) }).closed;
  });
}

/** The library checks the fields. ACP has no batches. */
function asMessage(json: unknown): AnyMessage {
  if (typeof json !== 'object' || !json || Array.isArray(json)) throw new TypeError('A message is an object.');
  return json as AnyMessage;
}
