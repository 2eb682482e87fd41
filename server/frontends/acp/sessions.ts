import { realpathSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { type ListSessionsRequest, type McpServer, RequestError } from '@agentclientprotocol/sdk/unstable';
import type { Connection } from '../../client/connection';
import type { Params, Result } from '../../protocol/methods';
import { availableCommands } from './commands';
import type { Editor } from './editor';
import { Session } from './session';

interface Setup {
  cwd: string;
  additionalDirectories?: string[];
  mcpServers?: McpServer[];
}

type Existing = Setup & { sessionId: string };
type LentServers = Params<'reins/thread/mcpServers/lend'>['servers'];

/** The threads that the editor has open. */
export class Sessions {
  readonly #open = new Map<string, Session>();
  #stopWarning: (() => void) | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly editor: Editor,
  ) {}

  get(id: string): Session {
    const session = this.#open.get(id);
    if (!session) throw RequestError.sessionNotFound(id);
    this.#warnIn(session);
    return session;
  }

  cancel(id: string): void {
    this.#open.get(id)?.cancel();
  }

  start(setup: Setup) {
    return this.#attach(setup, false, () => this.connection.request('thread/start', { cwd: setup.cwd }));
  }

  resume({ sessionId: threadId, ...setup }: Existing, { replays }: { replays: boolean }) {
    return this.#attach(setup, replays, async () => {
      const { thread } = await this.connection.request('thread/read', { threadId });
      const folders = [thread.cwd, thread['reins/worktree']?.project ?? thread.cwd];
      if (!folders.some((folder) => realpathSync(folder) === realpathSync(setup.cwd)))
        throw RequestError.invalidParams(undefined, `The session belongs to ${thread.cwd}.`);
      await this.close(threadId);
      return this.connection.request('thread/resume', { threadId });
    });
  }

  fork({ sessionId: threadId, ...setup }: Existing) {
    return this.#attach(setup, false, () => this.connection.request('thread/fork', { threadId, cwd: setup.cwd }));
  }

  async list({ cwd, cursor }: ListSessionsRequest) {
    // Editors open a session with each panel, and the search leaves out those that stayed empty.
    const { data, nextCursor } = await this.connection.request('reins/thread/search', { query: '', cwd, cursor });
    const sessions = data.map(({ thread }) => ({
      sessionId: thread.id,
      cwd: thread.cwd,
      title: thread.name ?? thread.preview,
      updatedAt: new Date(thread.updatedAt * 1000).toISOString(),
    }));
    return { sessions, nextCursor };
  }

  async close(id: string): Promise<void> {
    const session = this.#open.get(id);
    this.#open.delete(id);
    await session?.close();
  }

  /** Warnings about the set-up name no thread, so they go to the session that was last opened or used. */
  #warnIn(session: Session): void {
    this.#stopWarning?.();
    this.#stopWarning = this.connection.onSetupWarning((warning) => session.warn(warning));
  }

  async #attach(
    { cwd, additionalDirectories = [], mcpServers = [] }: Setup,
    replays: boolean,
    open: () => Promise<Result<'thread/start'>>,
  ) {
    const misplaced = [cwd, ...additionalDirectories].find((path) => !isAbsolute(path));
    if (misplaced !== undefined) throw RequestError.invalidParams(undefined, `"${misplaced}" is not an absolute path.`);
    const servers = lentServers(mcpServers);
    const session = new Session(this.connection, this.editor, await open(), additionalDirectories);
    this.#warnIn(session);
    this.#open.set(session.id, session);
    try {
      if (replays) session.narrator.replay();
      await Promise.all([session.settings.listModels(), session.lend(servers), session.updates.flush()]);
    } catch (error) {
      await this.close(session.id);
      throw error;
    }
    // It goes out after the response, before which an editor does not know a new session.
    session.updates.send({ sessionUpdate: 'available_commands_update', availableCommands });
    return { sessionId: session.id, ...session.settings.state };
  }
}

function lentServers(servers: McpServer[]): LentServers {
  const table = (pairs: { name: string; value: string }[]) =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  const entries = servers.map((server): [string, LentServers[string]] => {
    if ('command' in server)
      return [server.name, { command: server.command, args: server.args, env: table(server.env) }];
    if (server.type === 'http') return [server.name, { url: server.url, http_headers: table(server.headers) }];
    throw RequestError.invalidParams(undefined, `The MCP server "${server.name}" must use stdio or http.`);
  });
  return Object.fromEntries(entries);
}
