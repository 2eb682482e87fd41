import { basename } from 'node:path';
import * as vscode from 'vscode';
import { fenced, shorten } from '../../server/client/display';
import type { ReviewHunk } from '../../server/protocol/changes';
import type { FileReview, PendingChanges } from './pending-changes';

/** What a review command is aimed at. Without a hunk, it is the whole file. */
export interface Target {
  path: string;
  hunkId?: string | undefined;
  line?: number | undefined;
}

const hoverLines = 200;
const color = (id: string) => new vscode.ThemeColor(id);

function decoration(ruler: string, options: vscode.DecorationRenderOptions) {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
    overviewRulerColor: color(ruler),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    ...options,
  });
}

const bar = (id: string, borderWidth: string) => ({ borderStyle: 'solid', borderWidth, borderColor: color(id) });

/** The line of a hunk that exists: for a removal at the end of the file, the last. */
export const lineOf = ({ startLine }: ReviewHunk, document: vscode.TextDocument) =>
  Math.min(startLine, document.lineCount - 1);

const linesOf = ({ removed }: ReviewHunk) => (removed ? removed.replace(/\r?\n$/, '').split(/\r?\n/) : []);

/** In a lens, `$(name)` would become an icon. */
const asLabel = (text: string) => text.replaceAll('$(', '$\u200b(');

/** Shows the waiting hunks in ordinary editors: a tint, Keep and Undo above each, and the removed text on hover. */
export class Marks implements vscode.CodeLensProvider, vscode.HoverProvider, vscode.Disposable {
  readonly onDidChangeCodeLenses: vscode.Event<void>;
  readonly #styles = {
    added: decoration('editorOverviewRuler.addedForeground', {
      backgroundColor: color('diffEditor.insertedLineBackground'),
      ...bar('editorGutter.addedBackground', '0 0 0 2px'),
    }),
    conflict: decoration('editorOverviewRuler.warningForeground', {
      backgroundColor: color('reins.conflictBackground'),
      ...bar('editorWarning.foreground', '0 0 0 2px'),
    }),
    removedAbove: decoration('editorOverviewRuler.deletedForeground', bar('editorGutter.deletedBackground', '1px 0 0')),
    removedBelow: decoration('editorOverviewRuler.deletedForeground', bar('editorGutter.deletedBackground', '0 0 1px')),
  };
  readonly #subscription: vscode.Disposable;

  constructor(private readonly pending: PendingChanges) {
    this.onDidChangeCodeLenses = pending.onChange;
    const files = { scheme: 'file' };
    this.#subscription = vscode.Disposable.from(
      ...Object.values(this.#styles),
      pending.onChange(() => this.#paint()),
      vscode.window.onDidChangeActiveTextEditor(() => this.#paint()),
      vscode.languages.registerCodeLensProvider(files, this),
      vscode.languages.registerHoverProvider(files, this),
    );
    this.#paint();
  }

  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const review = this.pending.of(document);
    if (!review) return [];
    const { file, hunks } = review;
    const row = (target: Target & { line: number }, conflict: boolean, summary: string) => {
      const lens = (title: string, command: string, tooltip: string) =>
        new vscode.CodeLens(new vscode.Range(target.line, 0, target.line, 0), {
          title,
          command,
          tooltip,
          arguments: [target],
        });
      const whole = target.hunkId ? 'Hunk' : 'File';
      // The editor drops a plain space after an icon.
      return [
        lens('$(check)\u00a0Keep', `reins.keep${whole}`, 'Keep this change'),
        lens('$(discard)\u00a0Undo', `reins.undo${whole}`, 'Undo this change'),
        ...(conflict
          ? [lens('$(warning)\u00a0Edited since', 'reins.showFileDiff', 'An undo would discard those edits too')]
          : []),
        ...(summary ? [lens(asLabel(summary), 'reins.showFileDiff', 'Compare with the text before')] : []),
      ];
    };
    if (hunks.length === 0) return row({ path: file.path, line: 0 }, file.conflict, wholeFileSummary(review));
    return hunks.flatMap((hunk) => {
      const lines = linesOf(hunk);
      const first = shorten(lines.find((line) => line.trim()) ?? '', 70) || 'an empty line';
      const summary = lines.length === 0 ? '' : `− ${first}${lines.length > 1 ? ` (${lines.length} lines)` : ''}`;
      return row({ path: file.path, hunkId: hunk.id, line: lineOf(hunk, document) }, hunk.conflict, summary);
    });
  }

  provideHover(document: vscode.TextDocument, { line }: vscode.Position): vscode.Hover | undefined {
    const covers = (hunk: ReviewHunk) =>
      line >= lineOf(hunk, document) && line < lineOf(hunk, document) + Math.max(1, hunk.lineCount);
    const lines = this.pending.of(document)?.hunks.filter(covers).flatMap(linesOf) ?? [];
    if (lines.length === 0) return undefined;
    const more = lines.length > hoverLines ? `\n… and ${lines.length - hoverLines} more lines` : '';
    const code = lines.slice(0, hoverLines).join('\n') + more;
    return new vscode.Hover(new vscode.MarkdownString(`**Reins removed**\n\n${fenced(code, document.languageId)}`));
  }

  dispose(): void {
    this.#subscription.dispose();
  }

  #paint(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      // One side of a diff has no column, and has marks of its own.
      const ranges = rangesOf(editor.viewColumn && this.pending.of(editor.document), editor.document);
      for (const [name, style] of Object.entries(this.#styles))
        editor.setDecorations(style, ranges[name as keyof typeof ranges]);
    }
    const active = this.pending.of(vscode.window.activeTextEditor?.document);
    void vscode.commands.executeCommand('setContext', 'reins.fileHasChanges', active !== undefined);
    const marked = vscode.window.visibleTextEditors.filter(({ document }) => this.pending.of(document));
    // A remote window has paths in the form of its URIs.
    const paths = marked.flatMap(({ document: { uri } }) => [uri.fsPath, uri.path]);
    void vscode.commands.executeCommand('setContext', 'reins.changedPaths', paths);
    void vscode.commands.executeCommand('setContext', 'reins.hasChanges', this.pending.files.length > 0);
  }
}

function wholeFileSummary({ file: { kind, movedFrom, detail } }: FileReview): string {
  if (movedFrom) return `Moved from ${basename(movedFrom)}`;
  return kind === 'add' ? 'New file' : (detail ?? 'Whole file');
}

function rangesOf(review: FileReview | undefined, document: vscode.TextDocument) {
  const ranges: Record<'added' | 'conflict' | 'removedAbove' | 'removedBelow', vscode.Range[]> = {
    added: [],
    conflict: [],
    removedAbove: [],
    removedBelow: [],
  };
  const lines = (first: number, count: number) =>
    document.validateRange(new vscode.Range(first, 0, first + count - 1, Number.MAX_SAFE_INTEGER));
  if (review?.file.kind === 'add')
    ranges[review.file.conflict ? 'conflict' : 'added'].push(lines(0, document.lineCount));
  for (const hunk of review?.hunks ?? []) {
    const line = lineOf(hunk, document);
    if (hunk.lineCount > 0) ranges[hunk.conflict ? 'conflict' : 'added'].push(lines(hunk.startLine, hunk.lineCount));
    if (hunk.removed) ranges[line < hunk.startLine ? 'removedBelow' : 'removedAbove'].push(lines(line, 1));
  }
  return ranges;
}
