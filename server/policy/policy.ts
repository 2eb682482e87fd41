// Allow, ask or deny. Pure functions: the gate gathers the facts and enforces the verdict.
import { sep } from 'node:path';
import type { ApprovalPolicy } from '../protocol/permissions';
import { isWithin } from '../sandbox/paths';
import { type Profile, protectedNames } from '../sandbox/profile';
import { isPrivate, privacyTest, type Secrecy } from '../sandbox/secrecy';

export interface Permissions {
  approvalPolicy: ApprovalPolicy;
  /** Null where the user has turned the sandbox off. */
  profile: Profile | null;
  /** What the file tools keep from, with or without a sandbox. */
  secrecy: Secrecy;
}

export type Verdict =
  | { outcome: 'deny'; reason: string }
  /** `profile` confines the action. Null runs it with all of the user's rights. */
  | { outcome: 'allow'; profile: Profile | null }
  | { outcome: 'ask'; profile: Profile | null; reason: string };

export interface CommandFacts {
  plainRead: boolean;
  /** Present if the model asks to leave the sandbox: its reason, perhaps empty. */
  escalation: string | undefined;
  /** Present if the system's sandbox does not work. */
  sandboxProblem: string | undefined;
  /** A container is the sandbox. It cannot be left, and cannot be made read-only for one command. */
  contained: boolean;
  /** The user's deny rule that some part of the command matches. */
  deniedBy: string | undefined;
  /** How far the user's allow rules cover all of it. */
  allowed: 'confined' | 'unconfined' | undefined;
}

export interface EditFacts {
  /** With links resolved. */
  location: string;
  /** The file has other names, which may be anywhere. */
  hardLinked: boolean;
}

export const canAsk = (policy: ApprovalPolicy) =>
  typeof policy === 'object' ? policy.granular.sandbox_approval : policy !== 'never';

export function judgeCommand({ approvalPolicy, profile }: Permissions, facts: CommandFacts): Verdict {
  if (facts.deniedBy) return { outcome: 'deny', reason: `The user's rules deny "${facts.deniedBy}".` };
  if (facts.contained && profile?.workspace.length === 0 && !facts.plainRead)
    return beyondSandbox(approvalPolicy, 'In a container, only simple reads are sure to change nothing.');
  if (profile && !facts.contained && (facts.sandboxProblem || facts.escalation !== undefined)) {
    // No rule opens up Read Only.
    if (facts.allowed === 'unconfined' && (canAsk(approvalPolicy) || profile.workspace.length > 0))
      return { outcome: 'allow', profile: null };
    const reason = facts.sandboxProblem
      ? 'It would run with all your rights, because the sandbox is not available.'
      : `It would run outside the sandbox, with all your rights. ${facts.escalation}`.trim();
    return beyondSandbox(approvalPolicy, reason);
  }
  // A read that cannot write to the workspace need not wait for the ledger's snapshot of it.
  if (approvalPolicy !== 'untrusted')
    return {
      outcome: 'allow',
      profile: profile && facts.plainRead ? { ...profile, workspace: [], scratch: [] } : profile,
    };
  if (facts.plainRead)
    return { outcome: 'allow', profile: profile && { ...profile, workspace: [], scratch: [], network: false } };
  if (facts.allowed === 'unconfined' || (facts.allowed && profile)) return { outcome: 'allow', profile };
  const where = profile ? 'inside the sandbox' : 'with all your rights';
  return { outcome: 'ask', profile, reason: `It is not plainly a read. It would run ${where}.` };
}

/** Input for a running command can do all that the command can, so it is judged by the profile that confines that. */
export function judgeInput(
  { approvalPolicy, profile }: Permissions,
  running: Profile | null,
  deniedBy: string | undefined,
): Verdict {
  if (deniedBy) return { outcome: 'deny', reason: `The user's rules deny "${deniedBy}".` };
  const fits =
    running &&
    profile &&
    running.workspace.every((root) => profile.workspace.includes(root)) &&
    profile.hidden.every((path) => running.hidden.includes(path)) &&
    (profile.network || !running.network);
  if (profile && !fits)
    return beyondSandbox(approvalPolicy, 'It types into a command that can do more than the sandbox allows.');
  if (approvalPolicy !== 'untrusted') return { outcome: 'allow', profile: running };
  return { outcome: 'ask', profile: running, reason: 'It types into a running command.' };
}

export const judgeRead = ({ profile, secrecy }: Permissions, path: string): Verdict =>
  isPrivate(path, secrecy) ? keptFromAgent(path) : { outcome: 'allow', profile };

export interface McpFacts {
  /** The server says that the tool only reads, and does not say that it reaches the outside world. */
  harmless: boolean;
  /** The user's setting for the tool. */
  approval: 'auto' | 'prompt' | 'writes' | 'approve' | undefined;
}

/** An MCP server runs outside the sandbox, so a call counts as going beyond it. */
export function judgeMcpCall({ approvalPolicy, profile }: Permissions, { harmless, approval }: McpFacts): Verdict {
  const approved = approval === 'approve' && profile?.workspace.length !== 0;
  const free = approval !== 'prompt' && (harmless || approved || (!profile && approvalPolicy !== 'untrusted'));
  return free
    ? { outcome: 'allow', profile: null }
    : beyondSandbox(approvalPolicy, 'It calls an MCP tool, which works outside the sandbox.');
}

const keptFromAgent = (location: string): Verdict => ({
  outcome: 'deny',
  reason: `${location} is among the credentials and private files that are kept from the agent (deny_read).`,
});

/** `guarded` holds the places to which the workspace's protected names lead, should they be links. */
export function judgeEdit(
  { approvalPolicy, profile, secrecy }: Permissions,
  files: EditFacts[],
  guarded: string[],
): Verdict {
  // Not asked about, since the proposal itself would show what the file holds.
  const isHidden = privacyTest({ ...secrecy, visible: [] });
  const hidden = files.find(({ location }) => isHidden(location));
  if (hidden) return keptFromAgent(hidden.location);
  if (profile) {
    const trespass = files.map((file) => trespassOf(profile, file, guarded)).find(Boolean);
    if (trespass) return beyondSandbox(approvalPolicy, trespass);
  }
  return approvalPolicy === 'untrusted' ? { outcome: 'ask', profile, reason: '' } : { outcome: 'allow', profile };
}

function beyondSandbox(policy: ApprovalPolicy, reason: string): Verdict {
  if (canAsk(policy)) return { outcome: 'ask', profile: null, reason };
  return { outcome: 'deny', reason: `This mode does not allow it. ${reason}` };
}

function trespassOf(
  { workspace, scratch }: Profile,
  { location, hardLinked }: EditFacts,
  guarded: string[],
): string | undefined {
  if (workspace.length === 0) return 'The workspace is read-only.';
  const root = [...workspace, ...scratch].find((directory) => isWithin(directory, location));
  if (!root) return `${location} is outside the workspace.`;
  // Some file systems ignore case, and take the long s for an s.
  const names = location.slice(root.length).toUpperCase().toLowerCase().split(sep);
  if (names.some((name) => protectedNames.includes(name)) || guarded.some((path) => isWithin(path, location))) {
    return `${location} is protected: git, the editor or Reins acts on what it holds.`;
  }
  return hardLinked ? `${location} is a hard link, so a file elsewhere would change too.` : undefined;
}
