import type { Request } from '../../client/client';
import type { Connection } from '../../client/connection';
import { FollowedThread } from '../../client/followed-thread';
import { titleOf } from '../../client/item-words';
import { retryOf } from '../../client/notices';
import type { Turn } from '../../protocol/threads';
import { childServer, connect } from '../servers';

export interface Outcome {
  threadId: string;
  turn: Turn;
  /** How many approvals were asked for. */
  declined: number;
}

export interface Watcher {
  signal: AbortSignal;
  /** What the turn is doing. */
  report(activity: string): void;
}

/** The app server of an editor that has no sidebar. It starts at first use, and again if it has ended. */
export class Harness {
  #connection: Promise<Connection> | undefined;

  constructor(
    private readonly overrides: string[],
    private readonly warn: (warning: string) => void,
  ) {}

  readonly request: Request = async (method, params) => (await this.#connect()).request(method, params);

  /**
   * Runs one turn in a new thread. Nobody watches it, so it stays in the sandbox even if the user's default is full
   * access, and whatever needs approval is declined.
   */
  async run(
    cwd: string,
    { signal, report }: Watcher,
    begin: (threadId: string) => Promise<{ turn: Turn }>,
  ): Promise<Outcome> {
    const connection = await this.#connect();
    let declined = 0;
    const thread = new FollowedThread(connection, await connection.request('thread/start', { cwd }), {
      approve() {
        declined++;
        return 'decline';
      },
    });
    const { id: threadId, opened } = thread;
    thread.listen({
      notification: ({ method, params }) => {
        if (method === 'warning') this.warn(params.message);
        if (method === 'error' && params.willRetry) report(retryOf(params));
        if (method === 'item/started' && params.item.type !== 'userMessage')
          report(titleOf(params.item, cwd) ?? 'Working');
      },
    });
    try {
      const { sandbox, approvalPolicy } = opened;
      if (sandbox.type !== 'readOnly' && sandbox.type !== 'workspaceWrite')
        await this.request('reins/thread/permissions/set', { threadId, approvalPolicy, sandbox: 'workspace-write' });
      const turn = await thread.outcome((await begin(threadId)).turn.id, signal);
      return { threadId, turn, declined };
    } finally {
      void thread.leave();
    }
  }

  /** It lasts until this process ends, which closes the server's input. */
  #connect(): Promise<Connection> {
    if (this.#connection) return this.#connection;
    const forget = () => {
      this.#connection = undefined;
    };
    const server = childServer(this.overrides, (text) => process.stderr.write(text));
    this.#connection = connect('reins_lsp', server);
    this.#connection.then((connection) => {
      connection.listen({ ended: forget });
      connection.onSetupWarning(this.warn);
    }, forget);
    return this.#connection;
  }
}
