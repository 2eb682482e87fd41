// What the one turn runs with. The thread keeps none of it, so the sidebar finds its mode as it was.
import type { TurnParams } from '../../client/followed-thread';
import { sandboxesNarrowestFirst, sandboxModeOf } from '../../client/modes';
import type { Config } from '../../config/schema';
import type { Result } from '../../protocol/methods';
import type { SandboxMode } from '../../protocol/permissions';
import type { Invocation } from './arguments';

const profileIds = {
  'read-only': ':read-only',
  'workspace-write': ':workspace',
  'danger-full-access': ':danger-full-access',
} as const;

export function turnSettings(invocation: Invocation, thread: Result<'thread/start'>, read: Result<'config/read'>) {
  const config = read.config as Config;
  const sourceOf = (key: keyof Config) => read.origins[key]?.name;
  /** What `-c` or `--profile` sets counts as an option, and so also for a thread that has its own. */
  const given = <Key extends keyof Config>(key: Key) => {
    const source = sourceOf(key);
    const isGiven =
      source?.type === 'sessionFlags' || (source?.type === 'user' && source.profile && invocation.profile);
    return isGiven && !invocation.remote ? config[key] : undefined;
  };
  const modeOfProfile = (id: string | undefined) => sandboxesNarrowestFirst.find((mode) => profileIds[mode] === id);

  const chosen = invocation.sandbox ?? modeOfProfile(given('default_permissions')) ?? given('sandbox_mode');
  const configured =
    modeOfProfile(config.default_permissions) ??
    (sourceOf('sandbox_mode')?.type === 'packagedDefaults' ? 'read-only' : config.sandbox_mode);
  const narrower = sandboxesNarrowestFirst.find(
    (mode) => mode === configured || mode === sandboxModeOf(thread.sandbox),
  );
  const sandbox = chosen ?? (narrower as SandboxMode);
  // With `never` the model knows that nobody is there. For Ask First it would allow what the user wants to be asked.
  const asksFirst = !invocation.neverAsks && (given('approval_policy') ?? thread.approvalPolicy) === 'untrusted';

  const overrides = {
    'reins/once': true,
    'reins/roots': invocation.roots,
    model: invocation.model ?? given('model') ?? thread.model,
    modelProvider: invocation.provider ?? given('model_provider') ?? thread.modelProvider,
    effort: given('model_reasoning_effort'),
    permissions: profileIds[sandbox],
    approvalPolicy: asksFirst ? 'untrusted' : 'never',
    collaborationMode: chosen && { mode: 'default' },
  } satisfies Partial<TurnParams>;
  return { overrides, sandbox, asksFirst };
}
