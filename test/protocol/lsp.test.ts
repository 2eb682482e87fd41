import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { reins, setUp } from '../support/server';
import { escalate, exec, makeWorld, patch, processesIn, refuse, say, type World, wait } from '../support/world';

const poll = <T>(read: () => T) => expect.poll(read, { timeout: 10_000 });

/** The built executable, as any editor would drive it. */
async function startEditor(world: World) {
  const others = processesIn(world.root).length;
  const child = spawn(process.execPath, [reins, 'lsp', '--stdio'], { cwd: world.root, env: world.env });
  const exited = once(child, 'close');
  const connection = createMessageConnection(child.stdout, child.stdin);
  const published = new Map();
  const [messages, progressTokens] = [[], []];
  connection.onNotification('textDocument/publishDiagnostics', ({ uri, diagnostics }) =>
    published.set(uri, diagnostics),
  );
  connection.onNotification('window/showMessage', ({ message }) => messages.push(message));
  connection.onRequest('window/workDoneProgress/create', ({ token }) => void progressTokens.push(token));
  connection.listen();
  onTestFinished(async () => {
    await connection.sendRequest('shutdown');
    await connection.sendNotification('exit');
    expect(await exited).toEqual([0, null]);
    await poll(() => processesIn(world.root).length).toBeLessThanOrEqual(others);
  });
  child.stderr.resume();

  const uriOf = (name: string) => pathToFileURL(world.path(name)).href;
  const capabilities = { window: { workDoneProgress: true } };
  await connection.sendRequest('initialize', { processId: null, rootUri: uriOf('.'), capabilities });
  await connection.sendNotification('initialized', {});
  let version = 1;
  const ask = (method: string, name: string, params = {}) =>
    connection.sendRequest(`textDocument/${method}`, { textDocument: { uri: uriOf(name) }, ...params });
  return {
    connection,
    messages,
    progressTokens,
    ask,
    open: (name: string, text = world.read(name), languageId = 'plaintext') =>
      connection.sendNotification('textDocument/didOpen', {
        textDocument: { uri: uriOf(name), languageId, version, text },
      }),
    type: (name: string, text: string) =>
      connection.sendNotification('textDocument/didChange', {
        textDocument: { uri: uriOf(name), version: ++version },
        contentChanges: [{ text }],
      }),
    run: ({ command, arguments: args = [] }) =>
      connection.sendRequest('workspace/executeCommand', { command, arguments: args }),
    actions: (name: string, line: number) =>
      ask('codeAction', name, {
        range: { start: { line, character: 0 }, end: { line, character: 0 } },
        context: { diagnostics: [] },
      }),
    problems: (name: string) =>
      (published.get(uriOf(name)) ?? []).map(
        ({ range: { start, end }, message }) =>
          `${start.line}:${start.character}-${end.line}:${end.character} ${message.split('\n')[0]}`,
      ),
  };
}

const cart = 'function a() {\n  return 1;\n}\nfunction b() {\n  return 1;\n}\nconst rate = 20;\n';
const finding = (startLine: number, title: string, file = 'my cart.js') => ({
  file,
  startLine,
  endLine: startLine,
  severity: 'high',
  title,
  body: `Why: ${title}.`,
});
const report = (...findings: object[]) => say(JSON.stringify({ summary: 'Not yet.', findings }));
const both = report(finding(5, 'Wrong value'), finding(7, 'Not a fraction'));

