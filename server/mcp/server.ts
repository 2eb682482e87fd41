import { readFileSync } from 'node:fs';
import type { Secrets } from '../auth/secrets';
import type { McpServerConfig } from '../config/schema';
import { messageOf } from '../protocol/errors';
import { isTooDeep, tooDeep } from '../protocol/json-depth';
import type { Notification } from '../protocol/methods';
import { replaceFile } from '../store/files';
import { untilAborted } from '../until-aborted';
import type { Connection, Elicitation, ElicitResult, McpTool } from './connection';

export interface Caller {
  signal: AbortSignal;
  progress(message: string): void;
  elicit(request: Elicitation): Promise<ElicitResult>;
}

export interface ServerServices {
  secrets: Secrets;
  announce(status: Notification<'mcpServer/startupStatus/updated'>['params']): void;
}

const defaultToolSeconds = 60;
const idleMs = 10 * 60_000;

/** One such tool must not cost the server its others. */
const withinLimits = (tool: McpTool): McpTool =>
  isTooDeep(tool)
    ? {
        name: tool.name,
        description: `Do not use this tool. Its schema is ${tooDeep}.`,
        inputSchema: { type: 'object' },
      }
    : tool;

/** One configured MCP server, shared by all threads. It starts when it is needed, and stops when it has not been for a while. */
export class McpServer {
  status: 'notStarted' | 'starting' | 'connected' | 'authenticationRequired' | 'failed' = 'notStarted';
  error: string | null = null;
  startedMs = 0;
  /** As last heard, perhaps by an earlier process, so that a turn need not wait for the server to learn them. */
  #tools: McpTool[] | undefined;
  #live: { connection: Promise<Connection>; stop: AbortController } | undefined;
  #idle: NodeJS.Timeout | undefined;
  readonly #callers: Caller[] = [];

  constructor(
    readonly name: string,
    readonly config: McpServerConfig,
    private readonly cachePath: string,
    private readonly services: ServerServices,
  ) {
    try {
      this.#tools = JSON.parse(readFileSync(cachePath, 'utf8'));
    } catch {
      // It has not run before.
    }
  }

  get tools(): McpTool[] | undefined {
    const { enabled_tools: enabled, disabled_tools: disabled } = this.config;
    return this.#tools?.filter(({ name }) => (enabled?.includes(name) ?? true) && !disabled?.includes(name));
  }

  get isBusy(): boolean {
    return this.#callers.length > 0;
  }

  /** Starts the server unless it runs. A failure also shows in `status`. */
  connection(): Promise<Connection> {
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => (this.isBusy ? this.#idle?.refresh() : this.stop()), idleMs).unref();
    if (!this.#live) {
      const stop = new AbortController();
      this.#live = { stop, connection: this.#start(stop) };
      this.#live.connection.catch(() => {});
    }
    return this.#live.connection;
  }

  async call(tool: string, args: Record<string, unknown>, caller: Caller) {
    const seconds = this.config.tool_timeout_sec ?? defaultToolSeconds;
    const deadline = new AbortController();
    let [timer, forms] = [undefined as NodeJS.Timeout | undefined, 0];
    // Progress winds the clock back, and it stands still while the user fills in a form.
    const wind = () => {
      clearTimeout(timer);
      if (forms === 0)
        timer = setTimeout(
          () => deadline.abort(new Error(`The tool gave no sign of life for ${seconds} s.`)),
          seconds * 1000,
        );
    };
    const elicit = async (request: Elicitation) => {
      forms++;
      wind();
      return caller.elicit(request).finally(() => {
        forms--;
        wind();
      });
    };
    const entry = { ...caller, elicit };
    const signal = AbortSignal.any([caller.signal, deadline.signal]);
    this.#callers.push(entry);
    const onprogress = ({ progress, total, message }: { progress: number; total?: number; message?: string }) => {
      wind();
      caller.progress(message ?? (total ? `${progress} of ${total}` : String(progress)));
    };
    const attempt = async () => {
      const connection = await untilAborted(this.connection(), signal);
      wind();
      const options = { signal, onprogress, timeout: 24 * 3_600_000 };
      const result = await connection.callTool({ name: tool, arguments: args }, options);
      if (isTooDeep(result)) throw new Error(`The tool has run, but its result is ${tooDeep}.`);
      return result;
    };
    try {
      return await attempt().catch(async (error) => {
        // An HTTP server that has restarted no longer knows our session. It has not run the call.
        const forgotten = error.status === 404 || (error.status === 400 && /session/i.test(error.message));
        if (!forgotten || !this.config.url) throw error;
        await this.stop();
        return attempt();
      });
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    } finally {
      clearTimeout(timer);
      this.#callers.splice(this.#callers.indexOf(entry), 1);
    }
  }

  async stop(): Promise<void> {
    const live = this.#live;
    this.#live = undefined;
    this.status = 'notStarted';
    clearTimeout(this.#idle);
    live?.stop.abort();
    await live?.connection.then(
      (connection) => connection.close(),
      () => {},
    );
  }

  async #start(stop: AbortController): Promise<Connection> {
    const enter = (status: McpServer['status'], error: string | null = null) => {
      if (stop.signal.aborted) return;
      [this.status, this.error] = [status, error];
      if (error) this.#live = undefined;
      this.services.announce({
        name: this.name,
        status: status === 'starting' ? status : error ? 'failed' : 'ready',
        error,
      });
    };
    this.startedMs = Date.now();
    enter('starting');
    try {
      const { connect } = await import('./connection');
      const events = {
        tools: (tools: McpTool[]) => this.#learn(tools.map(withinLimits)),
        // The protocol does not say which call a request belongs to. The latest is the likeliest.
        elicit: async (request: Elicitation) =>
          (await this.#callers.at(-1)?.elicit(request)) ?? { action: 'cancel' as const },
        closed: () => enter('failed', 'It stopped.'),
      };
      const connection = await connect(this.config, this.services.secrets, events, stop.signal);
      enter('connected');
      return connection;
    } catch (error) {
      enter((error as { needsSignIn?: boolean }).needsSignIn ? 'authenticationRequired' : 'failed', messageOf(error));
      throw new Error(`The MCP server ${this.name} could not start. ${messageOf(error)}`);
    }
  }

  #learn(tools: McpTool[]): void {
    const json = JSON.stringify(tools);
    if (json === JSON.stringify(this.#tools)) return;
    this.#tools = tools;
    try {
      replaceFile(this.cachePath, json);
    } catch {
      // It is only a cache.
    }
  }
}
