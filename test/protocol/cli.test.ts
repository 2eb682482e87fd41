import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cli, onTerminal } from '../support/cli';
import { startIdentityProvider } from '../support/identity-provider';
import { answer, makeWorld, say } from '../support/world';

async function addressFrom({ output }: ReturnType<typeof cli>): Promise<string> {
  const find = () => /^(http\S+)\s/m.exec(output.stderr + output.stdout)?.[1];
  await expect.poll(find).toBeDefined();
  return find();
}

test('a key is piped or typed unseen, is never an argument, and goes to the provider that was named', async () => {
  const world = await makeWorld({ provider: 'env_key = "TEST_KEY"' });
  const keyInUse = async () => {
    world.model.reply(say('Ok.'));
    await cli(world, ['exec', 'Go']);
    return world.model.requests.at(-1).headers.authorization;
  };
  expect(await cli(world, ['login', 'status'])).toMatchObject({ code: 1, stdout: expect.stringContaining('TEST_KEY') });
  for (const args of [
    ['--api-key', 'sk-mine'],
    ['--with-api-key', 'sk-mine'],
    ['--with-api-key'],
    ['--provider', 'sk-mine'],
  ])
    expect(await cli(world, ['login', ...args], { input: 'sk-mine' })).toMatchObject({
      code: 2,
      stderr: expect.not.stringContaining('sk-mine'),
    });

  expect(
    (await cli(world, ['login', '--with-api-key', '--provider', 'test'], { input: '\ufeffsk-piped\r\n' })).code,
  ).toBe(0);
  expect(await keyInUse()).toBe('Bearer sk-piped');
  for (const [keys, code] of [
    ['sk-typed\r', 0],
    ['sk-half\x03', 2],
  ] as const) {
    const typing = onTerminal(world, '"$REINS" login --provider test');
    await expect.poll(() => typing.output.stdout).toContain('API key for test:');
    typing.child.stdin.write(keys);
    expect(await typing).toMatchObject({ code, stdout: expect.not.stringContaining('sk-') });
  }
  expect(await keyInUse()).toBe('Bearer sk-typed');
  expect(await cli(world, ['login', 'status'])).toMatchObject({ code: 0, stdout: 'test: an API key is saved.\n' });

  const { stdout } = await cli(world, ['logout'], { env: { TEST_KEY: 'inherited' } });
  expect(stdout).toBe('Signed out of test.\nThe key in TEST_KEY is still used.\n');
  expect((await cli(world, ['login', 'status'])).code).toBe(1);
});

test('ChatGPT: the address is printed, a browser opens only on a terminal, and logout revokes', async () => {
  const identity = await startIdentityProvider();
  const world = await makeWorld({ files: { 'bin/xdg-open': '#!/bin/sh\necho "$1" >> opened\n' } });
  world.configure(`chatgpt_issuer = "${identity.issuer}"`);
  chmodSync(world.path('bin/xdg-open'), 0o755);
  const env = { PATH: `${world.path('bin')}:${world.env.PATH}` };

  const piped = cli(world, ['login'], { env });
  await identity.visit(await addressFrom(piped));
  expect(await piped).toMatchObject({ code: 0, stdout: 'Signed in with ChatGPT.\n' });
  expect((await cli(world, ['login', 'status'])).stdout).toContain('ChatGPT as someone@example.com');
  expect((await cli(world, ['logout'])).stdout).toBe('Signed out of OpenAI.\n');
  expect([identity.state.revocations, world.exists('opened')]).toEqual([1, false]);

  identity.state.grantsPlan = false;
  const seated = onTerminal(world, '"$REINS" login', env);
  const address = await addressFrom(seated);
  await expect.poll(() => world.read('opened')).toBe(`${address}\n`);
  await identity.visit(address);
  expect((await seated).code).toBe(1);
});