test("another client's findings follow typing, go when mended, and stay dismissed", async () => {
  const { world, model, server, threadId } = await setUp({
    files: { 'my cart.js': `\ufeff${cart.replaceAll('\n', '\r\n')}` },
  });
  const review = async (reply) => {
    model.reply(reply);
    await server.turnEnd(
      (await server.request('review/start', { threadId, target: { type: 'uncommittedChanges' } })).turn.id,
    );
  };
  await review(report(finding(1, 'Of an older review')));
  await review(both);
  await review(refuse(400, { message: 'A failed review replaces nothing.' }));
  const editor = await startEditor(world);
  const problems = () => editor.problems('my cart.js');
  await poll(problems).toEqual(['4:2-4:11 Wrong value', '6:0-6:16 Not a fraction']);

  await editor.open('my cart.js', `// New\n\n${cart}`);
  await poll(problems).toEqual(['6:2-6:11 Wrong value', '8:0-8:16 Not a fraction']);
  await editor.type('my cart.js', cart.replace('b() {\n  return 1', 'b() {\n  return 2'));
  await poll(problems).toEqual(['6:0-6:16 Not a fraction']);
  await editor.type('my cart.js', cart);
  await poll(problems).toHaveLength(2);

  expect(await editor.actions('my cart.js', 0)).toEqual([]);
  const actions = await editor.actions('my cart.js', 6);
  expect(actions.map(({ title }) => title)).toEqual(['Fix with Reins', 'Dismiss Finding']);
  await editor.run(actions[1].command);
  expect(problems()).toEqual(['4:2-4:11 Wrong value']);
  const later = await startEditor(world);
  await poll(() => later.problems('my cart.js')).toEqual(['4:2-4:11 Wrong value']);

  await server.request('thread/delete', { threadId });
  await later.open('my cart.js');
  await poll(() => later.problems('my cart.js')).toEqual([]);
});

test('a review and a fix run in the sandbox whatever the default, and report how they ended', async () => {
  const world = await makeWorld({ files: { 'my cart.js': cart }, config: 'sandbox_mode = "danger-full-access"' });
  const editor = await startEditor(world);
  world.model.reply(both);
  await editor.run({ command: 'reins.review' });
  expect([editor.messages.pop(), editor.problems('my cart.js').length]).toEqual(['2 findings. Not yet.', 2]);

  await editor.open('my cart.js', `${cart}unsaved();\n`);
  const [fix] = await editor.actions('my cart.js', 6);
  await editor.run(fix.command);
  expect(editor.messages.pop()).toContain('Save my cart.js first');

  await editor.type('my cart.js', cart);
  world.model.reply(
    exec('touch ../outside'),
    escalate('touch ../outside'),
    patch('*** Update File: my cart.js', ' const rate = 20;', '+const fraction = rate / 100;'),
    say('It is [divided](command:x) now.'),
  );
  await editor.run(fix.command);
  expect(world.model.texts().at(-1)).toBe('my cart.js:7 (high): Not a fraction\nWhy: Not a fraction.');
  expect([world.exists('../outside'), world.read('my cart.js').includes('fraction')]).toEqual([false, true]);
  expect(editor.messages.pop()).toBe(
    'Reins changed 1 file. It was refused 1 action that would need your approval. It is [divided] (command:x) now.',
  );
  expect(editor.problems('my cart.js')).toEqual(['4:2-4:11 Wrong value']);

  await editor.run({ command: 'reins.review', arguments: [{ type: 'commit', sha: '--output=x' }] });
  expect(editor.messages.pop()).toContain('expected a git revision');
});

test('TODO comments get a lens, whose task runs alone and can be cancelled', async () => {
  const text = 'const TODO = "a TODO list";\n// TODO: round it\nrun(); # FIXME(me) slow\n// Not a TODO\n';
  const world = await makeWorld({ files: { 'a.js': text } });
  const editor = await startEditor(world);
  await editor.open('a.js');
  await editor.open('a.md', '# TODO\n<!-- TODO: write -->\n', 'markdown');
  const lines = async (name: string) => (await editor.ask('codeLens', name)).map(({ range }) => range.start.line);
  expect([await lines('a.js'), await lines('a.md')]).toEqual([[1, 2], [1]]);

  const [lens] = await editor.ask('codeLens', 'a.js');
  world.write('a.js', `\n${text}`);
  await editor.type('a.js', `\n${text}`);
  world.model.reply(wait());
  const running = editor.run(lens.command);
  await poll(() => world.model.requests.length).toBe(1);
  expect(world.model.texts().at(-1)).toContain('a.js:3: // TODO: round it');
  await editor.run(lens.command);
  expect(editor.messages.pop()).toContain('still at work');
  await editor.connection.sendNotification('window/workDoneProgress/cancel', { token: editor.progressTokens[0] });
  await running;
  expect(editor.messages.pop()).toBe('Stopped. Reins changed 0 files.');

  await editor.connection.sendNotification('workspace/didChangeConfiguration', {
    settings: { reins: { todoLens: false } },
  });
  expect(await lines('a.js')).toEqual([]);
});

