import type { SessionUpdate } from '@agentclientprotocol/sdk/unstable';
import { wordsOf } from '../../client/attachments';
import { printable, shorten } from '../../client/display';
import type { FollowedThread } from '../../client/followed-thread';
import { retryOf } from '../../client/notices';
import { latestItem } from '../../client/timeline';
import type { Item } from '../../protocol/items';
import type { Notification } from '../../protocol/methods';
import type { Turn } from '../../protocol/threads';
import { blockOf } from './content';
import { TurnDiffs } from './diffs';
import { inertMarkdown } from './inert-markdown';
import { contentOf, outputOf, toolCallOf } from './tool-calls';
import type { Updates } from './updates';

/** Each update carries a command's output anew, so a running one shows its end, now and then. */
const liveOutput = { everyMs: 200, chars: 8000 };

const takenBack = '\n\n*(The stream broke off. Disregard the text above.)*';

/** Tells the editor what happens in a thread, and what has happened. */
export class Narrator {
  /** What has been sent of each open message and thought. */
  readonly #streamed = new Map<string, string>();
  readonly #outputTimers = new Map<string, NodeJS.Timeout>();
  #diffs: TurnDiffs | undefined;

  constructor(
    private readonly thread: FollowedThread,
    private readonly updates: Updates,
    /** The editor shows its own prompts by itself. */
    private readonly isPrompting: () => boolean,
  ) {
    thread.listen({
      notification: (notification) => this.#hear(notification),
      replaced: () =>
        updates.warn('The thread has been rewound in another window. Load it again to see how it stands.'),
    });
  }

  replay(): void {
    for (const turn of this.thread.turns) {
      for (const item of turn.items) {
        this.#start(item);
        if (item.completedAtMs !== null) this.#complete(item, turn.id);
      }
      if (turn.status !== 'inProgress') this.#endTurn(turn);
      if (turn.error) this.updates.say(`> The turn failed. ${printable(turn.error.message)}`);
    }
  }

  #hear({ method, params }: Notification): void {
    const { updates, thread } = this;
    switch (method) {
      case 'item/started':
        if (params.item.type !== 'userMessage' || !this.isPrompting()) this.#start(params.item);
        else if (thread.turns.length === 1 && thread.turns[0]?.items.length === 1 && !thread.opened.thread.name)
          updates.send({ sessionUpdate: 'session_info_update', title: shorten(wordsOf(params.item), 200) || null });
        break;
      case 'item/completed':
        this.#complete(params.item, params.turnId);
        break;
      case 'item/agentMessage/delta':
        this.#stream('agent_message_chunk', params.itemId, params.delta);
        break;
      case 'item/reasoning/summaryPartAdded':
        if (params.summaryIndex > 0) this.#stream('agent_thought_chunk', params.itemId, '\n\n');
        break;
      case 'item/reasoning/summaryTextDelta':
      case 'item/reasoning/textDelta':
        this.#stream('agent_thought_chunk', params.itemId, params.delta);
        break;
      case 'item/commandExecution/outputDelta':
        this.#showOutputSoon(params.itemId);
        break;
      case 'item/mcpToolCall/progress':
        updates.send({
          sessionUpdate: 'tool_call_update',
          toolCallId: params.itemId,
          content: outputOf(params.message),
        });
        break;
      case 'turn/plan/updated':
        updates.send({
          sessionUpdate: 'plan',
          entries: params.plan.map(({ step, status }) => ({
            content: inertMarkdown(printable(step)),
            priority: 'medium',
            status: status === 'inProgress' ? 'in_progress' : status,
          })),
        });
        break;
      case 'thread/tokenUsage/updated': {
        const { last, modelContextWindow: size } = params.tokenUsage;
        if (size) updates.send({ sessionUpdate: 'usage_update', used: last.totalTokens, size });
        break;
      }
      case 'turn/completed':
        this.#endTurn(thread.turns.findLast(({ id }) => id === params.turn.id) ?? params.turn);
        break;
      case 'error':
        if (params.willRetry) updates.warn(retryOf(params));
        break;
      case 'warning':
        updates.warn(params.message);
        break;
    }
  }

  #start(item: Item): void {
    const call = toolCallOf(item, this.thread.opened.cwd);
    if (call) this.updates.send({ sessionUpdate: 'tool_call', ...call, status: 'in_progress' });
    if (item.type === 'agentMessage') this.#stream('agent_message_chunk', item.id, item.text);
    if (item.type === 'userMessage')
      for (const part of item.content)
        this.updates.send({ sessionUpdate: 'user_message_chunk', messageId: item.id, content: blockOf(part) });
  }

  #complete(item: Item, turnId: string): void {
    const streamed = this.#streamed.get(item.id) ?? '';
    this.#streamed.delete(item.id);
    clearTimeout(this.#outputTimers.get(item.id));
    this.#outputTimers.delete(item.id);
    if (item.type === 'agentMessage') {
      // ACP cannot take text back, so what the final message does not continue is disowned in words.
      const rest = item.text.startsWith(streamed)
        ? item.text.slice(streamed.length)
        : item.text.trim() === streamed.trim()
          ? ''
          : `${takenBack}${item.text && `\n\n${item.text}`}`;
      this.updates.text('agent_message_chunk', item.id, rest, true);
    }
    if (item.type === 'reasoning') {
      const rest = streamed ? '' : [...item.summary, ...item.content].join('\n\n');
      this.updates.text('agent_thought_chunk', item.id, rest, true);
    }
    if (!toolCallOf(item, this.thread.opened.cwd)) return;
    const hasFailed = 'status' in item && item.status !== 'completed';
    const diffs = this.#diffsOf(turnId);
    this.updates.send(async () => ({
      sessionUpdate: 'tool_call_update',
      toolCallId: item.id,
      status: hasFailed ? 'failed' : 'completed',
      content: item.type === 'fileChange' && !hasFailed ? await diffs.ofPatch(item) : contentOf(item),
    }));
  }

  #endTurn({ id, items }: Turn): void {
    const diffs = this.#diffsOf(id);
    this.#diffs = undefined;
    if (items.some(({ type }) => type === 'commandExecution' || type === 'mcpToolCall'))
      this.updates.send(() => diffs.ofCommands());
  }

  #diffsOf(turnId: string): TurnDiffs {
    if (this.#diffs?.turnId !== turnId) this.#diffs = new TurnDiffs(this.thread, turnId);
    return this.#diffs;
  }

  #stream(kind: 'agent_message_chunk' | 'agent_thought_chunk', itemId: string, text: string): void {
    this.#streamed.set(itemId, (this.#streamed.get(itemId) ?? '') + text);
    this.updates.text(kind, itemId, text);
  }

  #showOutputSoon(toolCallId: string): void {
    if (this.#outputTimers.has(toolCallId)) return;
    // It is read when its turn comes, so that an editor that is behind has one update waiting, and not a pile.
    const latest = async (): Promise<SessionUpdate | undefined> => {
      this.#outputTimers.delete(toolCallId);
      const item = latestItem(this.thread.turns, toolCallId);
      if (item?.type !== 'commandExecution' || !item.aggregatedOutput) return undefined;
      const output = item.aggregatedOutput;
      const end = output.length > liveOutput.chars ? `…${output.slice(-liveOutput.chars).toWellFormed()}` : output;
      return { sessionUpdate: 'tool_call_update', toolCallId, content: outputOf(end) };
    };
    this.#outputTimers.set(
      toolCallId,
      setTimeout(() => this.updates.send(latest), liveOutput.everyMs),
    );
  }
}
