// Files in the forms in which people, and Windows, really save them.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { reins, Server, setUp } from '../support/server';
import { call, makeWorld, patch } from '../support/world';

const crlf = (text: string) => text.replaceAll('\n', '\r\n');
const utf16 = (text: string) => Buffer.from(`\ufeff${crlf(text)}`, 'utf16le');
const forms: Record<string, (text: string) => Buffer> = {
  'a BOM and CRLF': (text) => Buffer.from(`\ufeff${crlf(text)}`),
  'UTF-16, as PowerShell writes': utf16,
  'big-endian UTF-16': (text) => utf16(text).swap16(),
  'CR alone': (text) => Buffer.from(text.replaceAll('\n', '\r')),
};

test.each(Object.keys(forms).slice(0, 3))(
  'a config.toml with %s is read, and written back in that form',
  async (form) => {
    const world = await makeWorld();
    const path = join(world.home, 'config.toml');
    const text = `# Réglages\n${world.read(path)}`;
    world.write(path, forms[form](text));
    const server = await Server.start(world);
    await server.request('config/value/write', { keyPath: 'model', value: 'café', mergeStrategy: 'replace' });
    const written = text.replace('"scripted"', '"café"');
    expect(readFileSync(path)).toEqual(forms[form](written));

    execFileSync(reins, ['mcp', 'add', 'docs', '--', 'node', 'C:\\My Tools\\docs.exe'], {
      env: world.env,
      cwd: world.cwd,
    });
    expect(readFileSync(path).includes(forms[form](written))).toBe(true);
    const { config } = await server.request('config/read');
    expect(config).toMatchObject({ model: 'café', mcp_servers: { docs: { args: ['C:\\My Tools\\docs.exe'] } } });
  },
);

test('what TOML forbids is refused with its line and its cure, and is not written over', async () => {
  const { world, server } = await setUp();
  const path = join(world.home, 'config.toml');
  for (const [content, cause] of [
    ['\nmodel = “secret”', /:2: .*curly quotation marks/],
    ['model =\u00a0"secret"', /:1: .*no-break/],
    ['```toml\nmodel = "secret"\n```', /:1: .*backticks/],
    ['model = "secret"\rprofile = "b"\r', /:1: .*CR alone/],
    ['[mcp_servers.a]\ncommand = "C:\\Users\\secret.exe"', /:2: .*single quotation marks/],
    [Buffer.from('model = "caf\xe9"', 'latin1'), /Save it as UTF-8/],
    [Buffer.from('model = "a"', 'utf16le'), /Save it as UTF-8/],
    [`${'a.'.repeat(20_000)}a = 1`, /nested more than/],
  ] as const) {
    world.write(path, content);
    const write = { keyPath: 'model', value: 'a', mergeStrategy: 'replace' };
    const { message } = await server.request('config/value/write', write).catch((error) => error);
    expect(message).toMatch(cause);
    expect(message).not.toContain('secret');
    expect(readFileSync(path)).toEqual(Buffer.from(content));
  }
});

test.each(Object.keys(forms))('instructions, skills and source files with %s are read and patched', async (form) => {
  const save = forms[form];
  const name = 'my code/café.py';
  const source = (result: number) => `# cafe\u0301 \nsay(“hi”)\nreturn ${result}\nend\n`;
  const { world, model, server, play } = await setUp({
    files: {
      'Agents.MD': save('Règle\nTwo\n'),
      '.agents/skills/a b/skill.MD': save(
        '--- \nname:\u00a0“ship”\ndescription: Use when: asked \nmore:\n\tv: 1\n---\nGo',
      ),
      [name.normalize('NFD')]: save(source(1)),
    },
  });
  const { data } = await server.request('skills/list', { cwds: [world.cwd] });
  expect(data[0].skills).toMatchObject([{ name: 'ship', description: 'Use when: asked' }]);
  await play([
    call('read_file', { path: name }),
    patch(`*** Update File: ${name}`, ' # café', ' say("hi")', '-return 1', '+return 2'),
  ]);
  expect(model.texts().join()).toContain('Règle\nTwo');
  expect(model.outputs()[0]).toContain('3\treturn 1\n');
  expect(readdirSync(world.path('my code'))).toHaveLength(1);
  expect(readFileSync(world.path(name.normalize('NFD')))).toEqual(save(source(2)));
});

test('a name is found in whichever Unicode form each of its parts is stored', async () => {
  const stored = `${'résumés'.normalize('NFD')}/${'café.txt'.normalize('NFC')}`;
  const { world, model, server, play } = await setUp({ files: { [stored]: 'found\n' } });
  await play([
    ...['NFC', 'NFD'].map((form) => call('read_file', { path: stored.normalize(form) })),
    call('search', { pattern: 'found', path: 'résumés'.normalize('NFC') }),
    patch(`*** Add File: ${'résumés'.normalize('NFC')}/new.txt`, '+new'),
  ]);
  expect(model.outputs().slice(0, 3)).toEqual(['1\tfound\n', '1\tfound\n', `${stored}:1:found`]);
  expect(
    server.items('commandExecution').flatMap(({ commandActions: [{ type, path }] }) => (type === 'read' ? path : [])),
  ).toEqual([world.path(stored), world.path(stored)]);
  expect(readdirSync(world.cwd)).toEqual(['résumés'.normalize('NFD')]);
});

test('an AGENTS.md in a Windows code page is used, with a warning', async () => {
  const { model, server, play } = await setUp({ files: { 'AGENTS.md': Buffer.from('Test the caf\xe9', 'latin1') } });
  await play();
  expect(model.texts().join()).toContain('Test the caf');
  expect(server.all('warning')).toMatchObject([{ message: expect.stringContaining('not UTF-8') }]);
});
