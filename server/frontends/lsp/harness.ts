import type { Client, Request } from '../../client/client';
import type { Item } from '../../protocol/items';
import type { Turn } from '../../protocol/threads';
import { withOwnServer } from '../own-server';

export interface Outcome {
  threadId: string;
  turn: Turn;
  items: Item[];
  /** How many approvals were asked for. */
  declined: number;
}

interface Running extends Pick<Outcome, 'items' | 'declined'> {
  ended: PromiseWithResolvers<Turn>;
}

/** The app server of an editor that has no sidebar. It starts at first use, and again if it has ended. */
export class Harness {
  readonly #running = new Map<string, Running>();
  #client: Promise<Client> | undefined;

  constructor(private readonly overrides: string[]) {}

  readonly request: Request = async (method, params) => (await this.#connect()).request(method, params);

  /**
   * Runs one turn in a new thread. Nobody watches it, so it stays in the sandbox even if the user's default is full
   * access, and whatever needs approval is declined.
   */
  async run(cwd: string, signal: AbortSignal, begin: (threadId: string) => Promise<{ turn: Turn }>): Promise<Outcome> {
    const { thread, sandbox, approvalPolicy } = await this.request('thread/start', { cwd });
    const threadId = thread.id;
    const running: Running = { items: [], declined: 0, ended: Promise.withResolvers() };
    running.ended.promise.catch(() => {});
    this.#running.set(threadId, running);
    try {
      if (sandbox.type !== 'readOnly' && sandbox.type !== 'workspaceWrite')
        await this.request('reins/thread/permissions/set', { threadId, approvalPolicy, sandbox: 'workspace-write' });
      const { turn } = await begin(threadId);
      const stop = () => this.request('turn/interrupt', { threadId, turnId: turn.id }).catch(() => {});
      if (signal.aborted) void stop();
      signal.addEventListener('abort', stop);
      return { threadId, turn: await running.ended.promise, items: running.items, declined: running.declined };
    } finally {
      this.#running.delete(threadId);
      this.request('thread/unsubscribe', { threadId }).catch(() => {});
    }
  }

  #connect(): Promise<Client> {
    this.#client ??= new Promise((resolve, reject) => {
      let connected: Client | undefined;
      withOwnServer(
        {
          name: 'reins_lsp',
          overrides: this.overrides,
          listener: {
            notification: ({ method, params }) => {
              if (method === 'item/completed') this.#running.get(params.threadId)?.items.push(params.item);
              if (method === 'turn/completed') this.#running.get(params.threadId)?.ended.resolve(params.turn);
            },
            approvals: ([request]) => {
              const running = request && this.#running.get(request.params.threadId);
              if (running) running.declined++;
              if (request) connected?.decide(request.params.itemId, 'decline');
            },
          },
        },
        (client) => {
          connected = client;
          resolve(client);
          // It lasts until this process ends, which closes its input.
          return new Promise(() => {});
        },
      ).catch((error) => {
        this.#client = undefined;
        reject(error);
        for (const { ended } of this.#running.values()) ended.reject(error);
      });
    });
    return this.#client;
  }
}
