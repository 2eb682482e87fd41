import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { type Answers, Client, type Request } from '../server/client/client';
import type { HostEvent, HostState } from '../server/client/host';
import { messageOf } from '../server/protocol/errors';
import type { Decision } from '../server/protocol/permissions';
import { asNotificationText } from './messages';

export type ServerEvent = Extract<HostEvent, { type: 'state' | 'notification' | 'approvals' | 'questions' }>;

const restartBudget = { restarts: 3, withinMs: 3 * 60_000 };
const startLimitMs = 30_000;
const stopLimitMs = 3000;

const folders = () =>
  (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) => (uri.scheme === 'file' ? uri.fsPath : []));

interface Running {
  child: ChildProcessWithoutNullStreams;
  client: Client;
  closed: Promise<void>;
}

/** The bundled app server: started on the editor's own runtime, and restarted within a budget. */
export class ServerProcess {
  state: HostState = { type: 'starting' };
  /** The server's home, once it has answered. */
  home: string | undefined;
  /** They answer the server about unsaved text, diagnostics and the editor's models. */
  readonly answerers: Partial<Answers>[] = [];
  readonly #events = new vscode.EventEmitter<ServerEvent>();
  readonly onEvent = this.#events.event;
  #running: Running | undefined;
  #crashes: number[] = [];

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const retry = () => {
      if (this.state.type === 'untrusted' || this.state.type === 'noFolder') this.start();
      else if (this.state.type === 'ready') this.#enterReady();
    };
    context.subscriptions.push(
      vscode.workspace.onDidGrantWorkspaceTrust(retry),
      vscode.workspace.onDidChangeWorkspaceFolders(retry),
    );
  }

  readonly request: Request = (method, params) =>
    this.#running?.client.request(method, params) ?? Promise.reject(new Error('The Reins server is not running.'));

  decide(itemId: string, decision: Decision, rejected?: string[]): boolean {
    return this.#running?.client.decide(itemId, decision, rejected) ?? false;
  }

  answer(key: string, answer: unknown): void {
    this.#running?.client.answer(key, answer);
  }

  start(): void {
    if (this.#running) return;
    if (!vscode.workspace.isTrusted) this.#enter({ type: 'untrusted' });
    else if (folders().length === 0) this.#enter({ type: 'noFolder' });
    else this.#spawn();
  }

  async restart(): Promise<void> {
    await this.stop();
    this.#crashes = [];
    this.start();
  }

  /** Closing its input lets the server save its running turns as interrupted. */
  async stop(): Promise<void> {
    const running = this.#running;
    if (!running) return;
    this.#running = undefined;
    this.#enter({ type: 'starting' });
    running.child.stdin.end();
    const timer = setTimeout(() => running.child.kill('SIGKILL'), stopLimitMs);
    await running.closed;
    clearTimeout(timer);
  }

  #spawn(): void {
    this.#enter({ type: 'starting' });
    const script = this.context.asAbsolutePath('dist/reins.js');
    this.log.info(`Starting ${script} on Node ${process.versions.node}`);
    const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
    const child = spawn(process.execPath, [script, 'app-server'], { cwd: homedir(), env, windowsHide: true });

    let lastWords = '';
    child.on('error', (error) => {
      lastWords = error.message;
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.log.warn(text.trimEnd());
      lastWords = (lastWords + text).slice(-1000);
    });
    const { jsonlPeer }: typeof import('./server-transport') = require('./server-transport');
    const client = new Client(jsonlPeer(child.stdout, child.stdin), {
      answerers: this.answerers,
      notification: (notification) => {
        if (notification.method === 'error' || notification.method === 'warning')
          this.log.warn(JSON.stringify(notification.params));
        // The store is opened before the sidebar is there to hear of it.
        if (notification.method === 'configWarning' && notification.params['reins/isDamage']) {
          const { summary, details, path } = notification.params;
          void vscode.window
            .showWarningMessage(asNotificationText(`${summary} ${details}`), 'Copy Path')
            .then((choice) => choice && vscode.env.clipboard.writeText(path));
        }
        this.#events.fire({ type: 'notification', notification });
      },
      questions: (waiting) => this.#events.fire({ type: 'questions', waiting }),
      approvals: (waiting) => this.#events.fire({ type: 'approvals', waiting }),
    });
    const giveUp = (cause: string) => {
      lastWords ||= cause;
      child.kill('SIGKILL');
    };
    const deadline = setTimeout(giveUp, startLimitMs, `It did not answer within ${startLimitMs / 1000} s.`);
    const closed = new Promise<void>((resolve) =>
      child.on('close', (code, signal) => {
        clearTimeout(deadline);
        const ending = signal ?? `exit code ${code}`;
        this.log.info(`The server ended with ${ending}`);
        if (this.#running?.child === child) this.#crashed(ending, lastWords.trim());
        resolve();
      }),
    );
    this.#running = { child, client, closed };

    client
      .initialize({ name: 'reins_vscode', title: 'Reins', version: this.context.extension.packageJSON.version })
      .then(
        ({ codexHome }) => {
          clearTimeout(deadline);
          this.home = codexHome;
          this.log.info('The server is ready');
          if (this.#running?.child === child) this.#enterReady();
        },
        (error) => this.log.error(`The handshake failed: ${messageOf(error)}`),
      );
  }

  #crashed(ending: string, lastWords: string): void {
    this.#running = undefined;
    const now = Date.now();
    this.#crashes = [...this.#crashes.filter((time) => now - time < restartBudget.withinMs), now];
    // What kept it from starting would do so again.
    const hadStarted = this.state.type === 'ready';
    if (hadStarted && this.#crashes.length <= restartBudget.restarts) {
      this.start();
      return;
    }
    const summary = hadStarted
      ? `The server stopped ${this.#crashes.length} times in ${restartBudget.withinMs / 60_000} minutes, last with ${ending}.`
      : `The server could not start (${ending}).`;
    this.log.error(summary);
    this.#enter({ type: 'failed', reason: `${summary}\n${lastWords}`.trim() });
  }

  #enterReady(): void {
    const roots = folders();
    this.#enter(roots[0] ? { type: 'ready', cwd: roots[0], roots } : { type: 'noFolder' });
  }

  #enter(state: HostState): void {
    this.state = state;
    this.#events.fire({ type: 'state', state });
  }
}
