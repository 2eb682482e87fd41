import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { Server, setUp } from '../support/server';
import { answer, escalate, makeWorld, refuse, serveModel } from '../support/world';

const trust = (world) => `[projects."${world.cwd}"]\ntrust_level = "trusted"\n`;

async function doctor(server: Server) {
  const { checks } = await server.request('reins/doctor', { cwd: server.world.cwd });
  for (const { status, cure } of checks) expect(Boolean(cure)).toBe(status === 'failed' || status === 'warning');
  return Object.fromEntries(checks.map(({ id, status, finding, cure }) => [id, `${status}: ${finding} ${cure ?? ''}`]));
}

test('the doctor passes a sound setup, and names the cure for each fault of the provider', async () => {
  const world = await makeWorld({ provider: 'env_key = "TEST_KEY"' });
  const { model } = world;
  const server = await Server.start(world);
  expect((await doctor(server)).credentials).toMatch(/^failed: There is no API key.*set TEST_KEY/);

  await server.request('account/login/start', { type: 'apiKey', apiKey: 'dummy-key' });
  model.catalog = answer(200, { data: [{ id: 'scripted' }] });
  expect(Object.values(await doctor(server))).toEqual(Array(5).fill(expect.stringMatching(/^ok/)));
  model.catalog = answer(200, { data: [{ id: 'other' }] });
  expect((await doctor(server)).model).toMatch(/^failed: test does not list scripted.*such as other/);
  model.catalog = refuse(401, { message: 'dummy-key is wrong' });
  expect(await doctor(server)).toMatchObject({
    provider: expect.stringMatching(/^ok/),
    credentials: expect.stringMatching(/^failed: Refused: the saved key.*\[API key\] is wrong/),
    model: expect.stringMatching(/^skipped/),
  });
  model.catalog = refuse(404, {});
  expect((await doctor(server)).provider).toMatch(/^warning.*ends in \/v1/);

  const gone = await serveModel(() => {});
  gone.close();
  world.configure(`model_provider = "gone"\n[model_providers.gone]\nbase_url = "${gone.url}"`);
  expect((await doctor(server)).provider).toMatch(/^failed: Could not reach gone.*Check that the server runs/);
  world.configure('model_provider = "editor"');
  expect((await doctor(server)).provider).toMatch(/^failed: No editor is connected/);
  expect(model.requests).toEqual([]);
});

test('the doctor finds faults in the configuration and the sandbox', async () => {
  const world = await makeWorld();
  const server = await Server.start(world);
  world.configure('model = 5');
  expect(await doctor(server)).toMatchObject({
    config: expect.stringMatching(/^failed.*config.toml:3: model/),
    sandbox: expect.stringMatching(/^ok/),
    provider: expect.stringMatching(/^skipped/),
  });
  world.configure('modle = "x"\nsandbox_mode = "danger-full-access"');
  expect(await doctor(server)).toMatchObject({
    config: expect.stringMatching(/^warning.*does not read: modle/),
    sandbox: expect.stringMatching(/^warning.*turns it off/),
  });
  world.write('.reins/config.toml', 'model = "x"');
  expect((await doctor(server)).config).toMatch(/^warning.*is ignored.*trust_level/);

  const bare = await Server.start(world, { env: { PATH: world.user } });
  expect((await doctor(bare)).sandbox).toMatch(/^failed.*install bubblewrap/);
});

test('rules are listed with their source, and one that is removed stops holding', async () => {
  const config = '# Mine\n[rules]\nallow_unsandboxed = [" touch ", "ls"] # kept\n';
  const { world, server, play } = await setUp({ config });
  const rule = { kind: 'allow_unsandboxed', rule: 'touch' };
  server.decision = 'decline';
  await play(escalate('touch first'));
  await server.request('reins/rules/write', { ...rule, present: false });
  await play(escalate('touch second'));
  expect([world.exists('first'), world.exists('second')]).toEqual([true, false]);
  expect(world.read(join(world.home, 'config.toml'))).toMatch(/# Mine.*\[ ?"ls" ?\] +# kept/s);

  world.configure(trust(world));
  world.write('.reins/config.toml', '[rules]\ndeny = ["git push"]');
  const list = async () => (await server.request('reins/rules/list', { cwd: world.cwd })).rules;
  const own = { ...rule, project: world.cwd };
  await server.request('reins/rules/write', { ...own, present: true });
  expect(await list()).toEqual([
    { ...own, source: join(world.home, 'config.toml'), saved: true },
    { kind: 'deny', rule: 'git push', project: null, source: world.path('.reins/config.toml'), saved: false },
  ]);
  await server.request('reins/rules/write', { ...own, present: false });
  expect(await list()).toHaveLength(1);
});

test('disk use is counted by kind, and links are not followed', async () => {
  const { world, server } = await setUp({ files: { big: 'x'.repeat(50_000) } });
  world.write(join(world.home, 'taken-back/a/b/file'), 'x'.repeat(1234));
  world.write(join(world.home, 'skills/one'), 'x');
  symlinkSync(world.cwd, join(world.home, 'skills/link'));
  const { home, kinds } = await server.request('reins/storage/read');
  const bytes = Object.fromEntries(kinds.map((each) => [each.kind, each.bytes]));
  expect(home).toBe(world.home);
  expect(bytes).toMatchObject({ takenBack: 1234, skills: 1 + world.cwd.length });
  expect(bytes.other).toBeGreaterThan(0);
});

test("a project's MCP server is listed without a thread, and restarts", async () => {
  const world = await makeWorld();
  const program = resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js');
  world.configure(trust(world));
  world.write(
    '.reins/config.toml',
    `[mcp_servers.own]\ncommand = "${process.execPath}"\nargs = ["${program}", "stdio"]`,
  );
  const server = await Server.start(world);
  const state = async () =>
    (await server.request('mcpServerStatus/list', { 'reins/cwd': world.cwd })).data[0].runtimeStatus;
  await expect.poll(state).toBe('connected');
  await server.request('reins/mcpServer/restart', { name: 'own', cwd: world.cwd });
  await expect
    .poll(() => server.all('mcpServer/startupStatus/updated').map(({ status }) => status))
    .toEqual(['starting', 'ready', 'starting', 'ready']);
  await expect(server.request('reins/mcpServer/restart', { name: 'own' })).rejects.toThrow('no enabled MCP server');
});