test('doctor says what is wrong and how to cure it, also in its exit code', async () => {
  const world = await makeWorld();
  world.model.catalog = answer(200, { data: [{ id: 'scripted' }] });
  expect(await cli(world, ['doctor'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/^ok +sandbox/m) });
  const wrong = await cli(world, ['doctor', '-c', 'model=other']);
  expect(wrong).toMatchObject({ code: 1, stdout: expect.stringMatching(/failed +model .*\n +.*such as scripted/) });
  const env = { CODEX_API_KEY: 'lent' };
  expect((await cli(world, ['doctor', '-c', 'model_provider=openai'], { env })).code).toBe(0);
  world.configure('model = ');
  const broken = await cli(world, ['doctor', '--json'], { env });
  expect([broken.code, JSON.parse(broken.stdout).checks[0]]).toMatchObject([1, { id: 'config', status: 'failed' }]);
});

test('mcp add, list and remove keep the rest of config.toml, and print no secret', async () => {
  const world = await makeWorld({
    config: '# Mine.\nweb_search = "disabled" # Stays.',
    files: { 'tools/server.js': '' },
  });
  const config = () => world.read(join(world.home, 'config.toml'));
  const before = config();
  const mcp = (...args: string[]) => cli(world, ['mcp', ...args]);
  const secrets = ['--api-key', 'SECRET', '--token=SECRET', 'postgres://me:SECRET@db/x', 'SECRET0123456789abcdefghij'];
  await mcp('add', 'local', '--env', 'A=SECRET=', '--', 'node', 'tools/server.js', '--help', '-c', 'x', ...secrets);
  await mcp('add', '--url', `${world.model.url}?k=SECRET`, 'web', '--bearer-token-env-var', 'WEB_TOKEN');
  expect(config()).toContain('A = "SECRET="');

  const { stdout } = await mcp('list', '--json');
  const masked = ['--api-key', '***', '--token=***', 'postgres://***@db/x', '***'];
  expect(JSON.parse(stdout)).toMatchObject([
    {
      name: 'local',
      transport: {
        command: 'node',
        args: [world.path('tools/server.js'), '--help', '-c', 'x', ...masked],
        env: { A: '***' },
      },
    },
    { name: 'web', transport: { url: `${world.model.url}?k=***`, bearer_token_env_var: 'WEB_TOKEN' } },
  ]);
  expect((await mcp('list')).stdout).toMatch(/^local +enabled +A=\*\*\* node .*\nweb +enabled +http/);
  expect((await mcp('add', 'local', '--url', world.model.url)).stdout).toContain('Replaced');
  expect(config()).not.toMatch(/"SECRET="|command/);

  const written = config();
  for (const args of [['add', 'x'], ['add', 'a.b', '--', 'x'], ['add', 'x', '--env', 'A', '--', 'x'], ['remove'], []])
    expect((await mcp(...args)).code, args.join(' ')).toBe(2);
  for (const args of [
    ['add', 'x', '--url', 'ftp://x'],
    ['remove', 'x'],
    ['get', 'x'],
  ])
    expect((await mcp(...args)).code).toBe(1);
  expect(config()).toBe(written);
  for (const name of ['local', 'web']) expect((await mcp('remove', name)).code).toBe(0);
  expect(config().trimEnd()).toBe(before.trimEnd());
});

test('mcp login signs in to a server with OAuth', async () => {
  const identity = await startIdentityProvider();
  const server = createServer((_, response) =>
    response.end(JSON.stringify({ resource: url, authorization_servers: [identity.issuer] })),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/mcp`;
  const world = await makeWorld({ config: `[mcp_servers.web]\nurl = "${url}"` });
  const login = cli(world, ['mcp', 'login', 'web', '--scopes', 'openid,tools']);
  await identity.visit(await addressFrom(login));
  expect(await login).toMatchObject({ code: 0, stdout: 'Signed in to web.\n' });
  expect(world.read(join(world.home, 'secrets.json'))).toContain('access_token');
});
