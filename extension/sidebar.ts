import * as vscode from 'vscode';
import type { Call, HostAction, HostEvent, HostQueries } from '../server/client/host';
import { messageOf } from '../server/protocol/errors';
import type { AppServer } from './app-server';
import { ChatPage } from './chat-page';
import { isConfigFile, openConfig } from './config-file';
import { openLink } from './links';
import { showError } from './messages';
import { serverSettings } from './servers/choice';

/** The latest event of these kinds is all that a page needs. */
const lasting: HostEvent['type'][] = ['approvals', 'questions', 'leftOut', 'editorFocus'];

/** The chat view and its editor tabs: carries messages between them and the server, and knows what the user is looking at. */
export class Sidebar implements vscode.WebviewViewProvider, vscode.WebviewPanelSerializer, vscode.Disposable {
  static readonly viewId = 'reins.chat';
  static readonly tabType = 'reins.thread';

  platform = '';
  readonly #actions = new vscode.EventEmitter<HostAction>();
  readonly onAction = this.#actions.event;
  readonly #subscriptions: vscode.Disposable[];
  /** The one that last had the keyboard comes last. */
  readonly #pages = new Set<ChatPage>();
  readonly #latest = new Map<HostEvent['type'], HostEvent>();
  #view: ChatPage | undefined;
  /** For a view that is still to be made. */
  #forView: HostEvent[] = [];

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly server: AppServer,
    private readonly log: vscode.LogOutputChannel,
    private readonly queries: HostQueries,
  ) {
    this.#subscriptions = [
      server.onEvent((event) => {
        this.post(event);
        if (event.type === 'approvals' || event.type === 'questions') this.#showBadge();
      }),
      vscode.workspace.onDidSaveTextDocument(
        ({ uri }) => isConfigFile(server.home, uri) && this.post({ type: 'configSaved' }),
      ),
    ];
  }

  get keyboardIsIdle(): boolean {
    return [...this.#pages].some((page) => page.keyboardIsIdle);
  }

  /** The thread of the page that was last used. */
  get threadId(): string | null {
    return [...this.#pages].at(-1)?.threadId ?? null;
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.#view = this.#add(view);
    for (const event of this.#forView.splice(0)) this.#view.tell(event);
    this.#showBadge();
  }

  async deserializeWebviewPanel(panel: vscode.WebviewPanel): Promise<void> {
    this.#add(panel);
  }

  isShowing(threadId: string): boolean {
    return [...this.#pages].some((page) => page.threadId === threadId && page.frame.visible);
  }

  /** Reveals the view, and hands its page an event. A thread that has a tab is shown there. */
  async show(event: HostEvent): Promise<void> {
    if (event.type === 'openThread' && this.#revealTab(event.threadId)) return;
    await vscode.commands.executeCommand(`${Sidebar.viewId}.focus`);
    if (this.#view) this.#view.tell(event);
    else this.#forView.push(event);
  }

  /** Without a thread, the tab starts a new one. */
  openTab(threadId: string | null): void {
    if (threadId && this.#revealTab(threadId)) return;
    const panel = vscode.window.createWebviewPanel(Sidebar.tabType, 'Reins', vscode.ViewColumn.Active, {
      retainContextWhenHidden: true,
    });
    const page = this.#add(panel);
    if (threadId) page.tell({ type: 'openThread', threadId });
  }

  /** To every page that has loaded. */
  post(event: HostEvent): void {
    if (lasting.includes(event.type)) this.#latest.set(event.type, event);
    for (const page of this.#pages) page.post(event);
  }

  async act(action: HostAction): Promise<void> {
    this.#actions.fire(action);
    try {
      await this.#perform(action);
    } catch (error) {
      showError(messageOf(error));
    }
  }

  dispose(): void {
    for (const subscription of this.#subscriptions) subscription.dispose();
  }

  #add(frame: vscode.WebviewView | vscode.WebviewPanel): ChatPage {
    const page = new ChatPage(frame, this.extensionUri, {
      call: (call) => this.#call(call),
      greeting: () => [{ type: 'state', state: this.server.state }, ...this.#latest.values()],
      act: (action) => {
        const takesOver = action.type === 'keyboard' && action.idle && page !== [...this.#pages].at(-1);
        if (takesOver || action.type === 'viewing') this.#pages.delete(page) && this.#pages.add(page);
        // The review follows the thread that the user turns to.
        void this.act(takesOver ? { type: 'viewing', threadId: page.threadId } : action);
      },
    });
    this.#pages.add(page);
    frame.onDidDispose(() => {
      this.#pages.delete(page);
      if (this.#view === page) this.#view = undefined;
    });
    if ('reveal' in frame) frame.iconPath = new vscode.ThemeIcon('comment-discussion');
    this.server.start();
    return page;
  }

  #revealTab(threadId: string): boolean {
    const frame = [...this.#pages].find((page) => page !== this.#view && page.threadId === threadId)?.frame;
    (frame as vscode.WebviewPanel | undefined)?.reveal();
    return frame !== undefined;
  }

  #call({ type, method, params }: Call): Promise<unknown> {
    if (type === 'query') return this.queries[method](params as never);
    const reply = this.server.request(method, params as never);
    reply.catch((error) => this.log.warn(`${method}: ${messageOf(error)}`));
    return reply;
  }

  #perform(action: HostAction): unknown {
    switch (action.type) {
      case 'loaded':
        this.platform = action.platform;
        return undefined;
      case 'answer':
        return this.server.answer(action.key, action.answer);
      case 'openInEditor':
        return this.openTab(action.threadId);
      case 'openLink':
        return openLink(action.target, action.cwd);
      case 'openMarkdown':
        return vscode.workspace
          .openTextDocument({ language: 'markdown', content: action.text })
          .then(vscode.window.showTextDocument);
      case 'openConfig':
        return openConfig(this.server);
      case 'showLog':
        return this.log.show();
      case 'restartServer':
        return this.server.restart();
      case 'setToken':
        return this.server.setToken();
      case 'openServerSettings':
        return vscode.commands.executeCommand('workbench.action.openSettings', serverSettings);
      case 'manageTrust':
        return vscode.commands.executeCommand('workbench.trust.manage');
      case 'openFolder':
        return vscode.commands.executeCommand('vscode.openFolder');
      default:
        return undefined;
    }
  }

  #showBadge(): void {
    const value = [...this.#latest.values()].reduce(
      (sum, event) => sum + ('waiting' in event ? event.waiting.length : 0),
      0,
    );
    // VS Code leaves a webview's badge up when it is set to undefined, and hides one of zero.
    if (this.#view)
      (this.#view.frame as vscode.WebviewView).badge = { value, tooltip: value > 0 ? `${value} waiting for you` : '' };
  }
}
