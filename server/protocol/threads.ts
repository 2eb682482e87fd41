import * as z from 'zod/mini';
import { numberOrNull, text, textOrNull } from './define';
import { Item } from './items';

export const ErrorKind = z.lazy(() => {
  const httpStatus = z.object({ httpStatusCode: numberOrNull });
  return z.union([
    z.enum([
      'contextWindowExceeded',
      'usageLimitExceeded',
      'rateLimitExceeded',
      'modelNotFound',
      'internalServerError',
      'unauthorized',
      'badRequest',
      'other',
    ]),
    z.object({ httpConnectionFailed: httpStatus }),
    z.object({ responseStreamDisconnected: httpStatus }),
  ]);
});
export type ErrorKind = z.output<typeof ErrorKind>;

export const TurnError = z.lazy(() =>
  z.object({ message: text, codexErrorInfo: z.nullable(ErrorKind), additionalDetails: textOrNull }),
);
export type TurnError = z.output<typeof TurnError>;

/** A summary holds no more than the user's first message and the agent's last. */
export const ItemsView = z.enum(['notLoaded', 'summary', 'full']);

export const Turn = z.lazy(() =>
  z.object({
    id: text,
    items: z.array(Item),
    itemsView: ItemsView,
    status: z.enum(['inProgress', 'completed', 'interrupted', 'failed']),
    error: z.nullable(TurnError),
    /** Unix time in seconds. */
    startedAt: z.number(),
    completedAt: numberOrNull,
    durationMs: numberOrNull,
  }),
);
export type Turn = z.output<typeof Turn>;

export const ThreadStatus = z.lazy(() =>
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('notLoaded') }),
    z.object({ type: z.literal('idle') }),
    z.object({ type: z.literal('active'), activeFlags: z.array(z.enum(['waitingOnApproval', 'waitingOnUserInput'])) }),
  ]),
);
export type ThreadStatus = z.output<typeof ThreadStatus>;

/** A git worktree at `path`, which stands in for the directory `project` that the thread was started with. */
export const Worktree = z.lazy(() => z.object({ project: text, path: text }));
export type Worktree = z.output<typeof Worktree>;

export const Thread = z.lazy(() =>
  z.object({
    id: text,
    sessionId: text,
    forkedFromId: textOrNull,
    projectId: z.null(),
    historyMode: z.literal('paginated'),
    /** The start of the first user message. */
    preview: text,
    name: textOrNull,
    ephemeral: z.boolean(),
    modelProvider: text,
    model: text,
    /** Unix time in seconds. */
    createdAt: z.number(),
    updatedAt: z.number(),
    status: ThreadStatus,
    cwd: text,
    'reins/worktree': z.nullable(Worktree),
    cliVersion: text,
    /** The name of the client that started the thread. */
    originator: text,
    source: z.literal('vscode'),
    /** Empty except in a snapshot: `thread/resume`, `thread/fork`, or `thread/read` with `includeTurns`. */
    turns: z.array(Turn),
  }),
);
export type Thread = z.output<typeof Thread>;

export const TokenCounts = z.lazy(() => {
  const count = z.number();
  return z.object({
    totalTokens: count,
    inputTokens: count,
    cachedInputTokens: count,
    outputTokens: count,
    reasoningOutputTokens: count,
  });
});
export type TokenCounts = z.output<typeof TokenCounts>;

/** A tool that the client runs. Older clients leave out `type`. */
export const ClientTool = z.lazy(() => {
  const name = text.check(z.regex(/^[\w-]{1,64}$/, 'expected up to 64 letters, digits, "_" and "-"'));
  const tool = z.object({ name, description: text, inputSchema: z.record(text, z.unknown()) });
  return z.union([tool, z.object({ type: z.literal('namespace'), name, tools: z.array(tool) })]);
});
export type ClientTool = z.output<typeof ClientTool>;
