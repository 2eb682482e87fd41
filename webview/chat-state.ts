import { attachedText, labelOf, wordsOf } from '../server/client/attachments';
import type { Question } from '../server/client/client';
import { shorten } from '../server/client/display';
import type { EditorFocus, Host, HostState, Message, SavedView } from '../server/client/host';
import { type Mode, modeOf, modes } from '../server/client/modes';
import { reduceTimeline, runningTurn } from '../server/client/timeline';
import type { UndoOutcome } from '../server/protocol/changes';
import type { UserInput } from '../server/protocol/items';
import type { ApprovalRequest, Notification, Result } from '../server/protocol/methods';
import type { Turn, TurnError, Worktree } from '../server/protocol/threads';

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
  worktree: Worktree | null;
  model: string;
  provider: string;
  mode: Mode;
  effort: string | null;
  name: string | null;
  preview: string;
  turns: readonly Turn[];
  /** The cursor of the items before those in `turns`. */
  earlier: string | null;
}

export interface ChatState {
  host: HostState;
  /** As the latest server that was ready said. The views leave out what only Reins can do. */
  isForeign: boolean;
  /** They also leave out what needs an editor. */
  inBrowser: boolean;
  setup?: Setup | undefined;
  /** What is wrong with config.toml. */
  setupError?: string | undefined;
  screen: 'chat' | 'threads' | 'setup' | 'settings';
  /** The composer's menu that is open. */
  picker?: 'mode' | 'model' | 'effort' | 'context' | undefined;
  /** The thread to show, or nothing for a new one. `thread` follows when its snapshot arrives. */
  threadId?: string | undefined;
  thread?: OpenThread | undefined;
  /** The mode that the user has picked for new threads. */
  pickedMode?: Mode | undefined;
  /** The effort that the user has picked since the page was loaded. */
  effort?: string | undefined;
  /** The ids of the threads in Plan mode. */
  planning: string[];
  /** For the thread that the next message creates. */
  usesWorktree: boolean;
  usage?: Notification<'thread/tokenUsage/updated'>['params']['tokenUsage'] | undefined;
  approvals: ApprovalRequest[];
  questions: Question[];
  /** The failure that the running turn is about to retry. */
  retry?: TurnError | undefined;
  lastSignIn?: Notification<'account/login/completed'>['params'] | undefined;
  lastMcpSignIn?: Notification<'mcpServer/oauthLogin/completed'>['params'] | undefined;
  /** Set by the command, and cleared by the settings screen as it starts the checks. */
  wantsDoctor?: boolean;
  /** The latest turn's checklist. */
  plan?: Notification<'turn/plan/updated'>['params'] | undefined;
  /** What waits for review. */
  changes?: ChangeList | undefined;
  shortfall?: Shortfall | undefined;
  /** The message whose rewind is being previewed. With `text`, it is being edited. */
  rewinding?: { itemId: string; text?: string | undefined } | undefined;
  /** The unticked parts of each waiting change. */
  leftOut: Record<string, string[]>;
  notices: {
    threadId: string | undefined;
    everywhere?: boolean;
    severity: 'info' | 'warning' | 'error';
    text: string;
  }[];
  /** By thread id, or the empty string for a new thread. */
  drafts: Record<string, string>;
  attachments: Record<string, UserInput[]>;
  queues: Record<string, Message[]>;
  editorFocus: EditorFocus | null;
  /** The focus that the user has removed from the message, or has sent already. */
  dismissedFocus: EditorFocus | null;
  /** Counters that views watch, to act once each time that they grow. */
  focusRequests: number;
  messagesSent: number;
  threadListVersion: number;
}

export const openThreadOf = ({ thread, ...settings }: Result<'thread/start'>): OpenThread => ({
  id: thread.id,
  cwd: thread.cwd,
  worktree: thread['reins/worktree'],
  model: settings.model,
  provider: settings.modelProvider,
  mode: modeOf(settings),
  effort: settings.reasoningEffort,
  name: thread.name,
  preview: thread.preview,
  turns: thread.turns,
  earlier: null,
});

