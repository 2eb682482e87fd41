import * as vscode from 'vscode';
import { messageOf } from '../../server/protocol/errors';
import type { AppServer } from '../app-server';
import { showError } from '../messages';
import type { Sidebar } from '../sidebar';
import { ChangeDiffs, changeScheme } from './change-diffs';
import { Marks } from './marks';
import { PendingChanges } from './pending-changes';
import { reviewCommands } from './review-commands';

/** Wires up the review of changes that have been made. */
export function startReview(server: AppServer, sidebar: Sidebar, storage: vscode.Memento): vscode.Disposable {
  const pending = new PendingChanges(server, sidebar, storage);
  const diffs = new ChangeDiffs(server, pending);
  const { commands, showFile } = reviewCommands(server, pending, diffs);
  // Until there is something to mark, the editor need not ask us for the lenses and hovers of every file.
  let marks: Marks | undefined;
  return vscode.Disposable.from(
    pending,
    diffs,
    pending.onChange(() => {
      if (pending.files.length > 0) marks ??= new Marks(pending);
    }),
    { dispose: () => marks?.dispose() },
    vscode.workspace.registerTextDocumentContentProvider(changeScheme, diffs),
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(name, run)),
    sidebar.onAction((action) => {
      if (action.type !== 'showChanges') return;
      const { threadId, turnId, path } = action;
      const shown = path && !turnId ? showFile(threadId, path) : diffs.open({ threadId, turnId }, path);
      shown.catch((error) => showError(messageOf(error)));
    }),
  );
}
