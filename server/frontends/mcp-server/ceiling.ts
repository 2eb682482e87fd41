// The caller is usually a model. It can give up some of what the user has configured, and never add to it.
import { sandboxesNarrowestFirst, sandboxModeOf } from '../../client/modes';
import type { ApprovalPolicy, SandboxMode, SandboxPolicy } from '../../protocol/permissions';

export interface Ceiling {
  configPath: string;
  approvalPolicy: ApprovalPolicy;
  sandbox: SandboxPolicy;
}

const nameOf = (policy: ApprovalPolicy) =>
  typeof policy === 'string' ? policy : policy.granular.sandbox_approval ? 'on-request' : 'never';

function refusal(what: string, setting: string, { configPath }: Ceiling): Error {
  return new Error(
    `Refused: ${what} is more than the user's configuration allows. Only the user can allow it, by setting ${setting} ` +
      `in ${configPath}, or with -c on the command line of reins mcp-server.`,
  );
}

export function requireWithin(ceiling: Ceiling, sandbox: SandboxMode, approvalPolicy: ApprovalPolicy): void {
  const most = sandboxModeOf(ceiling.sandbox);
  if (sandboxesNarrowestFirst.indexOf(sandbox) > sandboxesNarrowestFirst.indexOf(most))
    throw refusal(`the sandbox "${sandbox}"`, `sandbox_mode="${sandbox}"`, ceiling);
  const [wanted, configured] = [nameOf(approvalPolicy), nameOf(ceiling.approvalPolicy)];
  const skipsQuestions = configured === 'untrusted' && wanted !== 'untrusted';
  // With "never" there is no way out of the sandbox, and a question would be one.
  const opensWayOut = configured === 'never' && wanted !== 'never' && most !== 'danger-full-access';
  if (skipsQuestions || opensWayOut)
    throw refusal(`the approval policy "${wanted}"`, `approval_policy="${wanted}"`, ceiling);
}

/** Another client may have given a stored thread more than its mode says. */
export function requireNoExtras(ceiling: Ceiling, sandbox: SandboxPolicy): void {
  const most = ceiling.sandbox;
  if (most.type !== 'readOnly' && most.type !== 'workspaceWrite') return;
  const refuse = (what: string, setting: string) =>
    refusal(`this thread's ${what}`, `sandbox_workspace_write.${setting}`, ceiling);
  if ('networkAccess' in sandbox && sandbox.networkAccess && !most.networkAccess)
    throw refuse('network access', 'network_access=true');
  if (sandbox.type !== 'workspaceWrite' || most.type !== 'workspaceWrite') return;
  const extra = sandbox.writableRoots.filter((root) => !most.writableRoots.includes(root));
  if (extra.length > 0)
    throw refuse(`write access to ${extra.join(', ')}`, `writable_roots=${JSON.stringify(sandbox.writableRoots)}`);
  if (most.excludeSlashTmp && !sandbox.excludeSlashTmp) throw refuse('write access to /tmp', 'exclude_slash_tmp=false');
  if (most.excludeTmpdirEnvVar && !sandbox.excludeTmpdirEnvVar)
    throw refuse('write access to $TMPDIR', 'exclude_tmpdir_env_var=false');
}
