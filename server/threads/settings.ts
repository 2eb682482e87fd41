// A thread's settings: first from config.toml, then as its clients override them.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ConfigLayers } from '../config/layers';
import type { Config } from '../config/schema';
import { merge } from '../config/tables';
import { findProvider } from '../model/providers';
import { invalidRequest } from '../protocol/errors';
import type { Notification, ParsedParams } from '../protocol/methods';
import type { SandboxMode, SandboxPolicy } from '../protocol/permissions';
import { isContained } from '../sandbox/contained';
import { realLocation } from '../sandbox/paths';
import { foldersOf } from '../sandbox/profile';
import type { ThreadSettings } from '../store/records';

export type Overrides = Partial<
  Omit<ParsedParams<'thread/start'>, 'ephemeral'> &
    Pick<ParsedParams<'turn/start'>, 'sandboxPolicy' | 'effort' | 'summary' | 'collaborationMode' | 'reins/roots'>
>;

const profiles = [
  [':read-only', 'read-only'],
  [':workspace', 'workspace-write'],
  [':danger-full-access', 'danger-full-access'],
] as const;
const profileModes = new Map<string | undefined, SandboxMode>(profiles);

export const configuredMode = (config: Config) => profileModes.get(config.default_permissions) ?? config.sandbox_mode;

export function initialSettings(overrides: Overrides, layers: ConfigLayers): ThreadSettings {
  const cwd = directory(overrides.cwd || '.');
  const config = layers.read({ cwd, config: overrides.config });
  const settings: ThreadSettings = {
    cwd,
    model: config.model,
    modelProvider: config.model_provider,
    approvalPolicy: config.approval_policy,
    sandbox: sandboxPolicy(configuredMode(config), config),
    sandboxMode: configuredMode(config),
    effort: config.model_reasoning_effort,
    grants: [],
  };
  return overrideSettings(settings, overrides, layers);
}

export function overrideSettings(settings: ThreadSettings, overrides: Overrides, layers: ConfigLayers): ThreadSettings {
  const scope = {
    cwd: overrides.cwd ? directory(overrides.cwd) : settings.cwd,
    config: overrides.config ? merge(settings.config ?? {}, overrides.config) : settings.config,
  };
  const config = layers.read(scope);
  // A key that comes with these very overrides counts like the parameter of the same meaning.
  const given = <Key extends keyof Config>(key: Key) => (overrides.config?.[key] == null ? undefined : config[key]);
  // A container reaches only the configured provider, so its thread follows when the user has changed that.
  const moved = isContained() && settings.modelProvider !== config.model_provider ? config : undefined;
  const modelProvider =
    overrides.modelProvider || given('model_provider') || moved?.model_provider || settings.modelProvider;
  // An unknown provider is refused now, rather than in the turn.
  findProvider(config, modelProvider);
  const mode =
    overrides.sandbox ??
    profileModes.get(overrides.permissions ?? given('default_permissions')) ??
    given('sandbox_mode') ??
    settings.sandboxMode;
  const roots =
    overrides['reins/roots']?.map((root) => resolve(root)).filter((root) => root !== scope.cwd) ?? settings.roots;
  const sandbox = overrides.sandboxPolicy ?? (mode ? sandboxPolicy(mode, config, roots) : settings.sandbox);
  const locationOf = (path: string) => [path, settings.locations?.[path] ?? realLocation(path)];
  return {
    ...scope,
    roots,
    locations: Object.fromEntries(foldersOf(sandbox, scope.cwd).map(locationOf)),
    isPlanning: overrides.collaborationMode ? overrides.collaborationMode.mode === 'plan' : settings.isPlanning,
    dynamicTools: overrides.dynamicTools ?? settings.dynamicTools,
    model:
      overrides.model ||
      overrides.collaborationMode?.settings?.model ||
      given('model') ||
      moved?.model ||
      settings.model,
    modelProvider,
    approvalPolicy: overrides.approvalPolicy ?? given('approval_policy') ?? settings.approvalPolicy,
    sandbox,
    sandboxMode: overrides.sandboxPolicy ? undefined : mode,
    effort:
      overrides.effort ??
      overrides.collaborationMode?.settings?.reasoning_effort ??
      given('model_reasoning_effort') ??
      settings.effort,
    summary: overrides.summary ?? settings.summary,
    baseInstructions: overrides.baseInstructions ?? settings.baseInstructions,
    developerInstructions: overrides.developerInstructions ?? settings.developerInstructions,
    grants: settings.grants,
  };
}

/** What clients are told of the settings. */
export function settingsView(
  settings: ThreadSettings,
): Notification<'thread/settings/updated'>['params']['threadSettings'] {
  const { cwd, model, modelProvider, effort = null, approvalPolicy, sandbox, sandboxMode, isPlanning } = settings;
  const [id] = profiles.find(([, mode]) => mode === sandboxMode) ?? [];
  return {
    cwd,
    model,
    modelProvider,
    effort,
    approvalPolicy,
    approvalsReviewer: 'user',
    sandboxPolicy: sandbox,
    activePermissionProfile: id ? { id } : null,
    collaborationMode: { mode: isPlanning ? 'plan' : 'default', settings: { model, reasoning_effort: effort } },
  };
}

export function sandboxPolicy(
  mode: SandboxMode,
  { sandbox_workspace_write: options }: Config,
  roots: string[] = [],
): SandboxPolicy {
  if (mode === 'danger-full-access') return { type: 'dangerFullAccess' };
  if (mode === 'read-only') return { type: 'readOnly', networkAccess: false };
  return {
    type: 'workspaceWrite',
    writableRoots: [...(options?.writable_roots ?? []), ...roots],
    networkAccess: options?.network_access ?? false,
    excludeTmpdirEnvVar: options?.exclude_tmpdir_env_var ?? false,
    excludeSlashTmp: options?.exclude_slash_tmp ?? false,
  };
}

export function directory(cwd: string): string {
  const path = resolve(cwd);
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw invalidRequest(`cwd: there is no directory ${path}`);
  return path;
}
