import * as z from 'zod/mini';
import { inThread, json, maybeText, nothing, pageOf, paging, request, text, textOrNull } from '../define';

export const extensionRequests = {
  'skills/list': request(
    'The skills that threads in each directory can use, and the files that could not be read.',
    () => ({ cwds: z.nullish(z.array(text)) }),
    () => {
      const skill = z.object({
        name: text,
        description: text,
        path: text,
        scope: z.enum(['user', 'repo']),
        enabled: z.boolean(),
      });
      return {
        data: z.array(
          z.object({ cwd: text, skills: z.array(skill), errors: z.array(z.object({ path: text, message: text })) }),
        ),
      };
    },
  ),
  'skills/config/write': request(
    'Turns a skill on or off, by path or by name.',
    () => ({ path: maybeText, name: maybeText, enabled: z.boolean() }),
    () => ({ effectiveEnabled: z.boolean() }),
  ),
  'mcpServerStatus/list': request(
    'Starts the MCP servers, and reports their state, tools and resources. Without a thread, `reins/cwd` names the project.',
    () => ({ ...paging, threadId: maybeText, serverName: maybeText, 'reins/cwd': maybeText }),
    () =>
      pageOf(
        z.object({
          name: text,
          runtimeStatus: z.enum([
            'notStarted',
            'starting',
            'connected',
            'authenticationRequired',
            'failed',
            'disabled',
          ]),
          authStatus: z.enum(['unsupported', 'notLoggedIn', 'bearerToken', 'oAuth']),
          tools: z.record(text, json),
          toolsError: textOrNull,
          resources: z.array(json),
          resourceTemplates: z.array(json),
        }),
      ),
  ),
  'reins/thread/mcpServers/lend': request(
    'Gives a loaded thread these MCP servers, in place of those lent before. They are never written to the disk. A configured server of the same name wins.',
    () => {
      const table = z.record(text, text);
      const server = z.union([
        z.object({ command: text, args: z.array(text), env: table }),
        z.object({ url: text, http_headers: table }),
      ]);
      return { ...inThread, servers: z.record(text, server) };
    },
    nothing,
  ),
  'config/mcpServer/reload': request(
    'Stops the MCP servers. They start again, from the present configuration, when next needed.',
    nothing,
    nothing,
  ),
  'reins/mcpServer/restart': request(
    'Stops one MCP server, and starts it again.',
    () => ({ name: text, cwd: maybeText }),
    nothing,
  ),
  'mcpServer/oauth/login': request(
    'Starts the sign-in to an MCP server, and returns the address to open.',
    () => ({
      name: text,
      threadId: maybeText,
      'reins/cwd': maybeText,
      scopes: z.nullish(z.array(text)),
      timeoutSecs: z.nullish(z.number()),
    }),
    () => ({ authorizationUrl: text }),
  ),
};
