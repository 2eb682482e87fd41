import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { expect, onTestFinished, test } from 'vitest';
import { startIdentityProvider } from '../support/identity-provider';
import { Server, setUp } from '../support/server';
import { call, processesIn, say } from '../support/world';

const reference = (name: string, ...args: string[]) =>
  `[mcp_servers.${name}]\ncommand = "${process.execPath}"\nargs = ${JSON.stringify([resolve(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args])}\n`;
const everything = reference('everything', 'stdio');
const mcp = (tool: string, args = {}, server = 'everything') => call(`mcp__${server}__${tool}`, args);
const running = (world) => processesIn(world.user).filter((command) => command.startsWith(process.execPath));

async function untilConnected(server: Server) {
  const states = async () =>
    (await server.request('mcpServerStatus/list')).data.map(({ runtimeStatus }) => runtimeStatus);
  await expect.poll(states).not.toContain('starting');
  return (await server.request('mcpServerStatus/list')).data;
}

/** The reference server over streamable HTTP, letting in those whom `admit` does. */
async function serveOverHttp(admit: (token: string) => unknown, issuer?: string, forgottenStatus = 404) {
  const sessions = new Map();
  const server = createServer(async (request, response) => {
    if (request.url === '/metadata') {
      return void response.end(
        JSON.stringify({ resource: url, authorization_servers: [issuer], scopes_supported: ['everything'] }),
      );
    }
    if (!(await admit(request.headers.authorization?.replace('Bearer ', '') ?? 'none')))
      return void response
        .writeHead(401, {
          'www-authenticate': `Bearer resource_metadata="${new URL('/metadata', url)}", scope="openid tools"`,
        })
        .end();
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) return void response.writeHead(forgottenStatus).end('No valid session ID');
    const transport =
      sessions.get(id) ??
      new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessionclosed: (key) => sessions.delete(key),
        onsessioninitialized: (key) => sessions.set(key, transport),
      });
    if (!id) await createEverything().server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/mcp`;
  return { url, sessions };
}

test('tools, images, progress and status from the reference server, with no secrets handed to it', async () => {
  const config = `${everything}env = { GIVEN = "yes" }\nenv_vars = ["PASSED"]\ndisabled_tools = ["get-sum"]\n[mcp_servers.off]\ncommand = "none"\nenabled = false`;
  const { server, world, model, play } = await setUp({ config, env: { MY_TOKEN: 'dummy', PASSED: 'on' } });
  server.decision = 'accept';
  expect(running(world)).toEqual([]);
  const [status, off] = await untilConnected(server);
  expect([
    status.runtimeStatus,
    off.runtimeStatus,
    'echo' in status.tools,
    'get-sum' in status.tools,
    status.resources.length > 0,
  ]).toEqual(['connected', 'disabled', true, false, true]);

  await play([
    mcp('echo', { message: 'hi' }),
    mcp('get-tiny-image'),
    mcp('trigger-long-running-operation', { duration: 0.4, steps: 2 }),
    mcp('get-env'),
    mcp('echo'),
  ]);
  const outputs = model.requests
    .at(-1)
    .body.input.filter(({ output }) => output)
    .map(({ output }) => output);
  expect(outputs).toMatchObject([
    'Echo: hi',
    [{ type: 'input_text' }, { image_url: expect.stringMatching(/^data:image\/png/) }],
    expect.any(String),
    expect.any(String),
    expect.stringContaining('failed'),
  ]);
  expect(JSON.parse(outputs[3])).toMatchObject({ GIVEN: 'yes', PASSED: 'on' });
  expect(outputs[3]).not.toContain('dummy');
  expect(server.all('item/mcpToolCall/progress')[0].message).toBe('1 of 2');
  expect(server.all('mcpServer/startupStatus/updated').map((update) => update.status)).toEqual(['starting', 'ready']);
});

test("a server's form reaches the client, and the tool's clock waits for it", async () => {
  const { server, model, play } = await setUp({ mode: 'fullAccess', config: `${everything}tool_timeout_sec = 1` });
  await untilConnected(server);
  await expect
    .poll(async () => Object.keys((await untilConnected(server))[0].tools))
    .toContain('trigger-elicitation-request');
  const ended = play(
    mcp('trigger-elicitation-request'),
    mcp('trigger-long-running-operation', { duration: 30, steps: 1 }),
  );
  const { id, params } = await server.until(({ method }) => method === 'mcpServer/elicitation/request');
  expect(params).toMatchObject({ serverName: 'everything', mode: 'form', requestedSchema: { type: 'object' } });
  setTimeout(() => server.send({ id, result: { action: 'accept', content: { name: 'Test Name' } } }), 1500);
  await ended;
  expect(model.outputs()).toEqual([expect.stringContaining('Test Name'), 'The tool gave no sign of life for 1 s.']);
});

test('a tool that writes passes the gate, as the mode says', async () => {
  const { server, world, model } = await setUp({ config: reference('filesystem', '..'), files: { a: 'text' } });
  await untilConnected(server);
  const write = (name: string) => mcp('write_file', { path: world.path(name), content: '' }, 'filesystem');
  for (const [mode, decision] of [
    ['auto', 'decline'],
    ['ask', 'acceptForSession'],
    ['readOnly', 'accept'],
    ['fullAccess', 'decline'],
  ] as const) {
    server.decision = decision;
    model.reply(
      [mcp('read_text_file', { path: world.path('a') }, 'filesystem'), write(mode), write(mode)],
      say('Done'),
    );
    await server.turn(await server.startThread(mode));
    expect(model.outputs()[0]).toBe('text');
  }
  expect(['auto', 'ask', 'readOnly', 'fullAccess'].filter(world.exists)).toEqual(['ask', 'fullAccess']);
  expect(server.approvals().map(({ params }) => params.command.split(' ')[0])).toEqual(
    Array(3).fill('filesystem.write_file'),
  );
});

test('twenty threads share one process, which a reload restarts, and none outlives us', async () => {
  const { server, world, model, play } = await setUp({ config: everything });
  await untilConnected(server);
  for (let count = 0; count < 20; count++) {
    model.reply(mcp('echo', { message: 'hi' }), say('Done'));
    await server.turn(await server.startThread());
  }
  expect(running(world)).toHaveLength(1);
  await server.request('config/mcpServer/reload');
  expect(running(world)).toEqual([]);
  await play(mcp('echo', { message: 'again' }));
  expect(model.outputs()).toEqual(['Echo: again']);
  await server.kill();
  await expect.poll(() => processesIn(world.user)).toEqual([]);

  // The next process offers the tools at once, from its cache.
  const next = await Server.start(world);
  model.reply(say('Done'));
  await next.turn(await next.startThread());
  expect(model.requests.at(-1).body.tools.map(({ name }) => name)).toContain('mcp__everything__echo');
});

test('a server that never answers, or cannot start, does not hold up the turn', async () => {
  const config =
    '[mcp_servers.mute]\ncommand = "sleep"\nargs = ["1000"]\nstartup_timeout_sec = 900\n[mcp_servers.broken]\ncommand = "no-such-program"';
  const { server, world, play } = await setUp({ config });
  expect((await play()).status).toBe('completed');
  await expect
    .poll(() => server.all('mcpServer/startupStatus/updated'))
    .toContainEqual({ name: 'broken', status: 'failed', error: expect.stringContaining('not found') });
  await server.stop();
  await expect.poll(() => processesIn(world.user)).toEqual([]);
});

test.each([404, 400])(
  'over HTTP with a bearer token, also after the server has forgotten the session (%i)',
  async (status) => {
    const { url, sessions } = await serveOverHttp((token) => token === 'dummy', undefined, status);
    const { server, model, play } = await setUp({
      config: `[mcp_servers.everything]\nurl = "${url}"\nbearer_token_env_var = "PLAIN_NAME"`,
      env: { PLAIN_NAME: 'dummy' },
    });
    expect(await untilConnected(server)).toMatchObject([{ runtimeStatus: 'connected', authStatus: 'bearerToken' }]);
    await play(mcp('echo', { message: '1' }));
    sessions.clear();
    await play(mcp('echo', { message: '2' }));
    expect(model.outputs()).toEqual(['Echo: 1', 'Echo: 2']);
    await server.request('config/mcpServer/reload');
    await expect.poll(() => sessions.size).toBe(0);
  },
);

test('servers that speak only the 2026 protocol are used, over stdio and over HTTP', async () => {
  const greet = () => ({ content: [{ type: 'text', text: 'Hi' }] });
  const script = `const { McpServer } = require('@modelcontextprotocol/server');
    require('@modelcontextprotocol/server/stdio').serveStdio(() => {
      const server = new McpServer({ name: 'new', version: '1' });
      server.registerTool('greet', {}, ${greet});
      return server;
    }, { legacy: 'reject' });`;
  const handler = createMcpHandler(
    () => {
      const server = new McpServer({ name: 'new', version: '1' });
      server.registerTool('greet', {}, greet);
      return server;
    },
    { legacy: 'reject' },
  );
  const http = createServer(async (request, response) => {
    const { method, headers } = request;
    const reply = await handler.fetch(new Request(url, { method, headers, body: await buffer(request) }));
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    for await (const chunk of reply.body ?? []) response.write(chunk);
    response.end();
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => http.close().closeAllConnections());
  const url = `http://127.0.0.1:${http.address().port}/mcp`;
  const { server, model, play } = await setUp({
    mode: 'fullAccess',
    config: `[mcp_servers.near]\ncommand = "${process.execPath}"\nargs = ${JSON.stringify(['-e', script])}\ncwd = "${resolve()}"\n[mcp_servers.far]\nurl = "${url}"`,
  });
  await untilConnected(server);
  await play([mcp('greet', {}, 'near'), mcp('greet', {}, 'far')]);
  expect(model.outputs()).toEqual(['Hi', 'Hi']);
});

