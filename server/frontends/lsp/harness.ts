import type { Request } from '../../client/client';
import type { Connection } from '../../client/connection';
import { FollowedThread } from '../../client/followed-thread';
import type { Turn } from '../../protocol/threads';
import { childServer, connect } from '../servers';

export interface Outcome {
  threadId: string;
  turn: Turn;
  /** How many approvals were asked for. */
  declined: number;
}

/** The app server of an editor that has no sidebar. It starts at first use, and again if it has ended. */
export class Harness {
  #connection: Promise<Connection> | undefined;

  constructor(private readonly overrides: string[]) {}

  readonly request: Request = async (method, params) => (await this.#connect()).request(method, params);

  /**
   * Runs one turn in a new thread. Nobody watches it, so it stays in the sandbox even if the user's default is full
   * access, and whatever needs approval is declined.
   */
  async run(cwd: string, signal: AbortSignal, begin: (threadId: string) => Promise<{ turn: Turn }>): Promise<Outcome> {
    const connection = await this.#connect();
    let declined = 0;
    const thread = new FollowedThread(connection, await connection.request('thread/start', { cwd }), {
      approve() {
        declined++;
        return 'decline';
      },
    });
    const { id: threadId, opened } = thread;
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
    this.#connection.then((connection) => connection.listen({ ended: forget }), forget);
    return this.#connection;
  }
}
