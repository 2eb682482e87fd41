// One live connection to an MCP server. Only this side of the folder loads the SDK.
import { homedir } from 'node:os';
import {
  Client,
  type ElicitRequest,
  type ElicitResult,
  StreamableHTTPClientTransport,
  type Tool,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import type { Secrets } from '../auth/secrets';
import { resolveUserPath } from '../config/home';
import { headersOf, type McpServerConfig } from '../config/schema';
import { version } from '../installation';
import { webFetch } from '../model/web-fetch';
import { messageOf } from '../protocol/errors';
import { coreEnvironment } from '../sandbox/environment';
import { loginEnvironment } from '../sandbox/login-environment';
import { untilAborted } from '../until-aborted';
import { savedTokens } from './oauth';
import { StdioTransport } from './stdio-transport';

export type { ElicitResult, Tool as McpTool };
export type Elicitation = ElicitRequest['params'];
export type Connection = Client;

export interface ConnectionEvents {
  tools(tools: Tool[]): void;
  elicit(request: Elicitation): Promise<ElicitResult>;
  closed(): void;
}

const defaultStartupSeconds = 30;
const farewellMs = 500;

/** The server keeps a session until it is told that the session has ended. */
class HttpTransport extends StreamableHTTPClientTransport {
  override async close(): Promise<void> {
    await untilAborted(this.terminateSession(), AbortSignal.timeout(farewellMs)).catch(() => {});
    await super.close();
  }
}

/** Error -32022, which over HTTP is quoted in the message. */
const refusesVersion = (error: unknown) =>
  (error as { code?: unknown }).code === -32022 || /"code": ?-32022/.test(messageOf(error));

export async function connect(
  config: McpServerConfig,
  secrets: Secrets,
  events: ConnectionEvents,
  signal: AbortSignal,
  // Some servers exit if anything comes before `initialize`, so the newer handshake is for those that refuse the older.
  mode: 'legacy' | 'auto' = 'legacy',
): Promise<Connection> {
  const transport = await transportFor(config, secrets);
  const client = new Client(
    { name: 'reins', title: 'Reins', version },
    {
      capabilities: { elicitation: { form: {}, url: {} } },
      versionNegotiation: { mode },
      listChanged: { tools: { onChanged: (_, tools) => tools && events.tools(tools) } },
    },
  );
  client.setRequestHandler('elicitation/create', ({ params }) => events.elicit(params));
  const options = { signal, timeout: (config.startup_timeout_sec ?? defaultStartupSeconds) * 1000 };
  try {
    signal.throwIfAborted();
    await client.connect(transport, options);
    events.tools(client.getServerCapabilities()?.tools ? (await client.listTools(undefined, options)).tools : []);
    client.onclose = events.closed;
    return client;
  } catch (error) {
    await transport.close();
    if (mode === 'legacy' && refusesVersion(error)) return connect(config, secrets, events, signal, 'auto');
    const cause =
      transport instanceof StdioTransport
        ? transport.lastWords.trim()
        : (error as Error).cause && messageOf((error as Error).cause);
    const needsSignIn = error instanceof UnauthorizedError;
    throw Object.assign(
      new Error(needsSignIn ? 'It needs a sign-in.' : [messageOf(error), cause].filter(Boolean).join(': ')),
      { needsSignIn },
    );
  }
}

async function transportFor(config: McpServerConfig, secrets: Secrets) {
  const inherited = await loginEnvironment();
  if (config.command) {
    const passed = (config.env_vars ?? [])
      .map((entry) => (typeof entry === 'string' ? entry : entry.name))
      .map((name) => [name, inherited[name]]);
    const env = { ...coreEnvironment(inherited), ...Object.fromEntries(passed), ...config.env };
    return new StdioTransport([config.command, ...(config.args ?? [])], {
      cwd: resolveUserPath(homedir(), config.cwd ?? '.'),
      env,
    });
  }
  if (!config.url) throw new Error('It needs a command or a url.');
  const variable = config.bearer_token_env_var;
  const token = variable && inherited[variable]?.trim();
  if (variable && !token) throw new Error(`${variable} is not set.`);
  const headers = { ...headersOf(config), ...(token && { authorization: `Bearer ${token}` }) };
  const hasOwnToken = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
  return new HttpTransport(new URL(config.url), {
    fetch: webFetch,
    requestInit: { headers },
    authProvider: hasOwnToken ? undefined : savedTokens(secrets, config.url),
  });
}
