import * as z from 'zod/mini';
import { inItem, inThread, inTurn, notification, numberOrNull, text, textOrNull } from './define';
import { Item } from './items';
import { ApprovalPolicy, PermissionProfileId, SandboxPolicy } from './permissions';
import { Thread, ThreadStatus, TokenCounts, Turn, TurnError } from './threads';

const thread = () => inThread;
const delta = () => ({ ...inItem, delta: text });

export const serverNotifications = {
  'thread/started': notification('A thread was created or forked.', () => ({ thread: Thread })),
  'thread/status/changed': notification('It runs, waits, is idle or was unloaded.', () => ({
    ...inThread,
    status: ThreadStatus,
  })),
  'thread/name/updated': notification('It was named.', () => ({ ...inThread, threadName: text })),
  'thread/settings/updated': notification('A client has changed its settings.', () => ({
    ...inThread,
    threadSettings: z.object({
      cwd: text,
      model: text,
      modelProvider: text,
      effort: textOrNull,
      approvalPolicy: ApprovalPolicy,
      approvalsReviewer: z.literal('user'),
      sandboxPolicy: SandboxPolicy,
      activePermissionProfile: z.nullable(z.object({ id: PermissionProfileId })),
      collaborationMode: z.object({
        mode: z.enum(['plan', 'default']),
        settings: z.object({ model: text, reasoning_effort: textOrNull }),
      }),
    }),
  })),
  'thread/archived': notification('It was archived.', thread),
  'thread/unarchived': notification('It was brought back.', thread),
  'thread/deleted': notification('It was erased.', thread),
  'thread/closed': notification('It was unloaded for being idle.', thread),
  'thread/reverted': notification('Turns were dropped or brought back: take a new snapshot.', thread),
  'reins/thread/outdated': notification('Another process has written to the thread: take a new snapshot.', thread),
  'thread/tokenUsage/updated': notification('The tokens of the latest request, and of the whole thread.', () => ({
    ...inTurn,
    tokenUsage: z.object({ total: TokenCounts, last: TokenCounts, modelContextWindow: numberOrNull }),
  })),
  'turn/started': notification('A turn began.', () => ({ ...inThread, turn: Turn })),
  'turn/completed': notification('It ended. Its items are only the last agent message.', () => ({
    ...inThread,
    turn: Turn,
  })),
  'turn/plan/updated': notification("The model's whole plan, as it now stands.", () => ({
    ...inTurn,
    explanation: textOrNull,
    plan: z.array(z.object({ step: text, status: z.enum(['pending', 'inProgress', 'completed']) })),
  })),
  'turn/diff/updated': notification(
    "The net effect of the turn's patches, commands and tools so far, as a git diff.",
    () => ({
      ...inTurn,
      diff: text,
    }),
  ),
  'reins/changes/updated': notification('Files were changed, kept, undone or redone: list the changes again.', thread),
  'item/started': notification('An item began.', () => ({ ...inTurn, item: Item, startedAtMs: z.number() })),
  'item/completed': notification('Its final state, which replaces all its deltas.', () => ({
    ...inTurn,
    item: Item,
    completedAtMs: z.number(),
  })),
  'item/agentMessage/delta': notification('More of a message.', delta),
  'item/reasoning/summaryPartAdded': notification('A new part of a reasoning summary.', () => ({
    ...inItem,
    summaryIndex: z.number(),
  })),
  'item/reasoning/summaryTextDelta': notification('More of that part.', () => ({
    ...delta(),
    summaryIndex: z.number(),
  })),
  'item/reasoning/textDelta': notification('More raw reasoning.', () => ({ ...delta(), contentIndex: z.number() })),
  'item/commandExecution/outputDelta': notification("More of a command's output.", delta),
  'item/commandExecution/terminalInteraction': notification('The model typed into a command.', () => ({
    ...inItem,
    processId: text,
    stdin: text,
  })),
  'item/mcpToolCall/progress': notification("An MCP tool's progress.", () => ({ ...inItem, message: text })),
  'serverRequest/resolved': notification('A request no longer waits.', () => ({
    ...inThread,
    requestId: z.union([text, z.number()]),
  })),
  error: notification('A failure that is about to be retried, or that ends the turn.', () => ({
    ...inTurn,
    error: TurnError,
    willRetry: z.boolean(),
  })),
  warning: notification('Something that the user should know.', () => ({ ...inThread, message: text })),
  configWarning: notification('A configuration file is being ignored, or a damaged file has been set aside.', () => ({
    summary: text,
    details: text,
    path: text,
    'reins/isDamage': z.optional(z.boolean()),
  })),
  'account/login/completed': notification('A sign-in ended.', () => ({
    loginId: textOrNull,
    success: z.boolean(),
    error: textOrNull,
  })),
  'account/updated': notification('The credentials changed.', () => ({
    authMode: z.nullable(z.enum(['apikey', 'chatgpt'])),
    planType: z.null(),
  })),
  'mcpServer/startupStatus/updated': notification('An MCP server is starting, is ready or has failed.', () => ({
    name: text,
    status: z.enum(['starting', 'ready', 'failed']),
    error: textOrNull,
  })),
  'mcpServer/oauthLogin/completed': notification('A sign-in to an MCP server ended.', () => ({
    name: text,
    success: z.boolean(),
    error: z.optional(text),
  })),
};
