import * as z from 'zod/mini';
import {
  inThread,
  jsonObject,
  maybeFlag,
  maybeText,
  nothing,
  numberOrNull,
  pageOf,
  paging,
  request,
  text,
  textOrNull,
} from '../define';
import { Item } from '../items';
import { limits } from '../limits';
import { ApprovalPolicy, PermissionProfileId, SandboxMode, SandboxPolicy } from '../permissions';
import { ClientTool, ItemsView, Thread, Turn } from '../threads';

const overrides = () => ({
  model: maybeText,
  modelProvider: maybeText,
  cwd: maybeText,
  approvalPolicy: z.nullish(ApprovalPolicy),
  sandbox: z.nullish(SandboxMode),
  permissions: z.nullish(PermissionProfileId),
  /** Keys of config.toml, dotted or nested. */
  config: z.nullish(jsonObject),
  baseInstructions: maybeText,
  developerInstructions: maybeText,
  dynamicTools: z.nullish(z.array(ClientTool)),
});

const chosenId = () => ({ 'reins/id': z.nullish(z.uuid()) });

const opened = () => ({
  thread: Thread,
  model: text,
  modelProvider: text,
  cwd: text,
  approvalPolicy: ApprovalPolicy,
  sandbox: SandboxPolicy,
  approvalsReviewer: z.literal('user'),
  reasoningEffort: textOrNull,
});

const latestCursors = { turnsBackwardsCursor: textOrNull, itemsBackwardsCursor: textOrNull };
const sortedPaging = () => ({ ...paging, sortDirection: z.nullish(z.enum(['asc', 'desc'])) });
const directories = () => z.nullish(z.union([text, z.array(text)]));
const thread = () => inThread;

export const threadRequests = {
  'thread/start': request(
    'Creates a thread and subscribes to it. An ephemeral one is never written to disk. With `reins/worktree`, it works in a git worktree of its own. `reins/id` chooses its id.',
    () => ({ ...overrides(), ephemeral: maybeFlag, 'reins/worktree': maybeFlag, ...chosenId() }),
    opened,
  ),
  'thread/resume': request(
    'Subscribes to a thread. The snapshot is followed by any waiting requests, and then the live events.',
    () => ({ ...inThread, ...overrides(), excludeTurns: maybeFlag }),
    () => ({ ...opened(), ...latestCursors }),
  ),
  'thread/fork': request(
    'Copies the ended turns of a thread, up to `lastTurnId`, into a new one. `reins/id` chooses its id.',
    () => ({
      ...inThread,
      ...overrides(),
      lastTurnId: maybeText,
      ephemeral: maybeFlag,
      excludeTurns: maybeFlag,
      ...chosenId(),
    }),
    opened,
  ),
  'thread/read': request(
    'Reads a thread without loading it or subscribing.',
    () => ({ ...inThread, includeTurns: maybeFlag }),
    () => ({ thread: Thread }),
  ),
  'thread/list': request(
    'Lists stored threads, the newest first. None is a sub-agent or in a section, and other sources are not told apart.',
    () => ({
      ...sortedPaging(),
      sortKey: z.nullish(z.enum(['created_at', 'updated_at', 'recency_at', 'section_position'])),
      cwd: directories(),
      modelProviders: z.nullish(z.array(text)),
      archived: maybeFlag,
      searchTerm: maybeText,
      includedThreadIds: z.nullish(z.array(text)),
      excludedThreadIds: z.nullish(z.array(text)),
      sourceKinds: z.nullish(z.array(text)),
      parentThreadId: maybeText,
      ancestorThreadId: maybeText,
      sectionId: maybeText,
    }),
    () => pageOf(Thread),
  ),
  'reins/thread/search': request(
    'Finds threads by their names, messages, commands and changed paths, the last used first. An empty query finds all that are not empty.',
    () => ({ ...paging, query: text.check(z.maxLength(limits.searchChars)), cwd: directories(), archived: maybeFlag }),
    () =>
      pageOf(z.object({ thread: Thread, snippet: z.nullable(z.object({ before: text, match: text, after: text })) })),
  ),
  'thread/loaded/list': request(
    'Lists the ids of the threads in memory.',
    () => paging,
    () => pageOf(text),
  ),
  'thread/turns/list': request(
    'Pages through turns, the newest first.',
    () => ({ ...inThread, ...sortedPaging(), itemsView: z.nullish(ItemsView) }),
    () => ({ ...pageOf(Turn), backwardsCursor: textOrNull }),
  ),
  'thread/items/list': request(
    'Pages through items, the oldest first.',
    () => ({ ...inThread, ...sortedPaging(), turnId: maybeText }),
    () => ({
      ...pageOf(z.object({ turnId: text, item: Item, startedAtMs: z.number(), completedAtMs: numberOrNull })),
      backwardsCursor: textOrNull,
    }),
  ),
  'thread/name/set': request(
    'Names a thread.',
    () => ({ ...inThread, name: text.check(z.trim(), z.minLength(1), z.maxLength(limits.nameChars)) }),
    nothing,
  ),
  'thread/archive': request('Stops a thread, unloads it, and takes it off the default list.', thread, nothing),
  'thread/unarchive': request('Brings an archived thread back.', thread, () => ({ thread: Thread })),
  'thread/delete': request(
    'Stops a thread and erases it, with its worktree unless a fork shares that.',
    thread,
    nothing,
  ),
  'thread/unsubscribe': request(
    'Stops its notifications. An idle thread with no subscriber is unloaded after a while.',
    thread,
    () => ({ status: z.enum(['notLoaded', 'notSubscribed', 'unsubscribed']) }),
  ),
  'thread/revert': request(
    'Drops a turn and all later ones from the conversation. Files stay as they are.',
    () => ({ ...inThread, beforeTurnId: text }),
    () => ({ thread: Thread, ...latestCursors }),
  ),
  'reins/worktree/bringBack': request(
    "Merges a worktree's changes into its project, where they wait for review. A file with a conflict is left alone, unless `force` lets the worktree win.",
    () => ({ ...inThread, force: maybeFlag }),
    () => ({
      fileCount: z.number(),
      conflicts: z.array(z.object({ path: text, worktreePath: text, reason: text, canForce: z.boolean() })),
    }),
  ),
  'reins/thread/permissions/set': request(
    "Changes a thread's permissions from its next action on, also in the middle of a turn.",
    () => ({ ...inThread, approvalPolicy: ApprovalPolicy, sandbox: SandboxMode }),
    () => ({ approvalPolicy: ApprovalPolicy, sandbox: SandboxPolicy }),
  ),
};
