import { createHash } from 'node:crypto';
import { readFileSync, statSync, utimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Answers } from '../server/client/client';
import { limits } from '../server/protocol/limits';
import type { AppServer } from './app-server';

/** The file on the disk, as an unsaved text knows it. */
interface Base {
  /** When the user began to type. */
  modifiedMs: number;
  /** Of the latest version whose changes the text has. */
  hash: string;
  /** Of the text itself. After a reload the editor may bring back an older one, which lacks those changes. */
  textHash?: string;
}

const storageKey = 'mergedFiles';
const storeAfterMs = 200;
/** The editor stops calling a listener that holds up saving. */
const longestWaitMs = 1000;

const hashOf = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

function baseOf(path: string): Base | undefined {
  try {
    const { mtimeMs, size } = statSync(path);
    if (size > limits.fileBytes) return undefined;
    return { modifiedMs: mtimeMs, hash: hashOf(readFileSync(path)) };
  } catch {
    return undefined;
  }
}

const unsavedDocument = (path: string) =>
  vscode.workspace.textDocuments.find(({ uri, isDirty }) => isDirty && uri.scheme === 'file' && uri.fsPath === path);

/** Lets the server work on unsaved text, and tells it which writes are the user's own. */
export class UnsavedFiles implements Answers<'buffer'>, vscode.Disposable {
  readonly #unsaved = new Map<string, Base | undefined>();
  /** Those that have taken in a change from the disk. Like the text itself, this outlasts a reload of the window. */
  readonly #merged: Record<string, Base>;
  readonly #subscription: vscode.Disposable;
  #storing: NodeJS.Timeout | undefined;

  constructor(
    private readonly server: AppServer,
    private readonly storage: vscode.Memento,
  ) {
    this.#merged = storage.get(storageKey, {});
    const { workspace } = vscode;
    const renamed = (files: vscode.FileRenameEvent['files']) => files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]);
    this.#subscription = vscode.Disposable.from(
      server.onEvent((event) => event.type === 'state' && this.#report()),
      workspace.onDidOpenTextDocument((document) => this.#follow(document)),
      workspace.onDidChangeTextDocument(({ document }) => this.#follow(document)),
      workspace.onDidCloseTextDocument((document) => this.#follow(document)),
      workspace.onWillSaveTextDocument(({ document: { uri }, waitUntil }) =>
        waitUntil(this.#announce('willWrite', [uri]).then(() => this.#allowSave(uri.fsPath))),
      ),
      workspace.onDidSaveTextDocument((document) => {
        this.#forget(document.uri.fsPath);
        this.#follow(document);
        void this.#announce('didWrite', [document.uri]);
      }),
      workspace.onWillCreateFiles(({ files, waitUntil }) => waitUntil(this.#announce('willWrite', files))),
      workspace.onDidCreateFiles(({ files }) => this.#announce('didWrite', files)),
      workspace.onWillDeleteFiles(({ files, waitUntil }) => waitUntil(this.#announce('willWrite', files))),
      workspace.onDidDeleteFiles(({ files }) => this.#announce('didWrite', files)),
      workspace.onWillRenameFiles(({ files, waitUntil }) => waitUntil(this.#announce('willWrite', renamed(files)))),
      workspace.onDidRenameFiles(({ files }) => this.#announce('didWrite', renamed(files))),
    );
    for (const document of workspace.textDocuments) this.#follow(document);
  }

  readonly 'reins/buffer/read': Answers['reins/buffer/read'] = ({ path }) => {
    const document = unsavedDocument(path);
    const diskHash = this.#unsaved.get(path)?.hash ?? null;
    return { buffer: document ? { text: document.getText(), version: document.version, diskHash } : null };
  };

  readonly 'reins/buffer/edit': Answers['reins/buffer/edit'] = async ({
    path,
    version,
    edits,
    oldDiskHash,
    diskHash,
  }) => {
    const document = unsavedDocument(path);
    if (document?.version !== version) return { applied: false };
    const edit = new vscode.WorkspaceEdit();
    for (const { startLine, endLine, text } of edits)
      edit.replace(document.uri, document.validateRange(new vscode.Range(startLine, 0, endLine, 0)), text);
    const applied = edits.length === 0 || (await vscode.workspace.applyEdit(edit));
    const base = this.#unsaved.get(path);
    if (applied && base?.hash === oldDiskHash) {
      base.hash = diskHash;
      this.#merged[path] = base;
      this.#store();
    }
    return { applied };
  };

  dispose(): void {
    clearTimeout(this.#storing);
    this.#subscription.dispose();
  }

  #follow(document: vscode.TextDocument): void {
    const { uri, isDirty, isClosed } = document;
    const path = uri.fsPath;
    if (uri.scheme !== 'file') return;
    if (this.#unsaved.has(path)) {
      if (!isDirty || isClosed) this.#forget(path);
      else if (this.#merged[path]) this.#store();
    } else if (isDirty && !isClosed) {
      const [base, merged] = [baseOf(path), this.#merged[path]];
      const isRestored = merged && merged.hash === base?.hash && merged.textHash === hashOf(document.getText());
      this.#unsaved.set(path, isRestored ? merged : merged ? undefined : base);
      if (!isRestored) delete this.#merged[path];
      this.#report();
    }
  }

  #forget(path: string): void {
    if (this.#unsaved.delete(path)) this.#report();
    if (this.#merged[path] && delete this.#merged[path]) this.#store();
  }

  #store(): void {
    clearTimeout(this.#storing);
    this.#storing = setTimeout(() => {
      for (const [path, base] of Object.entries(this.#merged)) {
        const document = unsavedDocument(path);
        if (document) base.textHash = hashOf(document.getText());
      }
      void this.storage.update(storageKey, this.#merged);
    }, storeAfterMs);
  }

  #report(): void {
    if (this.server.state.type === 'ready')
      this.server.request('reins/editor/unsaved', { paths: [...this.#unsaved.keys()] }).catch(() => {});
  }

  async #announce(phase: 'willWrite' | 'didWrite', uris: readonly vscode.Uri[]): Promise<void> {
    const paths = uris.filter(({ scheme }) => scheme === 'file').map(({ fsPath }) => fsPath);
    if (paths.length === 0 || this.server.state.type !== 'ready') return;
    await Promise.race([this.server.request(`reins/editor/${phase}`, { paths }).catch(() => {}), sleep(longestWaitMs)]);
  }

  /**
   * The editor refuses to save over a file that is newer than its text, and no API tells it that the text has caught up.
   * So if the text has all that the file has, the file gets its old time back just before it is overwritten.
   */
  #allowSave(path: string): void {
    const merged = this.#merged[path];
    if (!merged || baseOf(path)?.hash !== merged.hash) return;
    try {
      utimesSync(path, new Date(), new Date(Math.floor(merged.modifiedMs)));
    } catch {
      // The editor then asks the user, as it would have.
    }
  }
}
