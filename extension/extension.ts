import * as vscode from 'vscode';
import { AppServer } from './app-server';
import { Approvals } from './approvals/approvals';
import { proposalScheme } from './approvals/change-review';
import { TypingWatch } from './approvals/typing-watch';
import { callForAttention } from './attention';
import { shareEditorContext } from './context/editor-context';
import { hostQueries } from './context/sources';
import { TerminalLog } from './context/terminal-log';
import { Diagnostics } from './diagnostics/diagnostics';
import { offerEditorModels } from './editor-models';
import { Language } from './language/language';
import { startReview } from './review/review';
import { Sidebar } from './sidebar';
import { trackTurns } from './turns';
import { UnsavedFiles } from './unsaved-files';

let server: AppServer | undefined;

/** Wires the parts together, and owns their lifetimes. The server starts when the view is first shown, or if a turn or a review may be waiting. */
export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Reins', { log: true });
  server = new AppServer(context, log);
  const unsaved = new UnsavedFiles(server, context.workspaceState);
  const diagnostics = new Diagnostics(server);
  server.answerers.push(unsaved, diagnostics);
  const typing = new TypingWatch();
  const terminals = new TerminalLog();
  const sidebar = new Sidebar(context.extensionUri, server, log, hostQueries(terminals));
  const approvals = new Approvals(server, sidebar, typing);
  const turns = trackTurns(server, sidebar);

  const commands: Record<string, (...args: never[]) => unknown> = {
    'reins.open': () => sidebar.show({ type: 'focusComposer' }),
    'reins.newThread': () => sidebar.show({ type: 'newThread' }),
    'reins.showThreads': () => sidebar.show({ type: 'toggleThreads' }),
    'reins.connectModel': () => sidebar.show({ type: 'toggleSetup' }),
    'reins.openInEditor': () => sidebar.openTab(sidebar.threadId),
    'reins.newTab': () => sidebar.openTab(null),
    'reins.export': () => sidebar.show({ type: 'exportThread' }),
    'reins.showSettings': () => sidebar.show({ type: 'toggleSettings' }),
    'reins.doctor': () => sidebar.show({ type: 'runDoctor' }),
    'reins.stop': turns.stop,
    'reins.reviewWaiting': () => approvals.review(),
    'reins.applyChange': (resource?: vscode.Uri) => approvals.decideOpenChange('accept', resource),
    'reins.rejectChange': (resource?: vscode.Uri) => approvals.decideOpenChange('decline', resource),
    'reins.openConfig': () => sidebar.act({ type: 'openConfig' }),
    'reins.showLog': () => sidebar.act({ type: 'showLog' }),
    'reins.restartServer': () => sidebar.act({ type: 'restartServer' }),
    'reins.setServerToken': () => sidebar.act({ type: 'setToken' }),
  };

  context.subscriptions.push(
    log,
    typing,
    sidebar,
    approvals,
    turns,
    unsaved,
    diagnostics,
    new Language(context, server, sidebar, log),
    offerEditorModels(server),
    terminals,
    shareEditorContext(sidebar, terminals),
    callForAttention(server, sidebar),
    vscode.window.registerWebviewPanelSerializer(Sidebar.tabType, sidebar),
    startReview(server, sidebar, context.workspaceState),
    // The page holds the draft and the scroll position, and goes on following the stream while hidden.
    vscode.window.registerWebviewViewProvider(Sidebar.viewId, sidebar, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    vscode.workspace.registerTextDocumentContentProvider(proposalScheme, approvals.changes),
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(name, run)),
  );
  server.startIfAtWork();
}

export function deactivate(): Promise<void> | undefined {
  return server?.leave();
}
