// What the editor knows, as text to go with a message.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import type { TextAttachment } from '../../server/client/attachments';
import { fenced } from '../../server/client/display';
import type { HostQueries, Mention } from '../../server/client/host';
import { limits } from '../../server/protocol/limits';
import type { TerminalLog } from './terminal-log';

const mostProblems = 200;
const mostSymbols = 8;

export const mentionOf = (uri: vscode.Uri): Mention => ({
  name: vscode.workspace.asRelativePath(uri),
  path: uri.fsPath,
});

export function excerptOf(document: vscode.TextDocument, range: vscode.Range): TextAttachment {
  const [first, last] = [
    range.start.line + 1,
    Math.max(range.start.line + 1, range.end.line + Number(range.end.character > 0)),
  ];
  const lines = first === last ? `${first}` : `${first}-${last}`;
  const text = `${document.uri.fsPath}:${lines}\n${fenced(document.getText(range).slice(0, limits.attachmentChars), document.languageId)}`;
  return { label: `${vscode.workspace.asRelativePath(document.uri)}:${lines}`, text };
}

/** Errors and warnings, the errors first. */
export function problemsIn(files: [vscode.Uri, readonly vscode.Diagnostic[]][]): TextAttachment | undefined {
  const problems = files
    .flatMap(([uri, diagnostics]) => diagnostics.map((diagnostic) => ({ uri, ...diagnostic, range: diagnostic.range })))
    .filter(({ uri, severity }) => uri.scheme === 'file' && severity <= vscode.DiagnosticSeverity.Warning)
    .sort((a, b) => a.severity - b.severity);
  const lines = problems.slice(0, mostProblems).map(({ uri, range: { start }, severity, message }) => {
    return `${uri.fsPath}:${start.line + 1}:${start.character + 1}: ${severity === 0 ? 'error' : 'warning'}: ${message}`;
  });
  if (problems.length > mostProblems) lines.push(`And ${problems.length - mostProblems} more.`);
  return problems.length > 0 ? { label: `Problems (${problems.length})`, text: lines.join('\n') } : undefined;
}

/** Staged or not, in every root that is under git. */
async function gitDiff(): Promise<TextAttachment> {
  const git = vscode.workspace.getConfiguration('git').get<string | string[]>('path');
  const diffs = (vscode.workspace.workspaceFolders ?? []).map(async ({ uri }) => {
    const args = [
      '-c',
      'core.fsmonitor=false',
      'diff',
      '--no-ext-diff',
      '--no-textconv',
      '--no-color',
      'HEAD',
      '--',
      '.',
    ];
    const { stdout } = await promisify(execFile)([git ?? []].flat()[0] ?? 'git', args, {
      cwd: uri.fsPath,
      maxBuffer: limits.messageBytes,
    });
    return stdout && `In ${uri.fsPath}:\n${stdout}`;
  });
  const results = await Promise.allSettled(diffs);
  const text = results.map((result) => (result.status === 'fulfilled' ? result.value : '')).join('');
  if (text) return { label: 'Git diff', text };
  const failure =
    results.every(({ status }) => status === 'rejected') && (results[0] as PromiseRejectedResult | undefined)?.reason;
  throw new Error(
    failure
      ? `git diff failed: ${String(failure.stderr || failure.message).split('\n')[0]}`
      : 'There are no uncommitted changes.',
  );
}

export function hostQueries(terminals: TerminalLog): HostQueries {
  return {
    async symbols(query) {
      const found = await vscode.commands.executeCommand<vscode.SymbolInformation[]>(
        'vscode.executeWorkspaceSymbolProvider',
        query,
      );
      return found.slice(0, mostSymbols).map(({ name, location: { uri, range } }) => ({
        name,
        place: vscode.workspace.asRelativePath(uri),
        id: JSON.stringify([uri.toString(), range.start.line, range.end.line]),
      }));
    },
    async context(source) {
      if (source === 'diff') return gitDiff();
      if (typeof source === 'object') {
        const [uri, first, last] = JSON.parse(source.symbolId) as [string, number, number];
        const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
        return excerptOf(document, document.validateRange(new vscode.Range(first, 0, last + 1, 0)));
      }
      const found = source === 'problems' ? problemsIn(vscode.languages.getDiagnostics()) : await terminals.latest();
      if (found) return found;
      throw new Error(
        source === 'problems'
          ? 'There are no errors or warnings.'
          : 'No command has run in this terminal, or it has no shell integration.',
      );
    },
    // A remote window names its files by the scheme that it sees them under.
    mentions: async (uris) =>
      uris.map((uri) => mentionOf(vscode.Uri.parse(uri).with({ scheme: 'file', authority: '' }))),
  };
}
