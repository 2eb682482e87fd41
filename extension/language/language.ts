import { resolve } from 'node:path';
import * as vscode from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import { isConfigPath, longestTodoText, sidebarMessages, todoComment } from '../../server/client/language';
import { messageOf } from '../../server/protocol/errors';
import type { AppServer, ServerEvent } from '../app-server';
import type { Sidebar } from '../sidebar';

const lookAfterMs = 300;

/** Starts `reins lsp` once there is work for it: a configuration file or a TODO in view, or a review with findings. */
export class Language implements vscode.Disposable {
  readonly #subscription: vscode.Disposable;
  #client: Promise<LanguageClient | undefined> | undefined;
  #looking: NodeJS.Timeout | undefined;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly server: AppServer,
    private readonly sidebar: Sidebar,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const lookSoon = () => {
      clearTimeout(this.#looking);
      if (!this.#client) this.#looking = setTimeout(() => this.#look(), lookAfterMs);
    };
    this.#subscription = vscode.Disposable.from(
      vscode.window.onDidChangeVisibleTextEditors(lookSoon),
      vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === 'file' && lookSoon()),
      vscode.workspace.onDidChangeConfiguration(lookSoon),
      vscode.workspace.onDidGrantWorkspaceTrust(lookSoon),
      server.onEvent((event) => {
        if (mayChangeFindings(event)) this.#followFindings().catch((error) => log.warn(messageOf(error)));
      }),
    );
    lookSoon();
  }

  dispose(): void {
    clearTimeout(this.#looking);
    this.#subscription.dispose();
    this.#client?.then((client) => client?.dispose()).catch(() => {});
  }

  #look(): void {
    const home = this.server.home ?? (process.env.REINS_HOME && resolve(process.env.REINS_HOME));
    const wantsLens = vscode.workspace.getConfiguration('reins').get('todoLens', true);
    const hasTodo = (text: string) => text.length <= longestTodoText && todoComment.test(text);
    const needsIt = ({ document }: vscode.TextEditor) =>
      document.uri.scheme === 'file' &&
      (isConfigPath(document.uri.fsPath, home) || (wantsLens && hasTodo(document.getText())));
    if (vscode.window.visibleTextEditors.some(needsIt)) this.#start();
  }

  async #followFindings(): Promise<void> {
    if (this.#client) return (await this.#client)?.sendNotification(sidebarMessages.refresh);
    for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
      const { data } = await this.server.request('reins/findings/list', { cwd: uri.fsPath });
      if (data.length > 0) this.#start();
    }
  }

  #start(): void {
    if (!vscode.workspace.isTrusted) return;
    this.#client ??= import('./language-client')
      .then(({ startLanguageClient }) =>
        startLanguageClient({
          script: this.context.asAbsolutePath('dist/reins.js'),
          log: this.log,
          // A TODO is no reason to start the app server. Findings are asked for again once it runs.
          request: async (method, params) =>
            method === 'reins/findings/list' && this.server.state.type !== 'ready'
              ? { data: [] }
              : this.server.request(method, params),
          compose: (task) => void this.sidebar.show({ type: 'compose', ...task, send: true }),
        }),
      )
      .catch((error) => void this.log.error(`The language server could not start. ${messageOf(error)}`));
  }
}

/** An edit or an undo can mend or bring back a finding in a file that is not open. */
const mayChangeFindings = (event: ServerEvent) =>
  event.type === 'state'
    ? event.state.type === 'ready'
    : event.type === 'notification' &&
      ['turn/completed', 'reins/changes/updated', 'thread/deleted'].includes(event.notification.method);
