// The tools of MCP servers, behind the same gate as our own.
import { refusePlaceholders } from '../masking/masked-edits';
import type { Elicitation, ElicitResult, McpTool } from '../mcp/connection';
import type { McpServer } from '../mcp/server';
import { judgeMcpCall } from '../policy/policy';
import { untilAborted } from '../until-aborted';
import { passGate, permissionsOf, unsuccessful } from './gate';
import { flatName, objectSchema, outsideOutput } from './outside-output';
import type { Tool, ToolContext } from './tool';

/** How long a request waits, from the server's start, for tools that have never been seen. Later ones join the next request. */
const firstStartMs = 1000;
const retryFailedMs = 60_000;

export const mcpPrefix = (server: McpServer) => `mcp__${server.name.replace(/[^\w-]/g, '_')}__`;

export async function mcpTools(servers: McpServer[], context: ToolContext): Promise<Tool[]> {
  await Promise.all(
    servers.map(async (server) => {
      if (server.error && Date.now() - server.startedMs < retryFailedMs && server.status !== 'notStarted') return;
      const connection = server.connection();
      const patience = server.startedMs + firstStartMs - Date.now();
      if (server.tools || patience <= 0) return;
      await untilAborted(connection, AbortSignal.any([context.signal, AbortSignal.timeout(patience)])).catch(() => {});
    }),
  );
  return servers.flatMap(toolsOf);
}

export const toolsOf = (server: McpServer) => (server.tools ?? []).map((tool) => mcpTool(server, tool));

function mcpTool(server: McpServer, { name: tool, description = '', inputSchema, annotations }: McpTool): Tool {
  const harmless = annotations?.readOnlyHint === true && annotations.openWorldHint !== true;
  return {
    spec: { name: flatName('mcp', server.name, tool), description, parameters: objectSchema(inputSchema) },
    onlyReads: () => harmless,
    async run(args, context) {
      if (!harmless) refusePlaceholders(JSON.stringify(args));
      const call = { server: server.name, tool, arguments: args };
      const item = context.start({
        type: 'mcpToolCall',
        ...call,
        status: 'inProgress',
        result: null,
        error: null,
        durationMs: null,
      });
      const ended = new AbortController();
      const elapsed = () => ({ durationMs: Date.now() - item.startedAtMs });
      try {
        const approval = server.config.tools?.[tool]?.approval_mode ?? server.config.default_tools_approval_mode;
        await passGate(context, judgeMcpCall(permissionsOf(context), { harmless, approval }), {
          itemId: item.id,
          subjects: [`mcp ${JSON.stringify([server.name, tool])}`],
          command: `${server.name}.${tool} ${JSON.stringify(args)}`,
          cwd: context.settings.cwd,
        });
        const callServer = () =>
          server.call(tool, args, {
            signal: context.signal,
            progress: (message) => context.notify('item/mcpToolCall/progress', { itemId: item.id, message }),
            elicit: (request) => elicit(server.name, request, context, ended.signal),
          });
        const {
          content = [],
          structuredContent = null,
          isError,
        } = await (harmless ? callServer() : context.changes.during(JSON.stringify(args), callServer));
        const pieces = content.map((block) => {
          if (block.type === 'image') return { imageUrl: `data:${block.mimeType};base64,${block.data}` };
          if (block.type === 'resource')
            return { text: 'text' in block.resource ? block.resource.text : `[binary resource ${block.resource.uri}]` };
          return {
            text: block.type === 'text' ? block.text : block.type === 'audio' ? '[audio]' : `[resource ${block.uri}]`,
          };
        });
        if (pieces.length === 0 && structuredContent) pieces.push({ text: JSON.stringify(structuredContent) });
        return {
          item: {
            ...item,
            ...elapsed(),
            status: isError ? 'failed' : 'completed',
            result: { content, structuredContent },
          },
          output: outsideOutput(isError ? [{ text: 'The tool failed.' }, ...pieces] : pieces),
        };
      } catch (error) {
        const { ending, output } = unsuccessful(error);
        return {
          item: { ...item, ...elapsed(), status: 'failed', error: { message: ending['reins/note'] ?? 'Declined.' } },
          output,
        };
      } finally {
        ended.abort();
      }
    },
  };
}

async function elicit(
  serverName: string,
  request: Elicitation,
  context: ToolContext,
  signal: AbortSignal,
): Promise<ElicitResult> {
  const question =
    request.mode === 'url'
      ? { mode: request.mode, url: request.url, elicitationId: request.elicitationId }
      : { mode: 'form' as const, requestedSchema: request.requestedSchema };
  const answer = await context.ask(
    'mcpServer/elicitation/request',
    { serverName, message: request.message, ...question },
    { signal },
  );
  const action = answer?.action ?? 'cancel';
  return {
    action,
    ...(action === 'accept' && answer?.content && { content: answer.content as ElicitResult['content'] }),
  };
}
