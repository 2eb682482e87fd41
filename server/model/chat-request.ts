// A request in the Chat Completions format.
import { argumentsOf, type ChatThinking, isToolCall, type ModelInput, type Part, partsOf, textOf } from './history';
import type { WireFormat } from './model';
import type { Quirk } from './quirks';

interface ChatMessage extends ChatThinking {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string | object[];
  tool_calls?: object[];
  tool_call_id?: string;
}

export const chatBody: WireFormat['body'] = (
  { model, instructions, tools, textOnly, effort, outputSchema },
  input,
  { quirks, cachesOnRequest },
) => ({
  model,
  messages: [{ role: 'system', content: instructions }, ...chatMessages(input, quirks).map(withThinkingInContent)],
  ...(tools.length > 0 && {
    tools: tools.map(({ name, description, parameters }) => ({
      type: 'function',
      function: { name, description, parameters },
    })),
    ...(textOnly && { tool_choice: 'none' }),
  }),
  ...(effort && { reasoning_effort: effort }),
  ...(outputSchema && {
    response_format: { type: 'json_schema', json_schema: { name: 'answer', strict: true, schema: outputSchema } },
  }),
  ...(cachesOnRequest && { cache_control: { type: 'ephemeral' } }),
  stream: true,
  ...(!quirks.has('noStreamOptions') && { stream_options: { include_usage: true } }),
});

/** Neighbours of one role become one message, since many models' templates insist that roles alternate. */
function chatMessages(input: ModelInput[], quirks: ReadonlySet<Quirk>): ChatMessage[] {
  const messages: ChatMessage[] = [];
  /** Held back until a run of tool messages ends, which cannot carry images themselves. */
  let userParts: Part[] = [];
  const startAssistant = (content: string) =>
    messages.push({ role: 'assistant', content, ...(quirks.has('alwaysReasoning') && { reasoning_content: '' }) });
  const flushUser = () => {
    if (userParts.length === 0) return;
    if (quirks.has('noUserAfterTool') && messages.at(-1)?.role === 'tool') startAssistant('I have the results.');
    messages.push({ role: 'user', content: userContent(userParts) });
    userParts = [];
  };
  const assistant = (): ChatMessage => {
    flushUser();
    if (messages.at(-1)?.role !== 'assistant') startAssistant('');
    return messages.at(-1) as ChatMessage;
  };

  for (const item of input) {
    if (item.type === 'message' && item.role === 'user') {
      userParts.push(...item.content);
    } else if (item.type === 'message') {
      const message = assistant();
      message.content = [message.content, textOf(item.content)].filter(Boolean).join('\n\n');
    } else if (item.type === 'reasoning') {
      addThinking(assistant(), item.chatFields ?? {});
    } else if (isToolCall(item)) {
      const message = assistant();
      message.tool_calls ??= [];
      message.tool_calls.push({
        id: item.call_id,
        type: 'function',
        function: { name: item.name, arguments: argumentsOf(item) },
        ...item.chatFields,
      });
    } else if ('output' in item) {
      messages.push({
        role: 'tool',
        tool_call_id: item.call_id,
        content: textOf(item.output, '\n') || 'See the image below.',
      });
      userParts.push(...partsOf(item).filter((part) => part.image_url));
    }
  }
  flushUser();
  return messages;
}

/** A response may think more than once: a signature can follow the text. */
function addThinking(message: ChatThinking, { reasoning_details: details, ...texts }: ChatThinking): void {
  if (details) message.reasoning_details = [...(message.reasoning_details ?? []), ...details];
  for (const field of Object.keys(texts) as (keyof typeof texts)[])
    message[field] = (message[field] ?? '') + texts[field];
}

function withThinkingInContent({ thinking, ...message }: ChatMessage): ChatMessage {
  if (!thinking) return message;
  const said = message.content ? [{ type: 'text', text: message.content }] : [];
  return { ...message, content: [{ type: 'thinking', thinking: [{ type: 'text', text: thinking }] }, ...said] };
}

function userContent(parts: Part[]): ChatMessage['content'] {
  if (!parts.some((part) => part.image_url)) return textOf(parts, '\n\n');
  return parts.map(({ text, image_url: url }) =>
    url ? { type: 'image_url', image_url: { url } } : { type: 'text', text },
  );
}
