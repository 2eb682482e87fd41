import {
  argumentsOf,
  assistantMessage,
  type HistoryItem,
  isJsonObject,
  isToolCall,
  type ModelInput,
  type Part,
  type ToolCall,
  type ToolOutput,
  textOf,
  textPart,
  toolOutput,
} from './history';
import type { Quirk } from './quirks';

export interface Recipient {
  origin: string;
  freeformTools: boolean;
  /** It caches a prompt only when asked to. */
  cachesOnRequest: boolean;
  quirks: ReadonlySet<Quirk>;
  /** Images that it cannot take, and outputs whose sealed parts it cannot. */
  refused: WeakSet<object>;
  /** The namespace in which the provider wants all tools, if it wants one. */
  namespace: string | undefined;
}

const unanswered =
  'The turn ended before this call had a result. It may not have run, or may have run in part or in full. Check before you repeat it.';

/**
 * The history as one model can take it, whatever crashes, interrupts and changes of model lie behind: each call has one
 * output before the next user message, no output lacks its call, and nothing sealed by another model is left.
 */
export function repairHistory(history: readonly HistoryItem[], recipient: Recipient): ModelInput[] {
  const input: ModelInput[] = [];
  /** Outputs are stored as they come, and sent in the order of their calls. */
  const waiting = new Map<string, { call: ToolCall; output?: ToolOutput['output'] }>();
  let answering = false;
  const answerWaiting = () => {
    for (const { call, output = unanswered } of waiting.values()) input.push(toolOutput(call, output));
    waiting.clear();
    answering = false;
  };
  const { refused } = recipient;
  const content = (parts: Part[]) =>
    parts.map((part) => (part.image_url && refused.has(part) ? textPart('[an image, which could not be sent]') : part));

  let sameOrigin = true;
  // Bare reasoning only points into a store that we do not use, and the ids of the outputs after it point at it.
  let afterBareReasoning = false;
  for (const item of history) {
    if (answering && !('output' in item)) answerWaiting();
    if (item.type === 'reasoning')
      afterBareReasoning = !(item.encrypted_content || item.content?.length || item.chatFields);
    const own = sameOrigin && !afterBareReasoning && !refused.has(item);
    if (item.type === 'origin') {
      sameOrigin = item.origin === recipient.origin;
      afterBareReasoning = false;
    } else if (item.type === 'message' && item.role === 'user') {
      answerWaiting();
      input.push({ type: 'message', role: 'user', content: content(item.content) });
    } else if (item.type === 'message') {
      // As plain text: Ollama, for one, knows no part for a refusal.
      const phase = sameOrigin ? item.phase : undefined;
      input.push(own ? item : { ...assistantMessage(textOf(item.content)), phase });
    } else if (isToolCall(item)) {
      if (waiting.has(item.call_id)) continue;
      const call = { ...adaptCall(item, own, recipient), ...namesOf(item, sameOrigin, input.length, recipient) };
      waiting.set(item.call_id, { call });
      input.push(call);
    } else if ('call_id' in item) {
      const entry = waiting.get(item.call_id);
      if (entry) entry.output ??= typeof item.output === 'string' ? item.output : content(item.output);
      answering ||= entry !== undefined;
    } else if (own && item.type !== 'compaction') {
      input.push(item);
    }
  }
  answerWaiting();
  return input;
}

function adaptCall(call: ToolCall, own: boolean, { freeformTools }: Recipient): ToolCall {
  const { call_id, name } = call;
  if (call.type === 'custom_tool_call' && freeformTools)
    return own ? call : { type: call.type, call_id, name, input: call.input };
  // Some servers parse the arguments of earlier calls, and would refuse the thread for ever over a malformed one.
  const args = argumentsOf(call);
  if (!hasValidArguments(call))
    return { type: 'function_call', call_id, name, arguments: JSON.stringify({ malformed: args }) };
  return own && call.type === 'function_call' ? call : { type: 'function_call', call_id, name, arguments: args };
}

/** Providers check these in earlier calls too: a name that a model made up, and an id that another provider gave. */
const namesOf = ({ call_id, name }: ToolCall, sameOrigin: boolean, position: number, { namespace }: Recipient) => ({
  // Nine letters and digits, the only form that every provider takes.
  call_id: sameOrigin ? call_id : `call${position.toString(36).padStart(5, '0')}`,
  name: name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
  // The user may have gone from a key to a ChatGPT plan, or back.
  namespace,
});

const checked = new WeakMap<ToolCall, boolean>();

function hasValidArguments(call: ToolCall): boolean {
  if (!checked.has(call)) checked.set(call, isJsonObject(argumentsOf(call)));
  return checked.get(call) as boolean;
}
