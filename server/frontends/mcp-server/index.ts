import { parseJSONRPCMessage, type Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { parseCommandLine, type ServeInProcess } from '../../command-line';
import { readMessages, runBridge, writeMessage } from '../bridge';
import { Calls } from './calls';
import { Folders } from './folders';
import { toolServer } from './tools';

export const usage = `Usage: reins mcp-server [--root DIR]...

Offers the tools "reins" and "reins-reply" to an MCP client, on standard input and output.
A call can ask for tighter permissions than config.toml and -c give, and never for looser ones.

  --root DIR              A folder in which calls may write. By default, the one that the server starts in.`;

export function run(args: string[], serve: ServeInProcess): Promise<number> {
  const { values, overrides } = parseCommandLine(args, { root: { type: 'string', multiple: true } });
  const folders = new Folders(values.root ?? []);
  return runBridge(
    'reins_mcp_server',
    () => serve(overrides),
    (connection) =>
      new Promise((ended) => {
        const calls = new Calls(connection, folders);
        const transport: Transport = {
          start: async () => void readMessages((json) => transport.onmessage?.(parseJSONRPCMessage(json))).then(ended),
          send: writeMessage,
          close: async () => transport.onclose?.(),
        };
        serveStdio(({ era }) => toolServer(calls, era), { transport });
      }),
  );
}
