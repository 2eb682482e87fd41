import * as vscode from 'vscode';
import { counted, undoSummary } from '../../server/client/change-words';
import { messageOf } from '../../server/protocol/errors';
import type { AppServer } from '../app-server';
import { asNotificationText, showError } from '../messages';
import type { ChangeDiffs } from './change-diffs';
import { lineOf, type Target } from './marks';
import type { PendingChanges } from './pending-changes';

const statusMs = 5000;
const say = (text: string) => void vscode.window.setStatusBarMessage(`Reins: ${text}`, statusMs);

/** The commands of the review. A lens passes its target, a title button its file, and a key nothing. */
export function reviewCommands(server: AppServer, pending: PendingChanges, diffs: ChangeDiffs) {
  type Given = Target | vscode.Uri | undefined;

  function fileTarget(given: Given): Target | undefined {
    const uri = given instanceof vscode.Uri ? given : vscode.window.activeTextEditor?.document.uri;
    return given && !(given instanceof vscode.Uri) ? given : uri && { path: uri.fsPath };
  }

  /** Only the hunk under the cursor, so that a key never acts on one out of sight. */
  function hunkTarget(given: Given): Target | undefined {
    if (given && !(given instanceof vscode.Uri)) return given;
    const editor = vscode.window.activeTextEditor;
    const review = pending.of(editor?.document);
    if (!editor || !review) return undefined;
    const { line } = editor.selection.active;
    const hunk = review.hunks.findLast((each) => lineOf(each, editor.document) <= line);
    if (review.hunks.length === 0) return { path: review.file.path };
    if (hunk && line < lineOf(hunk, editor.document) + Math.max(1, hunk.lineCount))
      return { path: review.file.path, hunkId: hunk.id };
    say('the cursor is not in a change.');
    return undefined;
  }

  const keep = (threadId: string, target: Partial<Target> | undefined) =>
    target && server.request('reins/changes/keep', { threadId, ...target });

  async function undo(threadId: string, target: Partial<Target> | undefined): Promise<void> {
    if (!target) return;
    const request = async (options: object) =>
      (await server.request('reins/changes/undo', { threadId, ...target, ...options })).outcome;
    const preview = await request({ preview: true });
    let force = false;
    if (preview.conflictCount > 0) {
      const subject = target.hunkId
        ? 'These lines have'
        : `${counted(preview.conflictCount, 'file has', 'files have')}`;
      const choices = [...(target.hunkId ? [] : ['Undo the Rest']), 'Discard Those Edits'];
      const detail = 'A whole undo discards those edits too. Redo brings them back.';
      const choice = await vscode.window.showWarningMessage(
        `${subject} been edited since Reins wrote there.`,
        { modal: true, detail },
        ...choices,
      );
      if (!choice) return;
      force = choice === choices.at(-1);
    }
    const outcome = await request({ force });
    const summary = target.hunkId ? 'Undone.' : undoSummary(outcome);
    if (outcome.conflictCount + outcome.untracked.length > 0)
      void vscode.window.showWarningMessage(asNotificationText(summary));
    else say(summary);
  }

  /** Goes on into the next file, and from the last round to the first. */
  async function go(step: 1 | -1): Promise<void> {
    const stopsIn = (document: vscode.TextDocument) => {
      const lines = pending.of(document)?.hunks.map((hunk) => lineOf(hunk, document)) ?? [];
      return step > 0 ? lines : lines.reverse();
    };
    let editor = vscode.window.activeTextEditor;
    const cursor = editor?.selection.active.line ?? 0;
    let line = editor && stopsIn(editor.document).find((each) => (each - cursor) * step > 0);
    if (!editor || line === undefined) {
      const files = pending.files.filter(
        ({ kind, detail }) => kind !== 'delete' && detail !== 'binary' && detail !== 'link',
      );
      const index = files.findIndex(({ path }) => path === pending.of(editor?.document)?.file.path);
      const next = files.at(index < 0 ? Math.min(0, step) : (index + step) % files.length);
      if (!next) return say('no change is left to go to.');
      editor = await openFile(next.path);
      line = stopsIn(editor.document)[0] ?? 0;
    }
    reveal(editor, line);
  }

  async function openFile(path: string): Promise<vscode.TextEditor> {
    const editor = await vscode.window.showTextDocument(vscode.Uri.file(path));
    await pending.refresh();
    return editor;
  }

  function reveal(editor: vscode.TextEditor, line: number): void {
    editor.selection = new vscode.Selection(line, 0, line, 0);
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  /** From a list of files: one that has hunks opens at the first, and any other as a diff. */
  async function showFile(threadId: string, path: string): Promise<void> {
    const file = pending.files.find((each) => each.path === path);
    if (!file || file.kind === 'delete' || file.movedFrom || file.detail === 'link')
      return diffs.open({ threadId }, path);
    if (file.detail === 'binary') return vscode.commands.executeCommand('vscode.open', vscode.Uri.file(path));
    const editor = await openFile(path);
    const first = pending.of(editor.document)?.hunks[0];
    reveal(editor, first ? lineOf(first, editor.document) : 0);
  }

  const command = (run: (threadId: string, given: Given) => unknown) => async (given?: Given) => {
    try {
      if (pending.threadId) await run(pending.threadId, given);
    } catch (error) {
      showError(messageOf(error));
    }
    await pending.refresh();
  };

  return {
    showFile,
    commands: {
      'reins.keepHunk': command((threadId, given) => keep(threadId, hunkTarget(given))),
      'reins.undoHunk': command((threadId, given) => undo(threadId, hunkTarget(given))),
      'reins.keepFile': command((threadId, given) => keep(threadId, fileTarget(given))),
      'reins.undoFile': command((threadId, given) => undo(threadId, fileTarget(given))),
      'reins.keepAll': command((threadId) => keep(threadId, {})),
      'reins.undoAll': command((threadId) => undo(threadId, {})),
      'reins.redo': command((threadId) => server.request('reins/changes/redo', { threadId })),
      'reins.nextChange': command(() => go(1)),
      'reins.previousChange': command(() => go(-1)),
      'reins.showChanges': command((threadId) => diffs.open({ threadId })),
      'reins.showFileDiff': command((threadId, given) => {
        const target = fileTarget(given);
        return diffs.open({ threadId }, target?.path, target?.line);
      }),
    },
  };
}
