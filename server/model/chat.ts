// The stream of the Chat Completions API, as the many servers that imitate it send it.

import type { ChatCompletionChunk } from 'openai/resources/chat/completions';
import type { CompletionUsage } from 'openai/resources/completions';
import { limits } from '../protocol/limits';
import { chatBody } from './chat-request';
import { assistantMessage, type ChatThinking, isJsonObject, type ToolCall, textOf } from './history';
import { type ModelEvent, type ModelResult, overlongReply, StreamFailure, type WireFormat } from './model';
import { wellFormed } from './well-formed';

type CallDelta = ChatCompletionChunk.Choice.Delta.ToolCall & { extra_content?: object };
type Chunk = { type: string; text?: string; thinking?: Chunk[] };
type Delta = Omit<ChatCompletionChunk.Choice.Delta, 'content'> & ChatThinking & { content?: string | Chunk[] | null };

/** Reasons to finish that tell of a fault in the server: Mistral's and OpenRouter's, and DeepSeek's two. */
const faults = ['error', 'insufficient_system_resource', 'aborted'];

export const chat: WireFormat = {
  path: '/chat/completions',
  body: chatBody,
  reader: (onEvent) => new ChatReader(onEvent),
};

class ChatReader {
  #text = '';
  #thinking: ChatThinking | undefined;
  readonly #calls: (Extract<ToolCall, { type: 'function_call' }> & { index?: number })[] = [];
  #finish: string | undefined;
  #usage: CompletionUsage | undefined;

  constructor(private readonly onEvent: (event: ModelEvent) => void) {}

  read(chunk: ChatCompletionChunk): undefined {
    // Usage comes after the finish reason, in a chunk with no choice.
    const [choice] = chunk.choices ?? [];
    const delta: Delta = choice?.delta ?? {};
    this.#usage = chunk.usage ?? this.#usage;
    this.#finish = choice?.finish_reason || this.#finish;
    const content = delta.content ?? '';
    const thoughts = typeof content === 'string' ? [] : content.flatMap((part) => part.thinking ?? []);
    this.#think(thoughts.length > 0 ? { thinking: textOf(thoughts) } : delta);
    const text = textOf(content) || delta.refusal;
    if (text) {
      this.#endThinking('message');
      this.#text += text;
      this.onEvent({ type: 'text', delta: text });
    }
    for (const call of delta.tool_calls ?? []) this.#extendCall(call);
  }

  end(): ModelResult | undefined {
    if (!this.#finish) return undefined;
    if (faults.includes(this.#finish)) throw new StreamFailure({ message: `the response failed (${this.#finish})` });
    this.#endThinking('message');
    if (this.#text) this.onEvent({ type: 'outputDone', output: assistantMessage(this.#text) });
    for (const { index: _, ...call } of this.#calls) this.onEvent({ type: 'outputDone', output: wellFormed(call) });
    const usage = this.#usage;
    return {
      usage: usage && {
        totalTokens: usage.total_tokens ?? 0,
        inputTokens: usage.prompt_tokens ?? 0,
        cachedInputTokens: usage.prompt_tokens_details?.cached_tokens ?? 0,
        outputTokens: usage.completion_tokens ?? 0,
        reasoningOutputTokens: usage.completion_tokens_details?.reasoning_tokens ?? 0,
      },
      cutShort: ['length', 'model_length', 'content_filter'].includes(this.#finish) ? this.#finish : undefined,
    };
  }

  #think(delta: ChatThinking): void {
    const field = delta.reasoning_content ? 'reasoning_content' : delta.thinking ? 'thinking' : 'reasoning';
    const text = delta[field];
    if (!text && !delta.reasoning_details?.length) return;
    this.#thinking ??= {};
    if (text) {
      this.#thinking[field] = (this.#thinking[field] ?? '') + text;
      this.onEvent({ type: 'reasoningText', index: 0, delta: text });
    }
    // OpenRouter streams signed blocks in pieces, and wants each back whole.
    for (const piece of delta.reasoning_details ?? []) {
      this.#thinking.reasoning_details ??= [];
      const last = this.#thinking.reasoning_details.at(-1);
      const part =
        piece.type === 'reasoning.summary' ? 'summary' : piece.type === 'reasoning.text' ? 'text' : undefined;
      if (part && last && last.type === piece.type && last.index === piece.index) {
        Object.assign(last, piece, { [part]: (last[part] ?? '') + (piece[part] ?? '') });
      } else {
        this.#thinking.reasoning_details.push(piece);
      }
    }
  }

  #endThinking(next: 'message' | 'call'): void {
    if (!this.#thinking) return;
    this.onEvent({ type: 'outputDone', output: { type: 'reasoning', chatFields: this.#thinking } });
    this.onEvent({ type: 'outputStarted', kind: next });
    this.#thinking = undefined;
  }

  /** Some servers give every call the same index, and some none. A new id starts a new call, as does a name after a whole one. */
  #extendCall({ index, id, function: piece, extra_content }: CallDelta): void {
    this.#endThinking('call');
    let call = this.#calls.findLast((each) => (id ? each.call_id === id : each.index === index));
    if (!call || (!id && piece?.name && isJsonObject(call.arguments))) {
      call = { type: 'function_call', index, call_id: id ?? '', name: '', arguments: '' };
      if (this.#calls.push(call) > limits.replyParts) throw overlongReply(`${limits.replyParts} calls`);
    }
    call.name ||= piece?.name ?? '';
    call.arguments +=
      typeof piece?.arguments === 'object' && piece.arguments
        ? JSON.stringify(piece.arguments)
        : (piece?.arguments ?? '');
    if (extra_content) call.chatFields = { extra_content };
  }
}
