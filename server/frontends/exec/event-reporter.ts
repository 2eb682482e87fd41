// The JSON lines that `@openai/codex-sdk` reads.
import { retryOf } from '../../client/notices';
import type { Finding, Item } from '../../protocol/items';
import type { Notification } from '../../protocol/methods';
import type { TokenCounts } from '../../protocol/threads';
import { printableJson } from '../cli/terminal';
import type { Reporter, Start } from './reporter';

const statuses = { inProgress: 'in_progress', completed: 'completed', failed: 'failed', declined: 'failed' };

const lineOf = (type: string, fields?: object) => `${printableJson({ type, ...fields })}\n`;
const emit = (type: string, fields?: object) => void process.stdout.write(lineOf(type, fields));

export class EventReporter implements Reporter {
  readonly #ids = new Map<unknown, string>();
  /** Warnings from before the turn, which may not precede `thread.started`. */
  readonly #early: string[] = [];
  #hasStarted = false;
  #plan: object | undefined;
  #findings: Finding[] | undefined;

  constructor(
    /** Gets the warnings and the failure too, for whoever reads the log. */
    private readonly log: Reporter,
    private readonly tidy: (message: string) => string,
  ) {}

  start({ threadId }: Start): void {
    this.#hasStarted = true;
    emit('thread.started', { thread_id: threadId });
    emit('turn.started');
    for (const message of this.#early) this.#emitWarning(message);
  }

  notification({ method, params }: Notification): void {
    if (method === 'item/started' || method === 'item/completed') {
      const { item } = params;
      if (item.type === 'exitedReviewMode') this.#findings = item['reins/findings'].map(({ anchor, ...rest }) => rest);
      const fields = this.#fieldsOf(item);
      if (fields) this.#emitItem(method.replace('/', '.'), item.id, fields);
    }
    if (method === 'error' && params.willRetry) emit('error', { message: retryOf(params) });
    if (method === 'turn/plan/updated') {
      const type = this.#plan ? 'item.updated' : 'item.started';
      const items = params.plan.map(({ step, status }) => ({ text: step, completed: status === 'completed' }));
      this.#plan = { type: 'todo_list', items };
      this.#emitItem(type, 'plan', this.#plan);
    }
    if (method === 'turn/completed' && this.#plan) this.#emitItem('item.completed', 'plan', this.#plan);
  }

  warn(message: string): void {
    this.log.warn(message);
    if (this.#hasStarted) this.#emitWarning(message);
    else this.#early.push(message);
  }

  succeed(_: string, usage: TokenCounts | undefined): string {
    return lineOf('turn.completed', {
      usage: {
        input_tokens: usage?.inputTokens ?? 0,
        cached_input_tokens: usage?.cachedInputTokens ?? 0,
        cache_write_input_tokens: 0,
        output_tokens: usage?.outputTokens ?? 0,
        reasoning_output_tokens: usage?.reasoningOutputTokens ?? 0,
      },
    });
  }

  fail(message: string, bySignal: boolean): void {
    this.log.fail(message, bySignal);
    emit('error', { message });
    // The SDK aborts with a signal, and would throw this in place of the AbortError that its caller expects.
    if (this.#hasStarted && !bySignal) emit('turn.failed', { error: { message } });
  }

  #emitWarning(message: string): void {
    this.#emitItem('item.completed', Symbol(), { type: 'error', message });
  }

  #emitItem(type: string, key: unknown, fields: object): void {
    if (!this.#ids.has(key)) this.#ids.set(key, `item_${this.#ids.size}`);
    emit(type, { item: { id: this.#ids.get(key), ...fields } });
  }

  /** Text is told once, when it is whole. */
  #fieldsOf(item: Item): object | undefined {
    const state = 'status' in item && {
      status: statuses[item.status],
      note: item['reins/note'] ?? (item.status === 'declined' ? 'It needs an approval.' : undefined),
    };
    const whole = (type: string, text: string, more?: object) =>
      item.completedAtMs !== null && text ? { type, text, ...more } : undefined;
    switch (item.type) {
      case 'agentMessage':
        return whole('agent_message', this.tidy(item.text), { findings: this.#findings });
      case 'reasoning':
        return whole('reasoning', item.summary.join('\n'));
      case 'commandExecution': {
        const { command, aggregatedOutput, exitCode } = item;
        return {
          type: 'command_execution',
          command,
          aggregated_output: aggregatedOutput ?? '',
          exit_code: exitCode,
          ...state,
        };
      }
      case 'fileChange':
        return {
          type: 'file_change',
          changes: item.changes.map(({ path, kind }) => ({ path, kind: kind.type })),
          ...state,
        };
      case 'mcpToolCall': {
        const { server, tool, error } = item;
        const result = item.result && {
          content: item.result.content,
          structured_content: item.result.structuredContent,
        };
        return { type: 'mcp_tool_call', server, tool, arguments: item.arguments, result, error, ...state };
      }
      case 'webSearch':
        return { type: 'web_search', query: item.query };
      default:
        return undefined;
    }
  }
}
