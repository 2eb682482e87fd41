import type { HostState } from '../server/client/host';
import { type Mode, modeOf } from '../server/client/modes';
import { reduceTimeline } from '../server/client/timeline';
import type { UndoOutcome } from '../server/protocol/changes';
import type { ItemOf } from '../server/protocol/items';
import type { ApprovalRequest, Notification, Result } from '../server/protocol/methods';
import type { Turn, TurnError } from '../server/protocol/threads';

export type Setup = Result<'reins/setup/read'>;

export type ChangeList = Result<'reins/changes/list'>;

/** An undo that could not do all that was asked. `force` repeats it over the edits that were in the way. */
export interface Shortfall {
  outcome: UndoOutcome;
  force?: (() => void) | undefined;
}

export interface OpenThread {
  id: string;
  cwd: string;
  model: string;
  provider: string;
  mode: Mode;
  turns: readonly Turn[];
}

export interface ChatState {
  host: HostState;
  setup: Setup | undefined;
  /** What is wrong with config.toml. */
  setupError: string | undefined;
  screen: 'chat' | 'threads' | 'setup';
  /** The thread to show, or nothing for a new one. `thread` follows when its snapshot arrives. */
  threadId: string | undefined;
  thread: OpenThread | undefined;
  /** The mode that the user has picked for new threads. */
  pickedMode: Mode | undefined;
  approvals: ApprovalRequest[];
  /** The failure that the running turn is about to retry. */
  retry: TurnError | undefined;
  lastSignIn: Notification<'account/login/completed'>['params'] | undefined;
  /** The running turn's. */
  plan: Notification<'turn/plan/updated'>['params'] | undefined;
  /** What waits for review. */
  changes: ChangeList | undefined;
  shortfall: Shortfall | undefined;
  /** The message whose rewind is being previewed. With `text`, it is being edited. */
  rewinding: { itemId: string; text?: string | undefined } | undefined;
  /** The unticked parts of each waiting change. */
  leftOut: Record<string, string[]>;
  notices: { threadId: string | undefined; everywhere?: boolean; severity: 'warning' | 'error'; text: string }[];
  /** By thread id, or the empty string for a new thread. */
  drafts: Record<string, string>;
  /** Counters that views watch, to act once each time that they grow. */
  focusRequests: number;
  messagesSent: number;
  threadListVersion: number;
}

export const openThreadOf = ({ thread, ...settings }: Result<'thread/start'>): OpenThread => ({
  id: thread.id,
  cwd: thread.cwd,
  model: settings.model,
  provider: settings.modelProvider,
  mode: modeOf(settings),
  turns: thread.turns,
});

export const textOf = ({ content }: ItemOf<'userMessage'>) =>
  content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');

export const currentMode = ({ thread, pickedMode, setup }: ChatState): Mode =>
  thread?.mode ?? pickedMode ?? (setup ? modeOf(setup) : 'auto');

/** A thread keeps its provider, and follows config.toml's model for as long as that names the same provider. */
export const currentModel = ({ thread, setup }: Pick<ChatState, 'thread' | 'setup'>) =>
  thread && thread.provider !== setup?.provider.id ? thread.model : setup?.model;

export function withNotice({ notices }: ChatState, notice: ChatState['notices'][number]): Partial<ChatState> {
  return {
    notices: [...notices.filter(({ threadId, text }) => threadId !== notice.threadId || text !== notice.text), notice],
  };
}

/** What a notification changes. */
export function reduceChat(state: ChatState, notification: Notification): Partial<ChatState> {
  const { method, params } = notification;
  if (method === 'thread/status/changed') return { threadListVersion: state.threadListVersion + 1 };
  if (method === 'warning')
    return withNotice(state, { threadId: params.threadId, severity: 'warning', text: params.message });
  const warn = (text: string) =>
    withNotice(state, { threadId: undefined, everywhere: true, severity: 'warning', text });
  if (method === 'configWarning') return warn(`${params.summary} ${params.details}`);
  if (method === 'mcpServer/startupStatus/updated' && params.error)
    return warn(`MCP server ${params.name}: ${params.error}`);
  if (method === 'account/login/completed') return { lastSignIn: params };
  if (method === 'turn/plan/updated' && params.threadId === state.threadId) return { plan: params };
  const { thread } = state;
  if (!thread || !('threadId' in params) || params.threadId !== thread.id) return {};
  return {
    thread: { ...thread, turns: reduceTimeline(thread.turns, notification) },
    retry: method === 'error' && params.willRetry ? params.error : undefined,
  };
}
