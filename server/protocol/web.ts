// What passes between the browser and the backend of `reins web`. docs/web.md lists the routes.
import * as z from 'zod/mini';
import { json, maybeText, text } from './define';
import { limits } from './limits';
import type { ApprovalRequest, Method, Notification, ParsedParams, Result, ServerRequest } from './methods';
import { ApprovalPolicy, SandboxMode } from './permissions';
import type { Turn } from './threads';

const line = z.nullish(text.check(z.trim(), z.maxLength(2000), z.regex(/^[^\0\n\r]*$/, 'expected one line')));

/** The parameters of `turn/start` that a page may give. */
export type TaskMessage = Omit<ParsedParams<'turn/start'>, 'threadId' | 'clientUserMessageId' | 'cwd' | 'reins/roots'>;

export const NewTask = z.object({
  /** Chosen by the client, so that it can safely ask twice. It is the id of the task's thread too. */
  id: z.nullish(z.uuid()),
  /** A git URL or a local path. Without one, the task works in the backend's folder, or a container on a clone of that. */
  repository: line,
  ref: line,
  setup: z.nullish(text.check(z.trim(), z.maxLength(limits.commandBytes))),
  approvalPolicy: z.nullish(ApprovalPolicy),
  sandbox: z.nullish(SandboxMode),
});
export type NewTask = z.output<typeof NewTask>;

export const TaskTitle = z.object({ title: text.check(z.trim(), z.minLength(1), z.maxLength(200)) });
export const TaskAnswer = z.object({ key: text, answer: json });
export const NewBranch = z.object({ name: line, message: maybeText });
export const Call = z.object({ method: text, params: z.nullish(z.record(text, json)) });

/** `stopped` has no process, and gets one on demand. `waiting` is for the user. */
export type TaskStatus = 'queued' | 'preparing' | 'starting' | 'working' | 'waiting' | 'idle' | 'stopped' | 'failed';

export interface TaskSummary {
  id: string;
  title: string;
  status: TaskStatus;
  /** Why it has failed. */
  error: string | null;
  lastTurn: Turn['status'] | null;
  repository: string | null;
  ref: string | null;
  /** The last branch that its result was pushed to. */
  branch: string | null;
  createdMs: number;
  updatedMs: number;
}

export interface TaskDetail extends TaskSummary {
  /** As its server sees it. */
  cwd: string;
  commit: string | null;
  setup: string | null;
  /** Those that its thread starts with. */
  permissions: Pick<NewTask, 'approvalPolicy' | 'sandbox'>;
  /** The end of what the checkout and the set-up command printed. */
  log: string;
  pending: PendingMessage[];
}

/** Saved, and not in the thread yet. */
export interface PendingMessage {
  id: string;
  message: TaskMessage;
  /** With one, it waits to be sent again or deleted. */
  error: string | null;
  /** It waits for a turn to end well. */
  isQueued: boolean;
}

export interface TaskPrompt {
  /** An approval's `itemId`. */
  key: string;
  request: ApprovalRequest | ServerRequest<'item/tool/requestUserInput' | 'mcpServer/elicitation/request'>;
}

export type TaskEvent =
  /** Replaces all that came before. `opened` has no turns, and is null until the thread exists. */
  | {
      type: 'snapshot';
      task: TaskDetail;
      opened: Result<'thread/start'> | null;
      turns: readonly Turn[];
      prompts: TaskPrompt[];
      /** The latest count of tokens, the latest plan, and the warnings of the latest turn. */
      lasting: Notification[];
    }
  | { type: 'task'; changes: Partial<TaskDetail> }
  | { type: 'settings'; opened: Result<'thread/start'> }
  | { type: 'notification'; notification: Notification }
  | { type: 'prompts'; prompts: TaskPrompt[] }
  | { type: 'deleted' };

export interface BackendInfo {
  runner: 'local' | 'container' | 'kubernetes';
  folder: string;
  mostRunning: number;
}

/** Go to the task's own server, which is brought back for them. */
export const taskMethods = [
  'turn/interrupt',
  'review/start',
  'thread/compact/start',
  'fuzzyFileSearch',
  'skills/list',
  'reins/command/stop',
  'reins/fileChange/read',
  'reins/thread/permissions/set',
  'reins/thread/planning/set',
  'reins/thread/rewind',
  'reins/changes/list',
  'reins/changes/read',
  'reins/changes/keep',
  'reins/changes/undo',
  'reins/changes/redo',
  'reins/changes/patch',
] as const satisfies Method[];

/** Go to the backend's own server, which has the configuration and the credentials. */
export const backendMethods = [
  'account/read',
  'account/login/start',
  'account/login/cancel',
  'account/logout',
  'config/value/write',
  'config/batchWrite',
  'model/list',
  'fuzzyFileSearch',
  'skills/list',
  'reins/setup/read',
  'reins/providers/list',
  'reins/providers/discover',
  'reins/providers/models',
] as const satisfies Method[];
