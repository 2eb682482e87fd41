import type { ApprovalPolicy, SandboxMode, SandboxPolicy } from '../protocol/permissions';
import type { ClientTool, TokenCounts, Turn, TurnError, Worktree } from '../protocol/threads';
import type { Holder } from './presence';

export interface ThreadSettings {
  cwd: string;
  model: string;
  modelProvider: string;
  approvalPolicy: ApprovalPolicy;
  sandbox: SandboxPolicy;
  /** Set unless a client gave the policy itself. The policy then follows the options in config.toml. */
  sandboxMode?: SandboxMode | undefined;
  /** The workspace's other folders. */
  roots?: string[] | undefined;
  /** Where each writable folder led when the thread was given it. */
  locations?: Record<string, string> | undefined;
  /** The thread only reads, whatever its own permissions. */
  isPlanning?: boolean | undefined;
  effort?: string | undefined;
  summary?: string | undefined;
  baseInstructions?: string | undefined;
  developerInstructions?: string | undefined;
  /** Overrides of config.toml. */
  config?: Record<string, unknown> | undefined;
  dynamicTools?: ClientTool[] | undefined;
  /** What the user has allowed for the whole thread. */
  grants: string[];
}

export interface ThreadRecord {
  id: string;
  forkedFrom: string | null;
  originator: string;
  cliVersion: string;
  createdMs: number;
  updatedMs: number;
  revision: number;
  preview: string;
  name: string | null;
  archived: boolean;
  settings: ThreadSettings;
  /** Its forks share it. */
  worktree: Worktree | null;
  /** `last` measures the context, so it goes when the context is cut. */
  usage: { total: TokenCounts; last?: TokenCounts | undefined; contextWindow?: number | undefined };
  /** Kept in memory alone. */
  ephemeral?: boolean;
}

export const noTokens = {
  totalTokens: 0,
  inputTokens: 0,
  cachedInputTokens: 0,
  outputTokens: 0,
  reasoningOutputTokens: 0,
};

export interface TurnRecord {
  key: number;
  id: string;
  status: Turn['status'];
  error: TurnError | null;
  startedMs: number;
  completedMs: number | null;
  holder: Holder | null;
}
