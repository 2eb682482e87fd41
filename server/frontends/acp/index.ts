import { Readable, Writable } from 'node:stream';
import { MessageTooLargeError, ndJsonStream } from '@agentclientprotocol/sdk/unstable';
import { parseCommandLine, type ServeInProcess } from '../../command-line';
import { limits } from '../../protocol/limits';
import { runBridge } from '../bridge';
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
  return runBridge('reins_acp', dial, async (connection) => {
    const input = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
    const stream = ndJsonStream(Writable.toWeb(process.stdout), input, { maxMessageBytes: limits.messageBytes });
    const { closed, signal } = reinsAgent(connection).connect(stream);
    await closed;
    if (signal.reason instanceof MessageTooLargeError) throw signal.reason;
  });
}
