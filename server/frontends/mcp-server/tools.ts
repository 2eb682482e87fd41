import { McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { version } from '../../installation';
import type { Calls } from './calls';
import { Exchange } from './exchange';

const prompt = z.string().regex(/\S/, 'expected some text');

const common = {
  outputSchema: z.object({ threadId: z.string(), content: z.string() }),
  annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
};

// Strict, since a misspelt "approval-policy" would otherwise get looser permissions than were meant.
const startArguments = z.strictObject({
  prompt: prompt.describe('The task, with all that the agent must know. It does not see your conversation.'),
  cwd: z.string().optional().describe("The project's folder. By default, the server's."),
  model: z.string().optional().describe('By default, the one that the user has configured.'),
  sandbox: z
    .enum(['read-only', 'workspace-write', 'danger-full-access'])
    .optional()
    .describe("What it may write. By default, and at most, the user's setting."),
  'approval-policy': z
    .enum(['untrusted', 'on-request', 'never'])
    .optional()
    .describe(
      "When the user is asked: before each change, only to leave the sandbox, or never. By default, and at its loosest, the user's setting.",
    ),
});

const replyArguments = z.strictObject({
  threadId: z.string().describe('From an earlier result.'),
  prompt: prompt.describe('The next message.'),
});

export function toolServer(calls: Calls, era: 'legacy' | 'modern'): McpServer {
  const server = new McpServer({ name: 'reins', title: 'Reins', version });
  const exchange = new Exchange(server, calls, era);
  server.registerTool(
    'reins',
    {
      ...common,
      title: 'Reins',
      description:
        'Gives a task to Reins, a coding agent that reads a project, edits its files and runs commands in a sandbox. ' +
        'Returns its answer, and a threadId for reins-reply. It can take minutes.',
      inputSchema: startArguments,
    },
    (args, context) => exchange.serve(context, () => calls.start(args)),
  );
  server.registerTool(
    'reins-reply',
    {
      ...common,
      title: 'Reply to Reins',
      description: 'Sends another message to a Reins thread, which remembers all that came before. Returns its answer.',
      inputSchema: replyArguments,
    },
    (args, context) => exchange.serve(context, () => calls.reply(args)),
  );
  return server;
}
