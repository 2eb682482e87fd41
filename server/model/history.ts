// What the model is sent, in the shape of the Responses API's input items, with a few marks of our own.
// An item from a provider goes back to it whole, with any fields that are not named here.
import { isTooDeep } from '../protocol/json-depth';

export type Part = { type: string; text?: string; refusal?: string; image_url?: string; detail?: string };

export interface Message {
  type: 'message';
  role: 'user' | 'assistant';
  content: Part[];
  phase?: string | null;
  /** Ours: `input` is the user's own words, and the others are context that Reins keeps up to date. */
  kind?: 'input' | 'environment' | 'instructions' | 'skills';
}

/** Chat Completions servers differ in what they call reasoning. */
export interface ChatThinking {
  reasoning_content?: string;
  reasoning?: string;
  reasoning_details?: { index?: number; type?: string; text?: string; summary?: string }[];
  /** Mistral's, which travels as a part of the content. */
  thinking?: string;
}

export interface Reasoning {
  type: 'reasoning';
  summary?: { text: string }[] | null;
  content?: { text: string }[] | null;
  encrypted_content?: string | null;
  /** What a Chat Completions provider wants back on the assistant's message. */
  chatFields?: ChatThinking;
}

export interface WebSearch {
  type: 'web_search_call';
  action?: { query?: string; queries?: string[]; url?: string | null };
}

export type ToolCall = { call_id: string; name: string; namespace?: string | undefined; chatFields?: object } & (
  | { type: 'function_call'; arguments: string }
  | { type: 'custom_tool_call'; input: string }
);

export interface ToolOutput {
  type: 'function_call_output' | 'custom_tool_call_output';
  call_id: string;
  output: string | Part[];
}

/** What a model produces. */
export type Output = Message | Reasoning | WebSearch | ToolCall;
export type ModelInput = Output | ToolOutput;

export type HistoryItem =
  | ModelInput
  /** The outputs from here on come from this model, and their sealed parts mean nothing to any other. */
  | { type: 'origin'; origin: string }
  /** All before it gives way to the summary, and to at most `keptChars` of the user's own words. */
  | { type: 'compaction'; summary: string; keptChars: number };

/** For estimates. */
export const charsPerToken = 4;

export const textPart = (text: string): Part => ({ type: 'input_text', text });
/** vLLM insists on `detail`. */
export const imagePart = (url: string): Part => ({ type: 'input_image', image_url: url, detail: 'auto' });

export const userMessage = (text: string, kind?: Message['kind']): Message => ({
  type: 'message',
  role: 'user',
  content: [textPart(text)],
  ...(kind && { kind }),
});

export const assistantMessage = (text: string): Message => ({
  type: 'message',
  role: 'assistant',
  content: [{ type: 'output_text', text }],
});

export const textOf = (content: string | Part[], separator = '') =>
  typeof content === 'string' ? content : content.flatMap((part) => part.text ?? part.refusal ?? []).join(separator);

export const partsOf = (item: HistoryItem): Part[] =>
  item.type === 'message' ? item.content : 'output' in item && typeof item.output !== 'string' ? item.output : [];

export const toolOutput = (call: ToolCall, output: ToolOutput['output']): ToolOutput => ({
  type: `${call.type}_output`,
  call_id: call.call_id,
  output,
});

export const isToolCall = (item: { type: string }): item is ToolCall =>
  item.type === 'function_call' || item.type === 'custom_tool_call';

export const argumentsOf = (call: ToolCall) =>
  call.type === 'function_call' ? call.arguments : JSON.stringify({ input: call.input });

/** Keeps the start and the end. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = Math.ceil(length / 2);
  return `${text.slice(0, half)}\n[… ${text.length - 2 * half} characters omitted …]\n${text.slice(-half)}`.toWellFormed();
}

export function isJsonObject(text: string): boolean {
  try {
    const value = JSON.parse(text);
    return typeof value === 'object' && text.trimStart().startsWith('{') && !isTooDeep(value);
  } catch {
    return false;
  }
}
