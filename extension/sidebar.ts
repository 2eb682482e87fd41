import * as vscode from 'vscode';
import type { FromHost, HostAction, HostEvent, ToHost } from '../server/client/host';
import { messageOf } from '../server/protocol/errors';
import type { ApprovalRequest } from '../server/protocol/methods';
import { isConfigFile, openConfig } from './config-file';
import { openLink } from './links';
import { showError } from './messages';
import { pageHtml } from './page';
import type { ServerProcess } from './server-process';

/** The chat view: it carries messages between the page and the server, and knows what the user is looking at. */
export class Sidebar implements vscode.WebviewViewProvider, vscode.Disposable {
  static readonly viewId = 'reins.chat';

  /** The page has the keyboard, and nothing half written. */
  keyboardIsIdle = false;
  platform = '';
  /** The thread that the page has open, even if the view is hidden. */
  threadId: string | null = null;
  readonly #actions = new vscode.EventEmitter<HostAction>();
  readonly onAction = this.#actions.event;
  readonly #subscriptions: vscode.Disposable[];
  #view: vscode.WebviewView | undefined;
  #waiting: ApprovalRequest[] = [];
  /** What to tell the page once it has loaded. Undefined from then on. */
  #backlog: HostEvent[] | undefined = [];

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly server: ServerProcess,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.#subscriptions = [
      server.onEvent((event) => {
        if (event.type === 'approvals') this.#showBadge(event.waiting);
        this.post(event);
      }),
      vscode.workspace.onDidSaveTextDocument(
        ({ uri }) => isConfigFile(server.home, uri) && this.post({ type: 'configSaved' }),
      ),
    ];
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.#view = view;
    const assets = vscode.Uri.joinPath(this.extensionUri, 'dist', 'webview');
    view.webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [assets] };
    view.webview.html = pageHtml(view.webview, assets);
    view.webview.onDidReceiveMessage((message: ToHost) =>
      message.type === 'request' ? this.#forward(message) : this.act(message),
    );
    view.onDidDispose(() => {
      this.#view = undefined;
      this.#backlog = [];
      this.keyboardIsIdle = false;
    });
    this.#showBadge(this.#waiting);
    this.server.start();
  }

  isShowing(threadId: string): boolean {
    return this.threadId === threadId && this.#view?.visible === true;
  }

  /** Reveals the view, and hands the page an event. */
  async show(event: HostEvent): Promise<void> {
    await vscode.commands.executeCommand(`${Sidebar.viewId}.focus`);
    if (this.#backlog) this.#backlog.push(event);
    else this.post(event);
  }

  async act(action: HostAction): Promise<void> {
    try {
      const performed = this.#perform(action);
      this.#actions.fire(action);
      await performed;
    } catch (error) {
      showError(messageOf(error));
    }
  }

  dispose(): void {
    for (const subscription of this.#subscriptions) subscription.dispose();
  }

  #perform(action: HostAction): unknown {
    switch (action.type) {
      case 'loaded':
        return this.#greet(action.platform);
      case 'viewing':
        this.threadId = action.threadId;
        return undefined;
      case 'keyboard':
        this.keyboardIsIdle = action.idle;
        return undefined;
      case 'openLink':
        return openLink(action.target, action.cwd);
      case 'openConfig':
        return openConfig(this.server.home);
      case 'showLog':
        return this.log.show();
      case 'restartServer':
        return this.server.restart();
      case 'manageTrust':
        return vscode.commands.executeCommand('workbench.trust.manage');
      case 'openFolder':
        return vscode.commands.executeCommand('vscode.openFolder');
      default:
        return undefined;
    }
  }

  #greet(platform: string): void {
    this.platform = platform;
    const backlog = this.#backlog ?? [];
    this.#backlog = undefined;
    this.post({ type: 'state', state: this.server.state });
    this.post({ type: 'approvals', waiting: this.#waiting });
    for (const event of backlog) this.post(event);
  }

  /** The response is posted before the next notification is read, so the page sees the server's order. */
  async #forward({ id, method, params }: Extract<ToHost, { type: 'request' }>): Promise<void> {
    try {
      this.post({ type: 'response', id, result: await this.server.request(method, params as never) });
    } catch (error) {
      this.log.warn(`${method}: ${messageOf(error)}`);
      this.post({ type: 'response', id, error: messageOf(error) });
    }
  }

  /** Dropped if the page is not there. */
  post(message: FromHost): void {
    if (!this.#backlog) void this.#view?.webview.postMessage(message);
  }

  #showBadge(waiting: ApprovalRequest[]): void {
    this.#waiting = waiting;
    // VS Code leaves a webview's badge up when it is set to undefined, and hides one of zero.
    const tooltip = waiting.length > 0 ? `${waiting.length} waiting for approval` : '';
    if (this.#view) this.#view.badge = { value: waiting.length, tooltip };
  }
}
