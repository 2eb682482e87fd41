// One small driver for each way of using Reins, with that surface's own defaults and its usual client library.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { client as acpClient, ndJsonStream } from '@agentclientprotocol/sdk/unstable';
import { Client as McpClient } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished } from 'vitest';
import { createMessageConnection } from 'vscode-jsonrpc/node';
import { digestOf } from '../../server/transport/tokens';
import { startListener } from './remote';
import { reins } from './server';
import { startTerminal } from './terminal';
import { startWeb } from './web';
import type { World } from './world';

export interface Client {
  /** Settles when the turn is over. Whatever asks for an approval is left waiting. */
  send(text: string): Promise<unknown>;
  interrupt(): unknown;
  undo?(): Promise<unknown>;
  /** Leaves in the ordinary way. */
  quit(): unknown;
  /** All that the user has been told. */
  shown(): string | Promise<string>;
  /** What has reached a terminal, a log or an editor's own widgets, where that is more than `shown`. */
  written?(): string;
}

export interface Opening {
  threadId?: string;
  roots?: string[];
  /** An MCP host without them gets its result, and with it the warnings, in place of a question. */
  hasForms?: boolean;
}

const soon = <T>(read: () => T) => expect.poll(read, { interval: 10 });
const stringsIn = (value: unknown): string =>
  typeof value === 'object' && value ? Object.values(value).map(stringsIn).join('\n') : String(value);

function launch({ through, cwd, env }: World, ...args: string[]) {
  const [program, ...rest] = [...through, process.execPath, ...args];
  const child = spawn(program, rest, { cwd, env });
  const exited = once(child, 'close');
  child.stdin.on('error', () => {});
  onTestFinished(async () => {
    child.stdin.end();
    child.kill();
    await exited;
  });
  return Object.assign(child, { exited });
}

function transcript() {
  let text = '';
  const add = (more: unknown) => {
    text += typeof more === 'string' ? more : `\n${more instanceof Error ? more.message : stringsIn(more)}\n`;
  };
  const follow = (...streams: Readable[]) => streams.map((stream) => stream.setEncoding('utf8').on('data', add));
  return { add, follow, shown: () => text };
}

const addDirs = (roots: string[] = []) => roots.flatMap((root) => ['--add-dir', root]);

/** By default it only reads, which its own tests hold it to. */
async function exec(world: World, { threadId, roots }: Opening): Promise<Client> {
  const { follow, shown } = transcript();
  let child: ReturnType<typeof launch>;
  return {
    shown,
    send(text) {
      const id = threadId ?? /^Thread (\S+)/m.exec(shown())?.[1];
      child = launch(world, reins, 'exec', ...(id ? ['resume', id] : []), '--full-auto', ...addDirs(roots), text);
      child.stdin.end();
      follow(child.stdout, child.stderr);
      return child.exited;
    },
    interrupt: () => child.kill('SIGINT'),
    quit() {},
  };
}

async function sdk(world: World, opening: Opening, server = {}): Promise<Client> {
  const { follow, shown } = transcript();
  const child = launch(world, resolve('test/support/sdk-script.mjs'), JSON.stringify({ ...opening, server }));
  follow(child.stdout, child.stderr);
  async function send(line: string) {
    child.stdin.write(`${line}\n`);
    while (!shown().includes(`End of ${line}`) && !child.stdout.closed)
      await Promise.race([once(child.stdout, 'data'), child.exited]);
  }
  return { shown, send, interrupt: () => send('/stop'), undo: () => send('/undo'), quit: () => child.stdin.end() };
}

async function listener(world: World, opening: Opening): Promise<Client> {
  const token = 'dummy-5d0e77a1c4b2';
  const digest = digestOf(token).toString('hex');
  const { url, stop } = await startListener(world, undefined, '--ws-token-sha256', digest);
  const client = await sdk({ ...world, through: [] }, opening, { url, token, reconnectMs: 0 });
  return { ...client, quit: () => Promise.all([client.quit(), stop()]) };
}

async function tui(world: World, { threadId, roots }: Opening): Promise<Client> {
  const args = [...(threadId ? ['resume', threadId] : []), ...addDirs(roots)];
  const terminal = await startTerminal([...world.through, process.execPath, reins, ...args], {
    ...world,
    columns: 300,
  });
  await soon(terminal.screen).toContain('Ask anything');
  let typing: Promise<unknown>;
  const enter = (text: string) => {
    const type = async () => {
      await terminal.type(text);
      await soon(terminal.screen).toContain(text);
      await terminal.press('Enter');
      // Keys that follow Enter at once are taken for a paste.
      await soon(terminal.screen).toMatch(/Ask anything|Type to steer|✗|To go on/);
    };
    typing = Promise.resolve(typing).then(type);
    return typing;
  };
  return {
    shown: terminal.history,
    written: terminal.bytes,
    async send(text) {
      await enter(text);
      const isOver = new RegExp(`› ${text}[^]*Ask anything`);
      while (!isOver.test(await terminal.history().catch(() => `› ${text} Ask anything`)));
    },
    interrupt: () => terminal.press('Escape'),
    undo: () => enter('/undo'),
    quit: () => enter('/quit'),
  };
}

