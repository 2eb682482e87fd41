// Tools that the thread's client has defined, and runs itself.
import { refusePlaceholders } from '../masking/masked-edits';
import type { ClientTool } from '../protocol/threads';
import { flatName, objectSchema, outsideOutput } from './outside-output';
import type { Tool } from './tool';

type Definition = Exclude<ClientTool, { tools: unknown }>;

export const clientTools = (definitions: ClientTool[] = []): Tool[] =>
  definitions.flatMap((each) =>
    'tools' in each ? each.tools.map((tool) => clientTool(tool, each.name)) : clientTool(each, null),
  );

function clientTool({ name: tool, description, inputSchema }: Definition, namespace: string | null): Tool {
  return {
    spec: { name: namespace ? flatName(namespace, tool) : tool, description, parameters: objectSchema(inputSchema) },
    async run(args, context) {
      refusePlaceholders(JSON.stringify(args));
      const call = { namespace, tool, arguments: args };
      const item = context.start({
        type: 'dynamicToolCall',
        ...call,
        status: 'inProgress',
        contentItems: null,
        success: null,
        durationMs: null,
      });
      const answer = await context.changes.during(JSON.stringify(args), () =>
        context.ask('item/tool/call', { callId: item.id, ...call }),
      );
      const { contentItems, success } = answer ?? {
        success: false,
        contentItems: [{ type: 'inputText' as const, text: 'The client gave no result.' }],
      };
      return {
        item: {
          ...item,
          status: success ? 'completed' : 'failed',
          contentItems,
          success,
          durationMs: Date.now() - item.startedAtMs,
        },
        output: outsideOutput([...(success ? [] : [{ text: 'The tool failed.' }]), ...contentItems]),
      };
    },
  };
}