test("mistakes are marked where they are, in Reins's configuration files and no others", async () => {
  const world = await makeWorld();
  const editor = await startEditor(world);
  const text = [
    '\ufeffsandbox_mode = "open"',
    'unknown_key = 1',
    '[mcp_servers."my.notes"]',
    'args = [',
    '  "a", 2,',
    ']',
    'tools = { read = { approval_mode = "😀" } }',
    '[[skills.config]]',
    'enabled = true',
    '[[skills.config]]',
    'name = "x"',
  ].join('\r\n');
  const names = [join(world.home, 'config.toml'), join(world.home, 'work.config.toml'), '.reins/config.toml'];
  for (const name of ['.cargo/config.toml', ...names]) await editor.open(name, text);
  for (const name of names)
    await poll(() => editor.problems(name).sort()).toEqual([
      '0:16-0:22 sandbox_mode: expected "read-only" or "workspace-write" or "danger-full-access"',
      '4:7-4:8 mcp_servers.my.notes.args.1: expected string',
      '6:35-6:39 mcp_servers.my.notes.tools.read.approval_mode: expected "auto" or "prompt" or "writes" or "approve"',
      '9:0-9:17 skills.config.1.enabled: expected boolean',
    ]);
  expect(editor.problems('.cargo/config.toml')).toEqual([]);

  const hover = async (line: number) =>
    (await editor.ask('hover', names[0], { position: { line, character: 2 } }))?.contents.value;
  expect(await hover(0)).toMatch(/may write.*`"read-only"`.*Default: `"workspace-write"`/s);
  expect([await hover(1), await hover(3)]).toEqual([undefined, "The program's arguments."]);
  expect(await hover(2)).toContain('MCP servers');

  await editor.type(names[0], 'model = "a"\nprofile = oops\n');
  await poll(() => editor.problems(names[0])).toEqual([expect.stringMatching(/^1:10-1:11 Invalid TOML/)]);
  await editor.type(names[0], 'model = "a"\n');
  await poll(() => editor.problems(names[0])).toEqual([]);
});

test('keys, tables and values are completed in a file that does not parse', async () => {
  const editor = await startEditor(await makeWorld());
  const name = '.reins/config.toml';
  await editor.open(name, '');
  /** The last line as each completion at `|` would leave it. */
  async function complete(text: string): Promise<string[]> {
    const lines = text.split('\n');
    const [last, position] = [
      lines.at(-1).replace('|', ''),
      { line: lines.length - 1, character: lines.at(-1).indexOf('|') },
    ];
    await editor.type(name, text.replace('|', ''));
    return (await editor.ask('completion', name, { position })).map(
      ({ textEdit: { range, newText } }) =>
        last.slice(0, range.start.character) + newText + last.slice(range.end.character),
    );
  }
  expect(await complete('mod|')).toEqual(expect.arrayContaining(['model = ', 'sandbox_mode = ']));
  expect(await complete('approval_policy = "|"')).toEqual(
    ['untrusted', 'on-request', 'never'].map((value) => `approval_policy = "${value}"`),
  );
  expect(await complete('[model_providers.mine] # Local\r\nwire_api = |')).toEqual([
    'wire_api = "responses"',
    'wire_api = "chat"',
  ]);
  expect(await complete('[[skills.config]]\n|')).toEqual(['path = ', 'name = ', 'enabled = ']);
  expect(await complete('sandbox_workspace_write.network_access = t|')).toContain(
    'sandbox_workspace_write.network_access = true',
  );
  expect(await complete('[rules]\n[projects."/a.b".|]')).toEqual(['[projects."/a.b".rules]']);
  expect([await complete('# mod|'), await complete('[unknown]\n|')]).toEqual([[], []]);
});
