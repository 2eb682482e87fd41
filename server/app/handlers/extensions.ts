import { resolve } from 'node:path';
import type { Config } from '../../config/schema';
import { valueAt, withValue } from '../../config/tables';
import type { McpServer } from '../../mcp/server';
import { invalidRequest, messageOf } from '../../protocol/errors';
import type { Result } from '../../protocol/methods';
import { findSkills, isEnabled } from '../../skills/skills';
import { untilAborted } from '../../until-aborted';
import { type App, type Handlers, pageFrom } from '../handler';

type Status = Result<'mcpServerStatus/list'>['data'][number];

/** A server that takes longer is reported as starting. */
const statusWaitMs = 5000;
const defaultSignInSeconds = 300;

const configOf = (
  { config, threads }: App,
  threadId: string | null | undefined,
  cwd: string | null | undefined,
): Config => (threadId ? threads.load(threadId).stored.readConfig(config) : config.read({ cwd }));

async function statusOf(server: McpServer, { secrets }: App): Promise<Status> {
  const options = { signal: AbortSignal.timeout(statusWaitMs) };
  const connection = await untilAborted(server.connection(), options.signal).catch(() => undefined);
  const offering = connection?.getServerCapabilities()?.resources ? connection : undefined;
  const [resources, templates] = await Promise.all([
    offering?.listResources(undefined, options).catch(() => undefined),
    offering?.listResourceTemplates(undefined, options).catch(() => undefined),
  ]);
  const { url, bearer_token_env_var: variable } = server.config;
  const signedIn = url && (await (await import('../../mcp/oauth')).isSignedIn(secrets, url));
  return {
    name: server.name,
    runtimeStatus: server.status,
    authStatus:
      server.status === 'authenticationRequired'
        ? 'notLoggedIn'
        : variable
          ? 'bearerToken'
          : signedIn
            ? 'oAuth'
            : 'unsupported',
    tools: Object.fromEntries((connection ? (server.tools ?? []) : []).map((tool) => [tool.name, tool])),
    toolsError: server.error,
    resources: resources?.resources ?? [],
    resourceTemplates: templates?.resourceTemplates ?? [],
  };
}

export const extensionHandlers = {
  async 'skills/list'({ cwds }, { config }) {
    const directories = (cwds?.length ? cwds : ['.']).map((cwd) => resolve(cwd));
    return {
      data: await Promise.all(
        directories.map(async (cwd) => ({ cwd, ...(await findSkills(cwd, config.read({ cwd }))) })),
      ),
    };
  },

  async 'skills/config/write'({ path, name, enabled }, { config }) {
    if (!path === !name) throw invalidRequest('Give either the path of the skill or its name.');
    const skill = path ? { path: resolve(path) } : { name: name as string };
    const { editConfig } = await import('../../config/write');
    await editConfig(config.path, (table) => {
      const entries = (valueAt(table, ['skills', 'config']) ?? []) as { path?: string; name?: string }[];
      const others = entries.filter((entry) => entry.path !== skill.path || entry.name !== skill.name);
      return withValue(table, ['skills', 'config'], [...others, { ...skill, enabled }]);
    });
    return { effectiveEnabled: isEnabled(skill, config.read()) };
  },

  async 'mcpServerStatus/list'({ threadId, serverName, 'reins/cwd': cwd, ...paging }, app) {
    const config = configOf(app, threadId, cwd);
    const servers = app.mcp.serversOf(config);
    const { data: names, nextCursor } = pageFrom(
      Object.keys(config.mcp_servers ?? {}).filter((name) => name === (serverName ?? name)),
      paging,
    );
    const data = names.map((name): Status | Promise<Status> => {
      const server = servers.find((each) => each.name === name);
      return server
        ? statusOf(server, app)
        : {
            name,
            runtimeStatus: 'disabled',
            authStatus: 'unsupported',
            tools: {},
            toolsError: null,
            resources: [],
            resourceTemplates: [],
          };
    });
    return { data: await Promise.all(data), nextCursor };
  },

  'reins/thread/mcpServers/lend'({ threadId, servers }, { threads }) {
    threads.load(threadId).stored.lentServers = servers;
    return {};
  },

  async 'config/mcpServer/reload'(_, { config, mcp }) {
    config.read();
    await mcp.stop();
    return {};
  },

  async 'reins/mcpServer/restart'({ name, cwd }, { config, mcp }) {
    const server = mcp.serversOf(config.read({ cwd })).find((each) => each.name === name);
    if (!server) throw invalidRequest(`There is no enabled MCP server "${name}".`);
    await server.stop();
    void server.connection();
    return {};
  },

  async 'mcpServer/oauth/login'({ name, threadId, scopes, timeoutSecs, 'reins/cwd': cwd }, app) {
    const { url: serverUrl, scopes: configured } = configOf(app, threadId, cwd).mcp_servers?.[name] ?? {};
    if (!serverUrl) throw invalidRequest(`There is no MCP server "${name}" with a url.`);
    const { beginMcpSignIn } = await import('../../mcp/oauth');
    const signal = AbortSignal.timeout(Math.round((timeoutSecs ?? defaultSignInSeconds) * 1000));
    const { url, done } = await beginMcpSignIn(app.secrets, serverUrl, scopes ?? configured, signal);
    done
      .then(() => app.mcp.stop((server) => server.config.url === serverUrl))
      .then(
        () => ({ success: true }),
        (error) => ({ success: false, error: messageOf(error) }),
      )
      .then((outcome) => app.broadcast({ method: 'mcpServer/oauthLogin/completed', params: { name, ...outcome } }));
    return { authorizationUrl: url };
  },
} satisfies Partial<Handlers>;
