import * as vscode from 'vscode';
import type { Answers, Request } from '../server/client/client';
import type { HostEvent, HostState } from '../server/client/host';
import type { Decision } from '../server/protocol/permissions';
import { asNotificationText } from './messages';
import type { Attachment, AttachmentListener } from './servers/attachment';
import { chosenServer, mayBeAtWork, type ServerChoice, serverSettings } from './servers/choice';
import { askForToken, tokenFor } from './servers/tokens';

export type ServerEvent = Extract<HostEvent, { type: 'state' | 'notification' | 'approvals' | 'questions' }>;

const restartBudget = { restarts: 3, withinMs: 3 * 60_000 };

const folders = () =>
  (vscode.workspace.workspaceFolders ?? []).flatMap(({ uri }) => (uri.scheme === 'file' ? uri.fsPath : []));

/** The app server that the settings name, and its state. One that we have started is restarted within a budget. */
export class AppServer {
  state: HostState = { type: 'starting' };
  /** The server's home, once it has answered. */
  home: string | undefined;
  /** They answer the server about unsaved text, diagnostics and the editor's models. */
  readonly answerers: Partial<Answers>[] = [];
  readonly #events = new vscode.EventEmitter<ServerEvent>();
  readonly onEvent = this.#events.event;
  #attachment: Attachment | undefined;
  /** That of the latest attempt. */
  #choice: ServerChoice | undefined;
  #crashes: number[] = [];

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const retry = () => {
      if (this.state.type === 'untrusted' || this.state.type === 'noFolder') this.start();
      else if (this.state.type === 'ready') this.#enterReady(this.state);
    };
    context.subscriptions.push(
      vscode.workspace.onDidGrantWorkspaceTrust(retry),
      vscode.workspace.onDidChangeWorkspaceFolders(retry),
      vscode.workspace.onDidChangeConfiguration((event) => {
        const isOther = () => JSON.stringify(this.#choice) !== JSON.stringify(chosenServer(context));
        if (event.affectsConfiguration(serverSettings) && this.#choice && isOther()) void this.restart();
      }),
    );
  }

  /** Others may use it too, for work that is not this window's. */
  get isRemote(): boolean {
    return this.#choice?.type === 'remote';
  }

  readonly request: Request = (method, params) =>
    this.#attachment?.client?.request(method, params) ?? Promise.reject(new Error('The Reins server is not running.'));

  decide(itemId: string, decision: Decision, rejected?: string[]): boolean {
    return this.#attachment?.client?.decide(itemId, decision, rejected) ?? false;
  }

  answer(key: string, answer: unknown): void {
    this.#attachment?.client?.answer(key, answer);
  }

  start(): void {
    if (this.#attachment) return;
    if (!vscode.workspace.isTrusted) this.#enter({ type: 'untrusted' });
    else if (folders().length === 0) this.#enter({ type: 'noFolder' });
    else this.#attach(chosenServer(this.context));
  }

  startIfAtWork(): void {
    if (mayBeAtWork(chosenServer(this.context))) this.start();
  }

  /** A remote server is only dialled anew. */
  async restart(): Promise<void> {
    await this.leave({ stopsServer: true });
    this.#crashes = [];
    this.start();
  }

  async leave(options = { stopsServer: false }): Promise<void> {
    const attachment = this.#attachment;
    if (!attachment) return;
    this.#attachment = undefined;
    this.#enter({ type: 'starting' });
    await attachment.close(options);
  }

  async setToken(): Promise<void> {
    const choice = chosenServer(this.context);
    if (choice.type !== 'remote')
      throw new Error(`A token is for a remote server. Set ${serverSettings}.address first.`);
    if (await askForToken(this.context.secrets, choice.address)) await this.restart();
  }

  #attach(choice: ServerChoice): void {
    const { log, context } = this;
    const isFirst = !this.#choice;
    this.#choice = choice;
    this.#enter(choice.type === 'remote' ? { type: 'connecting', address: choice.address } : { type: 'starting' });
    const { Attachment, sourceOf }: typeof import('./server-transport') = require('./server-transport');
    this.#attachment = new Attachment(
      sourceOf(choice, { log, isFirst, tokenFor: (address) => tokenFor(context.secrets, address) }),
      { name: 'reins_vscode', title: 'Reins', version: context.extension.packageJSON.version },
      this.#listener(choice),
    );
  }

  #listener(choice: ServerChoice): AttachmentListener {
    const address = choice.type === 'remote' ? choice.address : '';
    return {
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
      ready: ({ home, isForeign }) => {
        this.home = home;
        this.log.info('The server is ready');
        void vscode.commands.executeCommand('setContext', 'reins.foreignServer', isForeign);
        this.#enterReady({ server: choice.type === 'program' ? choice.path : address, isForeign });
      },
      lost: (cause) => {
        this.log.warn(cause);
        this.#enter({ type: 'reconnecting', address });
      },
      failed: (reason, how) => {
        this.#attachment = undefined;
        this.log.error(reason);
        if (address) this.#enter({ type: how === 'refused' ? 'refused' : 'unreachable', reason });
        else if (how === 'ended') this.#crashed(reason);
        // What kept it from starting would do so again.
        else this.#enter({ type: 'failed', reason: `The server could not start.\n${reason}` });
      },
    };
  }

  #crashed(cause: string): void {
    const now = Date.now();
    this.#crashes = [...this.#crashes.filter((time) => now - time < restartBudget.withinMs), now];
    const summary = `The server stopped ${this.#crashes.length} times in ${restartBudget.withinMs / 60_000} minutes.`;
    if (this.#crashes.length <= restartBudget.restarts) this.start();
    else this.#enter({ type: 'failed', reason: `${summary}\n${cause}` });
  }

  #enterReady({ server, isForeign }: { server: string; isForeign: boolean }): void {
    const roots = folders();
    this.#enter(roots[0] ? { type: 'ready', cwd: roots[0], roots, server, isForeign } : { type: 'noFolder' });
  }

  #enter(state: HostState): void {
    this.state = state;
    this.#events.fire({ type: 'state', state });
  }
}
