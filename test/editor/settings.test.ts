import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { expectText, openEditor } from '../support/editor';
import { startIdentityProvider } from '../support/identity-provider';
import { answer } from '../support/world';
import { inspectScreen } from './inspect-screen';

/** An MCP server with one tool, for those who have signed in. While it is `down`, it fails. */
async function guardedServer({ issuer, findToken }) {
  const server = createServer(async (request, response) => {
    if (state.down) return void response.writeHead(500).end('Out of order');
    if (request.url.startsWith('/.well-known/oauth-protected-resource')) {
      const metadata = { resource: state.url, authorization_servers: [issuer], scopes_supported: ['openid', 'tools'] };
      return void response.end(JSON.stringify(metadata));
    }
    if (!(await findToken(request.headers.authorization?.replace('Bearer ', '') ?? 'none')))
      return void response.writeHead(401, { 'www-authenticate': 'Bearer' }).end();
    const mcp = new McpServer({ name: 'tickets', version: '1' });
    mcp.registerTool('count', {}, () => ({ content: [] }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await mcp.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const state = { url: `http://127.0.0.1:${server.address().port}/mcp`, down: true };
  return state;
}

test('the doctor reports, and MCP servers, skills, rules and the account are managed in the sidebar', async () => {
  // code-server would rewrite a link to 127.0.0.1, and the MCP client signs in over plain HTTP only there or here.
  const identity = await startIdentityProvider('::1');
  const tickets = await guardedServer(identity);
  const editor = await openEditor({
    config: `[rules]\nallow = ["npm test", "make"]\ndeny = ["git push"]
[mcp_servers.tickets]\nurl = "${tickets.url}"\n[mcp_servers.off]\ncommand = "none"\nenabled = false`,
    files: {
      '.agents/skills/release/SKILL.md':
        '---\nname: release\ndescription: Cuts a release, and writes its notes.\n---\n',
      '.agents/skills/broken/SKILL.md': 'No heading',
    },
    prepare(world) {
      world.model.catalog = answer(200, { data: [{ id: 'other' }] });
      world.write(join(world.home, 'secrets.json'), '{"provider test":{"value":{"apiKey":"dummy-key"}}}');
    },
  });
  const { page, view, world, model } = editor;
  const section = (name: string) => view.getByRole('region', { name });
  const button = (name: string) => view.getByRole('button', { name, exact: true });
  const config = () => world.read(join(world.home, 'config.toml'));
  await page.setViewportSize({ width: 1100, height: 1400 });
  await editor.composer.waitFor();

  await editor.quickOpen('>Reins: Doctor');
  await expectText(section('Doctor'), 'Sandbox passed');
  await expectText(section('Doctor'), 'test does not list scripted.');
  await expectText(section('Doctor'), 'such as other');
  await expectText(section('MCP servers'), 'Failed: ');
  await expectText(section('Skills'), 'Left out');
  await expectText(section('Disk use'), 'Total');
  await inspectScreen(editor, 'settings');
  model.catalog = answer(200, { data: [{ id: 'scripted' }] });
  await button('Run Checks').press('Enter');
  await expectText(section('Doctor'), 'All is well.');

  tickets.down = false;
  await button('Restart tickets').click();
  // Once the editor opens the address, the test plays the browser.
  const opened = Promise.withResolvers<string>();
  await page.context().route(
    (url) => url.origin === identity.issuer,
    (route) => route.abort().then(() => opened.resolve(route.request().url())),
  );
  await button('Sign In to tickets').click();
  // It asks first, unless it trusts the host.
  editor.dialog
    .getByRole('button', { name: 'Open', exact: true })
    .click()
    .catch(() => {});
  await identity.visit(await opened.promise);
  await expectText(section('MCP servers'), 'Connected · 1 tool · signed in');

  const skill = view.getByRole('checkbox', { name: 'release' });
  await skill.press('Space');
  await expect.poll(() => skill.isChecked()).toBe(false);
  expect(config()).toMatch(/release\/SKILL.md"[,\s]+enabled = false/);

  await button('Remove: npm test').click();
  await button('Undo: npm test').waitFor();
  expect(config()).not.toContain('npm test');
  await editor.screenshot('settings changed');
  await page.keyboard.press('Enter');
  await expect.poll(config).toContain('npm test');

  await button('Remove Key').click();
  await expectText(section('Account'), 'No key is needed');
  await editor.quickOpen('>Reins: Settings');
  await editor.composer.waitFor();
});
