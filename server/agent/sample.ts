import { setTimeout as sleep } from 'node:timers/promises';
import { type ToolCall, textOf } from '../model/history';
import { isOverflow, ModelError, type ModelEvent, type ModelRequest, type ToolSpec } from '../model/model';
import { findProvider } from '../model/providers';
import { contextWindowOf, modelRequest } from './context';
import { Reply } from './reply';
import { watchReply } from './reply-limits';
import type { AgentTurn } from './turn';

const firstDelayMs = 500;
const longestDelayMs = 30_000;
/** A provider that asks for more than this is out of reach for the turn. */
const longestRequestedDelayMs = 10 * 60_000;

interface Listener {
  take(event: ModelEvent): void;
  /** The attempt failed, and another follows. */
  breakOff(): void;
}

/** Gets one whole response, retrying in view of the user. */
export async function respond(turn: AgentTurn, request: ModelRequest, listener: Listener) {
  const provider = findProvider(turn.config, turn.settings.modelProvider);
  const warn = (message: string) => turn.warn(message);
  for (let retries = 0; ; retries++) {
    const watch = watchReply();
    const onEvent = (event: ModelEvent) => {
      watch(event);
      listener.take(event);
    };
    try {
      return await turn.models.respond(provider, request, { signal: turn.signal, warn, onEvent });
    } catch (error) {
      if (!(error instanceof ModelError) || !error.retry || retries >= error.retry.limit) throw error;
      // The jitter keeps threads that failed together from returning together.
      const backOff = Math.min(firstDelayMs * 2 ** retries, longestDelayMs) * (1 + Math.random() / 5);
      const delayMs = Math.max(error.retry.afterMs ?? 0, backOff);
      if (delayMs > longestRequestedDelayMs) throw error;
      listener.breakOff();
      const message = `Retrying in ${Math.ceil(delayMs / 1000)} s (${retries + 1} of ${error.retry.limit})`;
      turn.notify('error', {
        error: { message, codexErrorInfo: error.kind, additionalDetails: error.message },
        willRetry: true,
      });
      await sleep(delayMs, undefined, { signal: turn.signal });
    }
  }
}

/** The model's next reply, into the timeline. Its calls are returned only once it is whole, so none can run twice. */
export async function sample(
  turn: AgentTurn,
  tools: ToolSpec[],
  { hidesText, textOnly }: { hidesText: boolean; textOnly: boolean },
): Promise<ToolCall[]> {
  const reply = new Reply(turn, hidesText);
  const { usage, cutShort } = await respond(turn, { ...modelRequest(turn, tools), textOnly }, reply).catch((error) => {
    // The turn goes on after an overflow, so nothing of this reply may stay open.
    if (isOverflow(error)) reply.discard();
    throw error;
  });
  const calls = reply.finish();
  if (usage) turn.addUsage(usage, contextWindowOf(turn));
  if (cutShort) turn.warn(`The provider cut the response short (${cutShort}).`);
  if (calls.length === 0 && printsCall(turn, tools)) {
    turn.warn(
      `${turn.settings.model} wrote a tool call as text, so nothing ran. Choose a model that can call tools, and turn that on in ` +
        'its server: --jinja for llama.cpp, --enable-auto-tool-choice for vLLM.',
    );
  }
  return calls;
}

function printsCall({ history }: AgentTurn, tools: ToolSpec[]): boolean {
  const last = history.at(-1);
  const text = last?.type === 'message' && last.role === 'assistant' ? textOf(last.content) : '';
  const name = /"name":\s*"([\w-]+)",\s*"(?:arguments|parameters)"|<function=([\w-]+)|\[TOOL_CALLS\]([\w-]+)/
    .exec(text)
    ?.slice(1)
    .find(Boolean);
  return tools.some((tool) => tool.name === name);
}
