import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { reins } from '../server';
import type { World } from '../world';

export class Killed extends Error {}

/** A server that may be killed at any moment. Unlike `Server`, it keeps and checks no messages, which is too slow here. */
export class Mortal {
  readonly child;
  readonly exited: Promise<unknown>;
  readonly ready: Promise<unknown>;
  isDoomed = false;
  #stderr = '';
  #isGone = false;
  #lastId = 0;
  readonly #waiting = new Map<string | number, PromiseWithResolvers<unknown>>();

  /** `user` is its HOME, by which all that it starts can be told. */
  constructor(
    world: World,
    readonly user: string,
    heard: (message) => void,
  ) {
    mkdirSync(user);
    this.child = spawn(process.execPath, [reins, 'app-server'], { cwd: world.root, env: { ...world.env, HOME: user } });
    this.child.stdin.on('error', () => {});
    this.child.stderr.on('data', (chunk) => {
      this.#stderr += chunk;
    });
    createInterface(this.child.stdout).on('line', (line) => {
      let message: { id?: number; method?: string; params? };
      try {
        message = JSON.parse(line);
      } catch (error) {
        if (this.isDoomed) return;
        throw error;
      }
      heard(message);
      const key = message.method === 'turn/completed' ? message.params.turn.id : !message.method && message.id;
      if (key) this.#slot(key).resolve(message);
    });
    this.exited = once(this.child, 'close').then(() => {
      this.#isGone = true;
      for (const { reject } of this.#waiting.values()) reject(this.#death());
    });
    this.ready = this.request('initialize', { clientInfo: { name: 'tests', version: '1' } }).catch(() => {});
  }

  send(message: object): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  async request(method: string, params: object) {
    const id = ++this.#lastId;
    this.send({ id, method, params });
    const { result, error } = await this.#slot(id).promise;
    this.#waiting.delete(id);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  async turnEnd(turnId: string) {
    return (await this.#slot(turnId).promise).params.turn;
  }

  /** Nothing that it started may outlive it, and it may have complained of nothing. */
  async end(how: 'kill' | 'leave'): Promise<void> {
    this.isDoomed = true;
    if (how === 'kill') this.child.kill('SIGKILL');
    else this.child.stdin.end();
    await this.exited;
    try {
      await expect
        .poll(() => this.#offspring().map(({ command }) => command), { message: 'processes left' })
        .toEqual([]);
    } finally {
      for (const { pid } of this.#offspring()) process.kill(pid, 'SIGKILL');
    }
    expect(this.#stderr).toBe('');
  }

  #death = () => (this.isDoomed ? new Killed() : new Error(`The server ended by itself. ${this.#stderr}`));

  #slot(key: string | number) {
    const slot = this.#waiting.get(key) ?? Promise.withResolvers();
    this.#waiting.set(key, slot);
    slot.promise.catch(() => {});
    if (this.#isGone) slot.reject(this.#death());
    return slot;
  }

  #offspring(): { pid: number; command: string }[] {
    return readdirSync('/proc').flatMap((pid) => {
      try {
        if (!readFileSync(`/proc/${pid}/environ`, 'latin1').includes(`HOME=${this.user}\0`)) return [];
        return [{ pid: Number(pid), command: readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ') }];
      } catch {
        return [];
      }
    });
  }
}

/** Servers on one home, each replaced when it is killed. Emits each `message` with its server. */
export class Fleet extends EventEmitter {
  readonly servers: Mortal[];
  #started = 0;
  #isClosed = false;

  constructor(
    private readonly world: World,
    size: number,
  ) {
    super();
    this.setMaxListeners(0);
    this.servers = Array.from({ length: size }, () => this.#start());
  }

  async server(index: number): Promise<Mortal> {
    if (this.#isClosed) throw new Error('The round is over.');
    const server = this.servers[index % this.servers.length];
    await server.ready;
    return server;
  }

  kill(victim: Mortal): Promise<void> {
    const ended = victim.end('kill');
    if (!this.#isClosed) this.servers[this.servers.indexOf(victim)] = this.#start();
    return ended;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.servers.map((server) => server.end('kill')));
  }

  #start(): Mortal {
    const user = join(this.world.user, String(++this.#started));
    const server = new Mortal(this.world, user, (message) => this.emit('message', message, server));
    return server;
  }
}
