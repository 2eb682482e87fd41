// A request in the terms of an editor's language model API, which has no system role and no answer formats.
import type { EditorMessage } from '../protocol/editor-models';
import { argumentsOf, isToolCall, type ModelInput, type Part, textOf } from './history';
import type { ModelRequest } from './model';

type EditorPart = EditorMessage['parts'][number];
type Content = Extract<EditorPart, { type: 'text' | 'image' }>;

export function editorRequest(
  { model, instructions, tools, textOnly, outputSchema }: ModelRequest,
  input: ModelInput[],
) {
  const messages: EditorMessage[] = [];
  /** Neighbours of one role become one message, but the results of calls must have theirs to themselves. */
  const add = (role: EditorMessage['role'], part: EditorPart) => {
    const last = messages.at(-1);
    if (last?.role === role && (last.parts[0]?.type === 'result') === (part.type === 'result')) last.parts.push(part);
    else messages.push({ role, parts: [part] });
  };

  add('user', { type: 'text', text: instructions });
  for (const item of input) {
    if (item.type === 'message') {
      for (const part of contentOf(item.content)) add(item.role, part);
    } else if (isToolCall(item)) {
      add('assistant', { type: 'call', callId: item.call_id, name: item.name, input: JSON.parse(argumentsOf(item)) });
    } else if ('output' in item) {
      add('user', { type: 'result', callId: item.call_id, content: contentOf(item.output) });
    }
  }
  if (outputSchema)
    add('user', { type: 'text', text: `Answer with bare JSON that fits this schema: ${JSON.stringify(outputSchema)}` });

  // Leaving the tools out is the only way to forbid them.
  const offered = textOnly ? [] : tools;
  return {
    model,
    messages,
    tools: offered.map(({ name, description, parameters }) => ({ name, description, inputSchema: { ...parameters } })),
  };
}

function contentOf(content: string | Part[]): Content[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  return content.map((part) => {
    const [, mimeType, base64] = /^data:([^;,]+);base64,(.*)$/s.exec(part.image_url ?? '') ?? [];
    if (mimeType && base64) return { type: 'image', mimeType, base64 };
    return { type: 'text', text: part.image_url ? `[an image at ${part.image_url}]` : textOf([part]) };
  });
}
