// The Responses API, streamed and stateless.
import type { Response, ResponseOutputItem, ResponseStreamEvent } from 'openai/resources/responses/responses';
import { reasons } from './families';
import { isToolCall, type Output } from './history';
import { type ModelResult, StreamFailure, type WireFormat } from './model';
import { wellFormed } from './well-formed';

export const responses: WireFormat = {
  path: '/responses',

  body(
    { model, instructions, tools, textOnly, webSearch, effort, summary, outputSchema, cacheKey },
    input,
    { freeformTools, namespace },
  ) {
    const own = tools.map(({ name, description, parameters, freeform }) =>
      freeformTools && freeform
        ? { type: 'custom', name, description }
        : { type: 'function', name, description, parameters, strict: false },
    );
    return {
      model,
      instructions,
      tools: [
        ...(namespace && own.length > 0
          ? [{ type: 'namespace', name: namespace, description: "Tools on the user's machine.", tools: own }]
          : own),
        ...(webSearch ? [{ type: 'web_search', external_web_access: webSearch === 'live' }] : []),
      ],
      ...(textOnly && { tool_choice: 'none' }),
      input,
      ...((effort || reasons(model)) && {
        reasoning: { effort, summary: summary === 'none' ? undefined : summary },
        include: ['reasoning.encrypted_content'],
      }),
      ...(outputSchema && {
        text: { format: { type: 'json_schema', name: 'answer', strict: true, schema: outputSchema } },
      }),
      prompt_cache_key: cacheKey,
      store: false,
      stream: true,
    };
  },

  reader(onEvent) {
    let sawOutput = false;
    const report = (output: ResponseOutputItem) => {
      sawOutput = true;
      if (['message', 'reasoning', 'web_search_call'].includes(output.type) || isToolCall(output)) {
        onEvent({ type: 'outputDone', output: wellFormed(output as Output) });
      }
    };

    function read(event: ResponseStreamEvent): ModelResult | undefined {
      switch (event.type) {
        case 'response.output_text.delta':
        case 'response.refusal.delta':
          onEvent({ type: 'text', delta: event.delta });
          break;
        case 'response.reasoning_summary_text.delta':
          onEvent({ type: 'reasoningSummary', index: event.summary_index ?? 0, delta: event.delta });
          break;
        case 'response.reasoning_text.delta':
          onEvent({ type: 'reasoningText', index: event.content_index ?? 0, delta: event.delta });
          break;
        case 'response.output_item.added': {
          const { type } = event.item;
          onEvent({ type: 'outputStarted', kind: type === 'message' || type === 'reasoning' ? type : 'call' });
          break;
        }
        case 'response.output_item.done':
          report(event.item);
          break;
        case 'response.failed':
          throw new StreamFailure(event.response.error ?? { message: 'the response failed' });
        case 'error':
          throw new StreamFailure(event);
        case 'response.completed':
        case 'response.incomplete':
          if (!sawOutput) event.response.output?.forEach(report);
          return resultOf(event.response);
      }
      return undefined;
    }
    return { read, end: () => undefined };
  },
};

function resultOf({ usage, incomplete_details }: Response): ModelResult {
  return {
    usage: usage
      ? {
          totalTokens: usage.total_tokens ?? 0,
          inputTokens: usage.input_tokens ?? 0,
          cachedInputTokens: usage.input_tokens_details?.cached_tokens ?? 0,
          outputTokens: usage.output_tokens ?? 0,
          reasoningOutputTokens: usage.output_tokens_details?.reasoning_tokens ?? 0,
        }
      : undefined,
    cutShort: incomplete_details?.reason,
  };
}
