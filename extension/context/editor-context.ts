import * as vscode from 'vscode';
import type { TextAttachment } from '../../server/client/attachments';
import type { Mention } from '../../server/client/host';
import { messageOf } from '../../server/protocol/errors';
import { showError } from '../messages';
import type { Sidebar } from '../sidebar';
import { excerptOf, mentionOf, problemsIn } from './sources';
import type { TerminalLog } from './terminal-log';

const afterSelectingMs = 100;

/** What goes with a message by default is the project's own, and is not where secrets are kept. */
const goesUnasked = (uri: vscode.Uri) =>
  vscode.workspace.getWorkspaceFolder(uri) !== undefined && !/(?:\.env(?:\.[^/]*)?|\.pem|\.key)$/i.test(uri.path);

type Attachments = (TextAttachment | Mention)[];

const tasks = {
  addToChat: undefined,
  explain: 'Explain this.',
  fix: 'Find what is wrong here, and fix it.',
};

/** Feeds the chat from the editor, the explorer and the terminal, and puts its code into the editor. */
export function shareEditorContext(sidebar: Sidebar, terminals: TerminalLog): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  /** The editor stays the user's subject while they type in the chat's tab. */
  let editor: vscode.TextEditor | undefined;

  function followFocus(): void {
    const active = vscode.window.activeTextEditor;
    if (active && ['file', 'untitled'].includes(active.document.uri.scheme)) editor = active;
    if (editor && !vscode.window.visibleTextEditors.includes(editor)) editor = undefined;
    clearTimeout(timer);
    timer = setTimeout(() => {
      const shown = editor && goesUnasked(editor.document.uri) ? editor : undefined;
      const selection = shown && !shown.selection.isEmpty ? excerptOf(shown.document, shown.selection) : undefined;
      const focus = shown ? { file: mentionOf(shown.document.uri), selection } : null;
      if (JSON.stringify(focus) === lastSent) return;
      lastSent = JSON.stringify(focus);
      sidebar.post({ type: 'editorFocus', focus });
    }, afterSelectingMs);
  }
  let lastSent = 'null';

  function fromEditor(withProblems: boolean): Attachments {
    const { document, selection } = vscode.window.activeTextEditor ?? {};
    if (!document || !selection) return [];
    const whole = new vscode.Range(0, 0, document.lineCount, 0);
    const all = vscode.languages.getDiagnostics(document.uri);
    const here = all.filter(
      ({ range }) => range.start.line <= selection.end.line && range.end.line >= selection.start.line,
    );
    const problems = withProblems
      ? problemsIn([[document.uri, selection.isEmpty && here.length === 0 ? all : here]])
      : undefined;
    const isSaved = document.uri.scheme === 'file';
    const subject =
      selection.isEmpty && isSaved
        ? mentionOf(document.uri)
        : excerptOf(document, selection.isEmpty ? whole : selection);
    return problems ? [subject, problems] : [subject];
  }

  const sources: Record<
    string,
    (withProblems: boolean, uri?: vscode.Uri, selected?: vscode.Uri[]) => Attachments | Promise<Attachments>
  > = {
    '': fromEditor,
    '.files': (withProblems, uri, selected) => {
      const uris = selected?.length ? selected : uri ? [uri] : [];
      const problems = withProblems
        ? problemsIn(uris.map((each) => [each, vscode.languages.getDiagnostics(each)]))
        : undefined;
      return [...uris.map(mentionOf), ...(problems ? [problems] : [])];
    },
    '.terminal': async () => [(await terminals.selectionOrLatest()) ?? []].flat(),
  };

  const commands = Object.entries(tasks).flatMap(([task, text]) =>
    Object.entries(sources).map(([suffix, source]) =>
      vscode.commands.registerCommand(`reins.${task}${suffix}`, async (uri?: vscode.Uri, selected?: vscode.Uri[]) => {
        try {
          const attachments = await source(task === 'fix', uri, selected);
          if (attachments.length === 0) throw new Error('Select something first.');
          await sidebar.show({ type: 'compose', text, attachments, send: text !== undefined });
        } catch (error) {
          showError(messageOf(error));
        }
      }),
    ),
  );

  followFocus();
  return vscode.Disposable.from(
    ...commands,
    vscode.window.onDidChangeActiveTextEditor(followFocus),
    vscode.window.onDidChangeVisibleTextEditors(followFocus),
    vscode.window.onDidChangeTextEditorSelection(followFocus),
    sidebar.onAction(async (action) => {
      if (action.type !== 'insertCode') return;
      if (!editor) return showError('Open a file to insert the code into.');
      // As a snippet's text it is indented to fit, and nothing in it is read as a placeholder.
      await editor.insertSnippet(new vscode.SnippetString().appendText(action.text));
    }),
    { dispose: () => clearTimeout(timer) },
  );
}