export const savedMode = ({ mode }: SavedView) => (mode && mode in modes ? (mode as Mode) : undefined);

export const initialState = ({ saved, inBrowser = false }: Host): ChatState => ({
  host: { type: 'starting' },
  isForeign: false,
  inBrowser,
  screen: 'chat',
  threadId: saved.threadId,
  pickedMode: savedMode(saved),
  planning: saved.planning ?? [],
  usesWorktree: false,
  approvals: [],
  questions: [],
  leftOut: {},
  notices: [],
  drafts: saved.drafts ?? {},
  attachments: saved.attachments ?? {},
  queues: saved.queues ?? {},
  editorFocus: null,
  dismissedFocus: null,
  focusRequests: 0,
  messagesSent: 0,
  threadListVersion: 0,
});

export const titleOf = (thread: OpenThread | undefined) => thread && shorten(thread.name ?? thread.preview, 40);

export const isRunning = ({ thread }: ChatState) => runningTurn(thread?.turns ?? []) !== undefined;

export const isPlanning = ({ planning, threadId = '', isForeign }: ChatState) =>
  !isForeign && planning.includes(threadId);

/** The selection, or else the file, that goes with the next message unless the user has removed it or attached it already. */
export function focusAttachment(
  { editorFocus, dismissedFocus }: Pick<ChatState, 'editorFocus' | 'dismissedFocus'>,
  attached: UserInput[] = [],
): UserInput | undefined {
  if (!editorFocus || JSON.stringify(editorFocus) === JSON.stringify(dismissedFocus)) return undefined;
  const part = editorFocus.selection
    ? attachedText(editorFocus.selection)
    : { type: 'mention' as const, ...editorFocus.file };
  return attached.some((each) => labelOf(each) === labelOf(part)) ? undefined : part;
}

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

const listChanges = ['status/changed', 'name/updated', 'started', 'archived', 'unarchived', 'deleted'].map(
  (name) => `thread/${name}`,
);

/** What a notification changes. */
export function reduceChat(state: ChatState, notification: Notification): Partial<ChatState> {
  const { method, params } = notification;
  const threadListVersion = state.threadListVersion + 1;
  if (method === 'thread/name/updated' && state.thread?.id === params.threadId)
    return { threadListVersion, thread: { ...state.thread, name: params.threadName } };
  if (listChanges.includes(method)) return { threadListVersion };
  if (method === 'thread/tokenUsage/updated' && params.threadId === state.threadId) return { usage: params.tokenUsage };
  if (method === 'warning')
    return withNotice(state, { threadId: params.threadId, severity: 'warning', text: params.message });
  const warn = (text: string) =>
    withNotice(state, { threadId: undefined, everywhere: true, severity: 'warning', text });
  if (method === 'configWarning') return warn(`${params.summary} ${params.details ?? ''}`);
  if (method === 'mcpServer/startupStatus/updated' && params.error)
    return warn(`MCP server ${params.name}: ${params.error}`);
  if (method === 'account/login/completed') return { lastSignIn: params };
  if (method === 'mcpServer/oauthLogin/completed') return { lastMcpSignIn: params };
  if (method === 'turn/plan/updated' && params.threadId === state.threadId) return { plan: params };
  const { thread } = state;
  if (!thread || !('threadId' in params) || params.threadId !== thread.id) return {};
  if (method === 'thread/settings/updated') {
    const { approvalPolicy, sandboxPolicy: sandbox } = params.threadSettings;
    return { thread: { ...thread, mode: modeOf({ approvalPolicy, sandbox }) } };
  }
  const firstWords =
    !thread.preview && method === 'item/started' && params.item.type === 'userMessage' && wordsOf(params.item);
  return {
    thread: { ...thread, preview: firstWords || thread.preview, turns: reduceTimeline(thread.turns, notification) },
    retry: method === 'error' && params.willRetry ? params.error : undefined,
  };
}
