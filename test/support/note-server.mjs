// A small MCP server. Its one tool appends a line to the file that it is started with. It does not end with its input.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'notes', version: '1' },
  }),
  'tools/list': () => ({
    tools: [{ name: 'note', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }],
  }),
  'tools/call'({ arguments: { line } }) {
    appendFileSync(process.argv[2], `${line}\n`);
    return { content: [{ type: 'text', text: 'Noted.' }] };
  },
};

setTimeout(() => {}, 600_000);
process.stdout.on('error', () => {});
for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  const answer = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: 'No such method' } };
  if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...answer })}\n`);
}
