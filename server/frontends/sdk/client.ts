import { join, resolve } from 'node:path';
import { Connection } from '../../client/connection';
import { despiteCuts } from '../../client/despite-cuts';
import { reinsHome } from '../../config/home';
import { version } from '../../installation';
import { messageOf } from '../../protocol/errors';
import { parseAddress } from '../../transport/address';
import { spawnLink } from '../../transport/child';
import { reconnectMs as defaultReconnectMs, type Server } from '../servers';
import type { Reins, Thread } from './api';
import { busy } from './busy';
import { ConnectionError, ReinsError } from './errors';
import { OpenThread } from './open-thread';
import type { ForkOptions, ListOptions, RemoteOptions, SpawnOptions, StartOptions, ThreadOptions } from './options';
import type { Method, Params, Result } from './protocol';
import { Toolset } from './responder';
import { overridesOf } from './settings';

const inBackground = true;

function spawned({ executable = join(__dirname, '..', 'reins.js'), args = [], env, log }: SpawnOptions): Server {
  const [program, ...script] = /\.[cm]?js$/.test(executable) ? [process.execPath, executable] : [executable];
  const options = { env: { ...process.env, ...env }, log, inBackground };
  return { dial: () => spawnLink(program as string, [...script, 'app-server', ...args], options) };
}

function remote({ url, token, reconnectMs = defaultReconnectMs }: RemoteOptions): Server {
  const address = parseAddress(url, reinsHome());
  const dial = async () => (await import('../../transport/dial')).dial(address, token?.trim(), { inBackground });
  return { dial, reconnectMs, inBackground };
}

export class Client implements Reins {
  readonly #connection: Connection;
  readonly #isRemote: boolean;
  /** The server knows one subscription for a connection, so a thread has one object. */
  readonly #threads = new Map<string, OpenThread>();

  private constructor(connection: Connection, isRemote: boolean) {
    this.#connection = connection;
    this.#isRemote = isRemote;
  }

  static async open(options: SpawnOptions | RemoteOptions): Promise<Client> {
    const { name = 'reins_sdk', onNotification } = options;
    // An unset variable must not move the work to this machine.
    if ('url' in options && !options.url) throw new ReinsError('`url` is empty. Leave it out to spawn a server.');
    const connection = await busy(async () =>
      Connection.open({
        ...(options.url === undefined ? spawned(options) : remote(options)),
        clientInfo: { name, version },
      }),
    ).catch((error) => {
      throw new ConnectionError(messageOf(error));
    });
    // On a stack of its own, so that what it throws neither gets lost nor keeps the news from the threads.
    if (onNotification) connection.listen({ notification: (each) => queueMicrotask(() => onNotification(each)) });
    return new Client(connection, options.url !== undefined);
  }

  startThread({ ephemeral, worktree, ...options }: StartOptions = {}): Promise<Thread> {
    return this.#open({ ...options, cwd: options.cwd ?? (this.#isRemote ? undefined : '.') }, (overrides) =>
      despiteCuts(this.#connection)('thread/start', { ...overrides, ephemeral, 'reins/worktree': worktree }),
    );
  }

  resumeThread(threadId: string, options: ThreadOptions = {}): Promise<Thread> {
    return this.#open(options, (overrides) =>
      this.#connection.requestSurely('thread/resume', { ...overrides, threadId }),
    );
  }

  forkThread(threadId: string, { lastTurn, ephemeral, ...options }: ForkOptions = {}): Promise<Thread> {
    // The fork would offer the model its parent's tools, which nobody would run.
    return this.#open({ ...options, tools: options.tools ?? {} }, (overrides) =>
      despiteCuts(this.#connection)('thread/fork', { ...overrides, threadId, lastTurnId: lastTurn?.id, ephemeral }),
    );
  }

  async *listThreads({ cwd, search: searchTerm, archived }: ListOptions = {}) {
    let cursor: string | null = null;
    do {
      const params: Params<'thread/list'> = { cwd: this.#directory(cwd), searchTerm, archived, cursor };
      const page = await busy(() => this.#connection.requestSurely('thread/list', params));
      yield* page.data;
      cursor = page.nextCursor;
    } while (cursor);
  }

  request<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    return busy(() => this.#connection.request(method, params ?? ({} as Params<M>)));
  }

  close(): Promise<void> {
    return busy(() => this.#connection.close());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** This process may have changed its directory since it spawned the server. */
  #directory(cwd: string | undefined): string | undefined {
    return cwd === undefined || this.#isRemote ? cwd : resolve(cwd);
  }

  #open(options: ThreadOptions, send: (overrides: Params<'thread/start'>) => Promise<Result<'thread/start'>>) {
    return busy(async () => {
      const { approve, ask, elicit } = options;
      const tools = options.tools && new Toolset(options.tools);
      const overrides = {
        ...overridesOf(options),
        cwd: this.#directory(options.cwd),
        dynamicTools: tools?.definitions,
      };
      const opened = await send(overrides);
      const { id } = opened.thread;
      const thread = this.#threads.get(id) ?? new OpenThread(this.#connection, opened, () => this.#threads.delete(id));
      this.#threads.set(id, thread);
      thread.update(opened, { approve, ask, elicit, tools });
      thread.roots = options.roots?.map((root) => this.#directory(root) as string) ?? thread.roots;
      return thread;
    });
  }
}
