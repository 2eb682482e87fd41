import type { Result } from '../protocol/methods';
import type { ApprovalPolicy, SandboxMode, SandboxPolicy } from '../protocol/permissions';
import type { Request } from './client';

export interface Permissions {
  approvalPolicy: ApprovalPolicy;
  sandbox: SandboxPolicy;
}

interface Config {
  model?: string | null;
  model_provider?: string | null;
  approval_policy?: ApprovalPolicy | null;
  sandbox_mode?: SandboxMode | null;
}

export function policyOf(mode: SandboxMode | null | undefined): SandboxPolicy {
  if (mode === 'danger-full-access') return { type: 'dangerFullAccess' };
  if (mode === 'read-only') return { type: 'readOnly', networkAccess: false };
  const defaults = { writableRoots: [], networkAccess: false, excludeTmpdirEnvVar: false, excludeSlashTmp: false };
  return { type: 'workspaceWrite', ...defaults };
}

/** What `reins/setup/read` would say, put together from Codex's own methods. */
export async function readSetup(send: Request, cwd: string | null | undefined): Promise<Result<'reins/setup/read'>> {
  const [read, { account, requiresOpenaiAuth }] = await Promise.all([
    send('config/read', { cwd }),
    send('account/read', {}),
  ]);
  const config: Config = read.config;
  const id = config.model_provider ?? 'openai';
  const model = config.model ?? (await send('model/list', {})).data.find(({ isDefault }) => isDefault)?.id ?? '';
  return {
    configPath: 'config.toml',
    model,
    provider: { id, name: id, envKey: null },
    key: !requiresOpenaiAuth ? 'notNeeded' : !account ? 'missing' : account.type === 'chatgpt' ? 'chatgpt' : 'saved',
    approvalPolicy: config.approval_policy ?? 'on-request',
    sandbox: policyOf(config.sandbox_mode),
  };
}
