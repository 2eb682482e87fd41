import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { ChangedFile } from '../../server/protocol/changes';
import type { AppServer } from '../app-server';
import type { PendingChanges } from './pending-changes';

export const changeScheme = 'reins-change';

/** A turn's changes, or without one those that wait for review. */
export interface Subject {
  threadId: string;
  turnId?: string | undefined;
}

type Side = 'before' | 'after';

/** The URI's own path gives the editor the file's name and language. */
function sideUri({ threadId, turnId }: Subject, { path, movedFrom }: ChangedFile, side: Side): vscode.Uri {
  const query = JSON.stringify({ side, threadId, turnId, path });
  return vscode.Uri.file((side === 'before' && movedFrom) || path).with({ scheme: changeScheme, query });
}

/** Shows the ledger in the native diff editors. For changes under review, the right side is the file itself. */
export class ChangeDiffs implements vscode.TextDocumentContentProvider, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.#changed.event;
  readonly #subscription: vscode.Disposable;

  constructor(
    private readonly server: AppServer,
    pending: PendingChanges,
  ) {
    this.#subscription = pending.onChange(() => {
      const visible = vscode.window.visibleTextEditors.map(({ document }) => document);
      for (const { uri } of visible) if (uri.scheme === changeScheme) this.#changed.fire(uri);
    });
  }

  async open(subject: Subject, path?: string, line?: number): Promise<void> {
    const { files } = await this.server.request('reins/changes/list', subject);
    const sidesOf = (file: ChangedFile) => {
      const isOnDisk = !subject.turnId && file.kind !== 'delete' && file.detail !== 'binary' && file.detail !== 'link';
      const sides = [
        sideUri(subject, file, 'before'),
        isOnDisk ? vscode.Uri.file(file.path) : sideUri(subject, file, 'after'),
      ] as const;
      // The editor may still hold an earlier version.
      for (const uri of sides) if (uri.scheme === changeScheme) this.#changed.fire(uri);
      return sides;
    };
    const title = subject.turnId ? 'Changes of a Turn' : 'Changes to Review';
    const file = files.find((each) => each.path === path);
    if (file) {
      const options = line === undefined ? {} : { selection: new vscode.Range(line, 0, line, 0) };
      await vscode.commands.executeCommand(
        'vscode.diff',
        ...sidesOf(file),
        `${basename(file.path)} (${title})`,
        options,
      );
    } else if (files.length > 0) {
      const entries = files.map((each) => {
        const [before, after] = sidesOf(each);
        return [
          vscode.Uri.file(each.path),
          each.kind === 'add' ? undefined : before,
          each.kind === 'delete' ? undefined : after,
        ];
      });
      await vscode.commands.executeCommand('vscode.changes', title, entries);
    }
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const { side, ...subject }: Subject & { side: Side; path: string } = JSON.parse(uri.query);
    if (this.server.state.type === 'ready') {
      const change = await this.server.request('reins/changes/read', { ...subject, texts: true });
      if (change.file) return change[side] ?? '';
    }
    // With nothing left to review, the two sides are the same.
    return vscode.workspace.openTextDocument(vscode.Uri.file(subject.path)).then(
      (document) => document.getText(),
      () => '',
    );
  }

  dispose(): void {
    this.#subscription.dispose();
    this.#changed.dispose();
  }
}
