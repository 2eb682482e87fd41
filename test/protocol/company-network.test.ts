// A network whose certificates come from the company's own authority, with or without a proxy. All of it is on loopback.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Server } from '../support/server';
import { call, makeWorld, say } from '../support/world';

async function listen(server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

/** One HTTPS address for the model, the sign-in and an MCP server, and a proxy that leads only there. */
async function setUp() {
  const world = await makeWorld();
  const [key, certificate] = ['key.pem', 'certificate.pem'].map((name) => join(world.root, name));
  const options = '-x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1'.split(' ');
  execFileSync('openssl', ['req', ...options, '-keyout', key, '-out', certificate], { stdio: 'pipe' });

  const mcp = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await createEverything().server.connect(mcp);
  const [tunnelPorts, direct, held] = [new Set(), [], new Set()];
  const port = await listen(
    createSecureServer({ key: readFileSync(key), cert: readFileSync(certificate) }, (request, response) => {
      const { url, method, socket } = request;
      if (!tunnelPorts.has(socket.remotePort)) direct.push(url);
      if (url === '/mcp') return void mcp.handleRequest(request, response);
      if (url === '/endless') {
        held.add(response.on('close', () => held.delete(response)));
        return void response.write('More follows.');
      }
      if (url.startsWith('/v1')) {
        const passOn = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
        return void request.pipe(forward(new URL(url, world.model.url), { method }, passOn));
      }
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ issuer: origin, authorization_endpoint: `${origin}/authorize` }));
    }),
  );
  const origin = `https://127.0.0.1:${port}`;
  const proxy = createServer().on('connect', (_, client) => {
    const onward = connect(port, '127.0.0.1', () => {
      tunnelPorts.add(onward.localPort);
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(client, onward, client, () => {});
    });
  });
  world.configure(
    `model_provider = "test"\nchatgpt_issuer = "${origin}"\n[mcp_servers.far]\nurl = "${origin}/mcp"\n[model_providers.test]\nbase_url = "${origin}/v1"\nrequest_max_retries = 0`,
  );
  return { world, origin, certificate, direct, held, proxyUrl: `http://127.0.0.1:${await listen(proxy)}` };
}

test.each([true, false])("the system's authorities are trusted everywhere (through a proxy: %s)", async (hasProxy) => {
  const { world, origin, certificate, direct, proxyUrl } = await setUp();
  const server = await Server.start(world, {
    env: { SSL_CERT_FILE: certificate, ...(hasProxy && { HTTPS_PROXY: proxyUrl }) },
  });
  world.model.reply(call('mcp__far__echo', { message: 'hi' }), say('Done'));
  const [{ authUrl }, turn] = await Promise.all([
    server.request('account/login/start', { type: 'chatgpt' }),
    server.turn(await server.startThread('fullAccess')),
  ]);
  expect([authUrl.split('?')[0], turn.error, world.model.outputs()]).toEqual([
    `${origin}/authorize`,
    null,
    ['Echo: hi'],
  ]);
  expect(direct.length === 0).toBe(hasProxy);
});

test('a certificate that the system does not trust either is refused', async () => {
  const { world, direct } = await setUp();
  const server = await Server.start(world);
  await expect(server.request('account/login/start', { type: 'chatgpt' })).rejects.toThrow('self-signed');
  expect((await server.turn(await server.startThread())).error.message).toContain('self-signed');
  expect(direct).toEqual([]);
});

// The MCP client cancels every body that it has no use for.
test('through a proxy, a body that is cancelled lets go of its connection', async () => {
  const { origin, certificate, direct, held, proxyUrl } = await setUp();
  const trusted = getCACertificates();
  onTestFinished(() => {
    setDefaultCACertificates(trusted);
    vi.unstubAllEnvs().unstubAllGlobals();
  });
  setDefaultCACertificates([readFileSync(certificate)]);
  for (const name of ['https_proxy', 'HTTPS_PROXY']) vi.stubEnv(name, proxyUrl);
  for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, undefined);
  vi.stubGlobal('REINS_VERSION', '0');
  const { webFetch } = await import('../../server/model/web-fetch');

  const { body } = await webFetch(`${origin}/endless`);
  expect([held.size, direct]).toEqual([1, []]);
  await body.cancel();
  await expect.poll(() => held.size).toBe(0);
});