async function acp(world: World, { threadId, roots: additionalDirectories }: Opening): Promise<Client> {
  const { add, follow, shown } = transcript();
  const child = launch(world, reins, 'acp');
  follow(child.stderr);
  const { agent } = acpClient()
    // These fields are data, and not for showing.
    .onNotification('session/update', ({ params: { update } }) =>
      add(update.content?.text ?? { ...update, rawInput: '', locations: '', content: update.content?.map?.(textOf) }),
    )
    .onRequest('session/request_permission', ({ params }) => new Promise(() => add(`Allow ${params.toolCall.title}?`)))
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  await agent.request('initialize', { protocolVersion: 1, clientCapabilities: {} });
  const setup = { cwd: world.cwd, mcpServers: [], additionalDirectories, sessionId: threadId };
  const { sessionId = threadId } = await agent.request(threadId ? 'session/load' : 'session/new', setup);
  const send = (text: string) =>
    agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }).catch(add);
  return {
    shown,
    send,
    interrupt: () => agent.notify('session/cancel', { sessionId }),
    undo: () => send('/undo'),
    quit: () => child.stdin.end(),
  };
}

const textOf = ({ content }) => content?.text;

async function mcp({ through, cwd, env }: World, { threadId, hasForms = true }: Opening): Promise<Client> {
  const [told, log] = [transcript(), transcript()];
  const [command, ...args] = [...through, process.execPath, reins, 'mcp-server'];
  const transport = new StdioClientTransport({ command, args, cwd, env, stderr: 'pipe' });
  log.follow(transport.stderr);
  const options = { capabilities: hasForms ? { elicitation: {} } : {}, versionNegotiation: { mode: 'legacy' } };
  const client = new McpClient({ name: 'tests', version: '1' }, options);
  if (hasForms)
    client.setRequestHandler(
      'elicitation/create',
      ({ params }) => new Promise(() => told.add(`Allow ${params.message}`)),
    );
  await client.connect(transport);
  onTestFinished(() => client.close());
  let stop: AbortController;
  const onprogress = ({ message }) => {
    threadId ??= /^Working in thread (\S+)/.exec(message)?.[1];
    told.add([message]);
  };
  return {
    shown: told.shown,
    written: () => told.shown() + log.shown(),
    send(prompt) {
      stop = new AbortController();
      const call = { name: threadId ? 'reins-reply' : 'reins', arguments: { prompt, threadId } };
      return client
        .callTool(call, { signal: stop.signal, onprogress })
        .then(({ content }) => told.add(content), told.add);
    },
    interrupt: () => stop.abort(),
    quit: () => client.close(),
  };
}

/** Each message is a TODO comment, and gets a thread of its own. */
async function lsp(world: World, { roots = [] }: Opening): Promise<Client> {
  const { add, follow, shown } = transcript();
  const child = launch(world, reins, 'lsp');
  follow(child.stderr);
  const connection = createMessageConnection(child.stdout, child.stdin);
  let token: string;
  connection.onNotification('window/showMessage', add);
  connection.onRequest('window/workDoneProgress/create', (params) => {
    token = params.token;
    connection.onProgress(undefined, token, add);
  });
  connection.onClose(() => connection.dispose());
  connection.listen();
  const workspaceFolders = [world.cwd, ...roots].map((path) => ({ name: path, uri: pathToFileURL(path).href }));
  const capabilities = { window: { workDoneProgress: true } };
  await connection.sendRequest('initialize', { processId: null, workspaceFolders, capabilities });
  return {
    shown,
    async send(words) {
      const [path, text] = [world.path('todo.js'), `// TODO: ${words}\n`];
      const textDocument = { uri: pathToFileURL(path).href, languageId: 'javascript', version: 1, text };
      world.write(path, text);
      await connection.sendNotification('textDocument/didOpen', { textDocument });
      const [lens] = await connection.sendRequest('textDocument/codeLens', { textDocument });
      await connection.sendRequest('workspace/executeCommand', lens.command).catch(add);
    },
    interrupt: () => connection.sendNotification('window/workDoneProgress/cancel', { token }),
    quit: () => child.stdin.end(),
  };
}

async function web(world: World, { threadId }: Opening): Promise<Client> {
  const backend = await startWeb(world);
  const task = await backend.view((await backend.call('POST', '/tasks', { id: threadId })).id);
  const notices = () =>
    task.events.filter(({ notification }) => /warning|^error/i.test(notification?.method)).map(stringsIn);
  const refusals = transcript();
  let sending: Promise<unknown>;
  const isOver = (text: string) =>
    task.stream.destroyed ||
    task.task.pending.some(({ error }) => error) ||
    (task.task.status === 'idle' && stringsIn(task.turns).includes(text));
  return {
    shown: () => stringsIn([task.task, task.turns, notices(), refusals.shown(), task.prompts.map(() => 'Allow this?')]),
    written: () => backend.said.error,
    send(text) {
      // Requests that are under way together have no order.
      sending = Promise.allSettled([sending]).then(() => backend.send(task.id, text));
      return sending.then(() => soon(() => isOver(text)).toBe(true), refusals.add);
    },
    interrupt: () => backend.call('POST', `/tasks/${task.id}/stop`),
    undo: () => backend.rpc(task.id, 'reins/changes/undo', {}),
    quit: () => backend.stop(),
  };
}

export const surfaces = { exec, sdk, listener, tui, acp, mcp, lsp, web };
export type Surface = keyof typeof surfaces;

/** Those that have this world's home, which only the test's own have. The terminal does not count. */
export function processesOf({ user }: World) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const read = (name: string) => readFileSync(`/proc/${pid}/${name}`, 'utf8');
      const command = read('cmdline').replaceAll('\0', ' ').trim();
      if (!read('environ').split('\0').includes(`HOME=${user}`) || /^(?:tmux|sh -c cat|cat$)/.test(command)) return [];
      return { pid: Number(pid), command, peakMB: Number(/VmHWM:\s+(\d+)/.exec(read('status'))[1]) / 1024 };
    } catch {
      return [];
    }
  });
}
