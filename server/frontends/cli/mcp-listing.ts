// An MCP server's settings, fit for a log: in the shape of Codex's listing, and without their secrets.
import type { McpServerConfig } from '../../config/schema';

const hidden = '***';
const secretName = '[\\w-]*(?:key|token|secret|pass|auth|credential|cookie|header)[\\w-]*';
const secretOption = new RegExp(`^(?:-H|-${secretName})$`, 'i');
const secretSetting = new RegExp(`((?<![\\w?&/.-])${secretName}"?[=:]).+`, 'is');

/** Hides what is named as a secret, a URL's user and query, and long runs of letters and digits. */
const mask = (text: string) =>
  text
    .replace(/(?<=:\/\/)[^/\s]+@/g, `${hidden}@`)
    .replace(/([?&][^=&]+=)[^&]+/g, `$1${hidden}`)
    .replace(secretSetting, `$1${hidden}`)
    .replace(/[\w+-]{24,}=*/g, (run) => ((run.match(/\d/g) ?? []).length > 2 ? hidden : run));

const namesOnly = (values: Record<string, string> | undefined) =>
  values ? Object.fromEntries(Object.keys(values).map((name) => [name, hidden])) : null;

export function listingOf(name: string, server: McpServerConfig) {
  const { command, args = [] } = server;
  return {
    name,
    enabled: server.enabled ?? true,
    transport: command
      ? {
          type: 'stdio' as const,
          command,
          args: args.map((arg, index) => (secretOption.test(args[index - 1] ?? '') ? hidden : mask(arg))),
          env: namesOnly(server.env),
          env_vars: server.env_vars ?? [],
          cwd: server.cwd ?? null,
        }
      : {
          type: 'streamable_http' as const,
          url: mask(server.url ?? ''),
          bearer_token_env_var: server.bearer_token_env_var ?? null,
          http_headers: namesOnly(server.http_headers),
          env_http_headers: server.env_http_headers ?? null,
        },
    startup_timeout_sec: server.startup_timeout_sec ?? null,
    tool_timeout_sec: server.tool_timeout_sec ?? null,
  };
}

export function rowOf({ name, enabled, transport }: ReturnType<typeof listingOf>): string[] {
  const target =
    transport.type === 'stdio'
      ? [...Object.keys(transport.env ?? {}).map((key) => `${key}=${hidden}`), transport.command, ...transport.args]
      : [transport.url, ...(transport.bearer_token_env_var ? [`(token in ${transport.bearer_token_env_var})`] : [])];
  return [name, enabled ? 'enabled' : 'disabled', target.join(' ')];
}
