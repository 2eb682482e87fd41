// The keys of config.toml that Reins reads. Other keys are ignored, so a Codex file carries over.

import * as z from 'zod/mini';
import { ApprovalPolicy, SandboxMode } from '../protocol/permissions';
import { credentialStores } from './deny-read';

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const count = z.optional(z.int().check(z.minimum(0)));
const list = z.optional(z.array(z.string()));
const table = z.optional(z.record(z.string(), z.string()));
const url = z.optional(
  z
    .string()
    .check(z.refine((value) => /^https?:\/\//i.test(value) && URL.canParse(value), 'expected an http or https URL')),
);

export const ProviderConfig = z.object({
  name: text,
  base_url: url,
  env_key: text,
  wire_api: z.optional(z.enum(['responses', 'chat'])),
  requires_openai_auth: flag,
  experimental_bearer_token: text,
  http_headers: table,
  env_http_headers: table,
  query_params: table,
  request_max_retries: count,
  stream_max_retries: count,
  stream_idle_timeout_ms: count,
});
export type ProviderConfig = z.output<typeof ProviderConfig>;

const toolApproval = z.optional(z.enum(['auto', 'prompt', 'writes', 'approve']));
const seconds = z.optional(z.number().check(z.minimum(0)));

export const McpServerConfig = z.object({
  enabled: flag,
  required: flag,
  command: text,
  args: list,
  env: table,
  /** Codex also takes tables here, for its remote executors. */
  env_vars: z.optional(z.array(z.union([z.string(), z.object({ name: z.string() })]))),
  cwd: text,
  url,
  bearer_token_env_var: text,
  http_headers: table,
  env_http_headers: table,
  scopes: list,
  startup_timeout_sec: seconds,
  tool_timeout_sec: seconds,
  enabled_tools: list,
  disabled_tools: list,
  default_tools_approval_mode: toolApproval,
  tools: z.optional(z.record(z.string(), z.object({ approval_mode: toolApproval }))),
});
export type McpServerConfig = z.output<typeof McpServerConfig>;

export const ruleKinds = ['allow', 'allow_unsandboxed', 'deny'] as const;
/** Each rule is the first words of a command. */
const prefixes = z.optional(z.array(z.string().check(z.trim(), z.minLength(1))));
const Rules = z.object({ allow: prefixes, allow_unsandboxed: prefixes, deny: prefixes });
export type Rules = z.output<typeof Rules>;

const denyRead = z.optional(
  z.array(
    z.string().check(
      z.trim(),
      z.minLength(1),
      z.refine(
        (glob) => !glob.startsWith('!'),
        'a pattern cannot be negated. deny_read_exempt takes a default off the list',
      ),
    ),
  ),
);

export const defaults = {
  model: 'gpt-5.5',
  model_provider: 'openai',
  approval_policy: 'on-request',
  sandbox_mode: 'workspace-write',
} as const;

export const Config = z.object({
  profile: text,
  default_permissions: text,
  review_model: text,
  model_auto_compact_token_limit: count,
  web_search: z.optional(z.enum(['disabled', 'cached', 'indexed', 'live'])),
  chatgpt_issuer: url,
  cli_auth_credentials_store: z.optional(z.enum(['auto', 'keyring', 'file', 'ephemeral'])),
  project_doc_max_bytes: count,
  project_doc_fallback_filenames: list,
  thread_unload_delay_secs: seconds,
  mcp_servers: z.optional(z.record(z.string(), McpServerConfig)),
  rules: z.optional(Rules),
  deny_read: denyRead,
  deny_read_exempt: z.optional(z.array(z.enum(credentialStores))),
  projects: z.optional(
    z.record(
      z.string(),
      z.object({
        trust_level: z.optional(z.enum(['trusted', 'untrusted'])),
        rules: z.optional(Rules),
        deny_read: denyRead,
      }),
    ),
  ),
  skills: z.optional(
    z.object({ config: z.optional(z.array(z.object({ path: text, name: text, enabled: z.boolean() }))) }),
  ),
  model: z._default(z.string(), defaults.model),
  model_provider: z._default(z.string(), defaults.model_provider),
  model_reasoning_effort: text,
  model_reasoning_summary: z.optional(z.enum(['auto', 'concise', 'detailed', 'none'])),
  model_context_window: count,
  openai_base_url: url,
  approval_policy: z._default(ApprovalPolicy, defaults.approval_policy),
  sandbox_mode: z._default(SandboxMode, defaults.sandbox_mode),
  developer_instructions: text,
  model_providers: z.optional(z.record(z.string(), ProviderConfig)),
  sandbox_workspace_write: z.optional(
    z.object({ writable_roots: list, network_access: flag, exclude_tmpdir_env_var: flag, exclude_slash_tmp: flag }),
  ),
  shell_environment_policy: z.optional(
    z.object({
      inherit: z.optional(z.enum(['all', 'core', 'none'])),
      ignore_default_excludes: flag,
      exclude: list,
      include_only: list,
      set: table,
    }),
  ),
});
export type Config = z.output<typeof Config>;

/** The headers of a provider or an MCP server: those written out, and those from variables that are set. */
export function headersOf({
  http_headers,
  env_http_headers = {},
}: Pick<ProviderConfig, 'http_headers' | 'env_http_headers'>): Record<string, string> {
  const fromEnvironment = Object.entries(env_http_headers).map(([header, variable]) => [
    header,
    process.env[variable]?.trim(),
  ]);
  return { ...http_headers, ...Object.fromEntries(fromEnvironment.filter(([, value]) => value)) };
}
