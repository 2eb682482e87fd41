// The four modes that users choose from, each a pair of the protocol's approval and sandbox policies.
import type { ApprovalPolicy, SandboxMode, SandboxPolicy } from '../protocol/permissions';

interface ModeDefinition {
  label: string;
  description: string;
  approvalPolicy: ApprovalPolicy;
  sandbox: SandboxMode;
}

export const modes = {
  ask: {
    label: 'Ask First',
    description: 'Asks before every edit, and every command that is not plainly a read.',
    approvalPolicy: 'untrusted',
    sandbox: 'workspace-write',
  },
  auto: {
    label: 'Auto',
    description: 'Works freely in the workspace sandbox, and asks to go beyond it.',
    approvalPolicy: 'on-request',
    sandbox: 'workspace-write',
  },
  readOnly: {
    label: 'Read Only',
    description: 'Reads and answers. Changes nothing.',
    approvalPolicy: 'never',
    sandbox: 'read-only',
  },
  fullAccess: {
    label: 'Full Access',
    description: 'No sandbox and no questions. Can do anything that you can.',
    approvalPolicy: 'never',
    sandbox: 'danger-full-access',
  },
} satisfies Record<string, ModeDefinition>;

export type Mode = keyof typeof modes;

export const sandboxesNarrowestFirst: SandboxMode[] = ['read-only', 'workspace-write', 'danger-full-access'];

export const sandboxModeOf = ({ type }: SandboxPolicy): SandboxMode =>
  type === 'readOnly' ? 'read-only' : type === 'workspaceWrite' ? 'workspace-write' : 'danger-full-access';

/** The nearest mode, since other clients and config.toml can set any pair. */
export function modeOf({ approvalPolicy, sandbox }: { approvalPolicy: ApprovalPolicy; sandbox: SandboxPolicy }): Mode {
  if (sandbox.type === 'readOnly') return 'readOnly';
  if (approvalPolicy === 'untrusted') return 'ask';
  return sandbox.type === 'workspaceWrite' ? 'auto' : 'fullAccess';
}
