import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { type Mode, modes } from '../../server/client/modes';
import { schemaProblems } from './schemas';
import { makeWorld, say, type World, type WorldOptions } from './world';

export const reins = fileURLToPath(new URL('../../dist/reins.js', import.meta.url));

const isApproval = ({ method }) => method?.endsWith('/requestApproval');

export interface ServerOptions {
  env?: Record<string, string>;
  args?: string[];
  /** A program, with its arguments, that starts the server. */
  through?: string[];
}

/** The built server, spoken to over its pipes with no code of ours in between. Each message is checked against both Codex's schema and ours. */
export class Server {
  readonly seen = [];
  readonly child;
  readonly exited: Promise<unknown[]>;
  stderr = '';
  stdout = '';
  /** Answers approvals. Without it they wait. */
  decision: string | object | undefined;
  /** Answers the server's other requests. */
  answer: ((request) => object) | undefined;
  readonly #methods = new Map();
  readonly #waiters = new Set<() => void>();

  constructor(
    readonly world: World,
    { env, args = [], through = [] }: ServerOptions = {},
  ) {
    const [program, ...rest] = [...through, process.execPath, reins, 'app-server', ...args];
    this.child = spawn(program, rest, { cwd: world.root, env: { ...world.env, ...env } });
    this.exited = once(this.child, 'close');
    this.child.stdin.on('error', () => {});
    this.child.stderr.on('data', (chunk) => {
      this.stderr += chunk;
    });
    let partial = '';
    this.child.stdout.setEncoding('utf8').on('data', (chunk) => {
      this.stdout += chunk;
      const lines = (partial + chunk).split('\n');
      partial = lines.pop();
      for (const line of lines) this.#receive(JSON.parse(line));
    });
    onTestFinished(async () => {
      await this.stop();
      this.#checkMessages();
    });
  }

  static async start(world: World, options?: ServerOptions): Promise<Server> {
    const server = new Server(world, options);
    await server.request('initialize', { clientInfo: { name: 'tests', version: '1' } });
    return server;
  }

  send(message: object): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** The first message from position `from` on that passes `test`. */
  until(test: (message) => unknown, from = 0) {
    return new Promise<(typeof this.seen)[number]>((resolve, reject) => {
      let next = from;
      const look = () => {
        while (next < this.seen.length && !test(this.seen[next])) next++;
        if (next >= this.seen.length) return;
        this.#waiters.delete(look);
        resolve(this.seen[next]);
      };
      this.#waiters.add(look);
      look();
      this.exited.then(() => reject(new Error(`The server ended first. ${this.stderr}`)));
    });
  }

  async request(method: string, params: object = {}) {
    const id = `request-${this.#methods.size}`;
    this.#methods.set(id, method);
    this.send({ id, method, params });
    const { result, error } = await this.until((message) => message.id === id, this.seen.length);
    if (error) throw Object.assign(new Error(error.message), error);
    return result;
  }

  async startThread(mode: Mode = 'auto', params: object = {}): Promise<string> {
    const { approvalPolicy, sandbox } = modes[mode];
    return (await this.request('thread/start', { cwd: this.world.cwd, approvalPolicy, sandbox, ...params })).thread.id;
  }

  async startTurn(threadId: string, text = 'Go', params: object = {}): Promise<string> {
    return (await this.request('turn/start', { threadId, input: [{ type: 'text', text }], ...params })).turn.id;
  }

  async turnEnd(turnId: string) {
    return (await this.until(({ method, params }) => method === 'turn/completed' && params.turn.id === turnId)).params
      .turn;
  }

  async turn(threadId: string, text?: string, params?: object) {
    return this.turnEnd(await this.startTurn(threadId, text, params));
  }

  async turns(threadId: string) {
    return (await this.request('thread/read', { threadId, includeTurns: true })).thread.turns;
  }

  /** The params of every message with this method. */
  all(method: string) {
    return this.seen.filter((message) => message.method === method).map(({ params }) => params);
  }

  items(type: string) {
    return this.all('item/completed').flatMap(({ item }) => (item.type === type ? [item] : []));
  }

  approvals() {
    return this.seen.filter(isApproval);
  }

  approval() {
    return this.until(isApproval);
  }

  /** For long runs, whose messages would pile up. */
  checkAndForget(): void {
    this.#checkMessages();
    this.seen.length = 0;
    this.stdout = '';
  }

  async stop(): Promise<void> {
    this.child.stdin.end();
    await this.exited;
  }

  async kill(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.exited;
  }

  #receive(message): void {
    this.seen.push(message);
    const result = isApproval(message)
      ? this.decision && { decision: this.decision }
      : message.method && 'id' in message && this.answer?.(message);
    if (result) this.send({ id: message.id, result });
    for (const waiter of this.#waiters) waiter();
  }

  /** What must hold in every test: the shapes, and that each turn ends once, with all its items completed. */
  #checkMessages(): void {
    const open = new Map<string, string>();
    const ended = new Set<string>();
    for (const { id, method, params, result, jsonrpc } of this.seen) {
      expect(jsonrpc).toBeUndefined();
      if (params ?? result)
        expect(schemaProblems(method ?? this.#methods.get(id), params ? 'params' : 'result', params ?? result)).toEqual(
          [],
        );
      // A resume repeats the last count of tokens.
      if (params?.turnId && method !== 'thread/tokenUsage/updated')
        expect(ended, `${method} after its turn ended`).not.toContain(params.turnId);
      if (method === 'item/started') open.set(params.item.id, params.turnId);
      if (params?.itemId && method !== 'item/tool/requestUserInput')
        expect(open.has(params.itemId), `${method} for an item that is not open`).toBe(true);
      if (method === 'item/completed')
        expect(open.delete(params.item.id), 'an item completed once, after starting').toBe(true);
      if (method === 'turn/completed') {
        expect([...open.values()], 'items left open').not.toContain(params.turn.id);
        expect(ended).not.toContain(params.turn.id);
        ended.add(params.turn.id);
      }
    }
  }
}

/** A world, a server and a thread. */
export async function setUp(options: WorldOptions & ServerOptions & { mode?: Mode } = {}) {
  const world = await makeWorld(options);
  const server = await Server.start(world, options);
  const threadId = await server.startThread(options.mode);
  /** Runs a turn in which the model makes these replies and then says "Done". */
  const play = (...replies) => {
    world.model.reply(...replies, say('Done'));
    return server.turn(threadId);
  };
  return { world, model: world.model, server, threadId, play };
}

export { expectWellFormed } from './well-formed';