test('over HTTP with OAuth: registration, sign-in and refresh', async () => {
  const identity = await startIdentityProvider();
  const [seen, refused] = [new Set(), new Set()];
  const { url } = await serveOverHttp(
    async (token) => !refused.has(token) && (await identity.findToken(token)) && seen.add(token),
    identity.issuer,
  );
  const { server, model, play } = await setUp({ config: `[mcp_servers.everything]\nurl = "${url}"` });
  expect(await untilConnected(server)).toMatchObject([
    { runtimeStatus: 'authenticationRequired', authStatus: 'notLoggedIn' },
  ]);

  const { authorizationUrl } = await server.request('mcpServer/oauth/login', { name: 'everything' });
  expect(new URL(authorizationUrl).searchParams.get('scope')).toMatch(/^openid tools/);
  expect(await identity.visit(authorizationUrl)).toContain('signed in');
  expect((await server.until(({ method }) => method === 'mcpServer/oauthLogin/completed')).params.success).toBe(true);
  expect(await untilConnected(server)).toMatchObject([{ runtimeStatus: 'connected', authStatus: 'oAuth' }]);

  for (const token of seen) refused.add(token);
  await play(mcp('echo', { message: 'hi' }));
  expect([model.outputs(), identity.state.refreshes]).toEqual([['Echo: hi'], 1]);
});
