import * as vscode from 'vscode';
import type { ChangedFile, ReviewHunk } from '../../server/protocol/changes';
import type { AppServer } from '../app-server';
import type { Sidebar } from '../sidebar';

export interface FileReview {
  file: ChangedFile;
  hunks: ReviewHunk[];
}

const storageKey = 'reviewedThread';
const afterTypingMs = 150;

/** The changes of the thread last opened that wait for review, kept in step with the server and with the user's typing. */
export class PendingChanges implements vscode.Disposable {
  threadId: string | undefined;
  files: ChangedFile[] = [];
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onChange = this.#changed.event;
  readonly #reviews = new WeakMap<vscode.TextDocument, FileReview>();
  readonly #subscription: vscode.Disposable;
  #timer: NodeJS.Timeout | undefined;
  #refreshing: Promise<void> = Promise.resolve();
  #needsList = false;

  constructor(
    private readonly server: AppServer,
    private readonly sidebar: Sidebar,
    private readonly storage: vscode.Memento,
  ) {
    this.threadId = storage.get(storageKey);
    this.#subscription = vscode.Disposable.from(
      this.#changed,
      server.onEvent((event) => {
        const { method, params } = event.type === 'notification' ? event.notification : {};
        const isNews = method === 'reins/changes/updated' || method === 'reins/thread/outdated';
        if (event.type === 'state' || (isNews && params?.threadId === this.threadId)) this.#schedule(true, 30);
      }),
      sidebar.onAction((action) => {
        if (action.type !== 'viewing' || !action.threadId || action.threadId === this.threadId) return;
        this.threadId = action.threadId;
        this.#schedule(true, 0);
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => this.files.length > 0 && this.#schedule(false, 0)),
      // Files may have changed in another program, or in a terminal.
      vscode.window.onDidChangeWindowState(
        ({ focused }) => focused && this.files.length > 0 && this.#schedule(true, 0),
      ),
      vscode.workspace.onDidChangeTextDocument((event) => this.#follow(event)),
    );
    // The marks come back after a reload, also where the sidebar stays closed.
    if (this.threadId) server.start();
  }

  of(document: vscode.TextDocument | undefined): FileReview | undefined {
    return document && this.#reviews.get(document);
  }

  refresh(): Promise<void> {
    this.#needsList = true;
    return this.#refreshNow();
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscription.dispose();
  }

  /** Moves the hunks along at once, until the server has placed them again. */
  #follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (document.uri.scheme !== 'file' || !this.threadId) return;
    const review = this.of(document);
    if (!review && !this.files.some(({ path }) => path === document.uri.fsPath)) return;
    for (const { range, text } of contentChanges) {
      const growth = text.split('\n').length - 1 - (range.end.line - range.start.line);
      for (const hunk of review?.hunks ?? [])
        if (range.end.isBeforeOrEqual(new vscode.Position(hunk.startLine, 0))) hunk.startLine += growth;
    }
    this.#schedule(false, afterTypingMs);
  }

  #schedule(needsList: boolean, delayMs: number): void {
    this.#needsList ||= needsList;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#refreshNow(), delayMs);
  }

  #refreshNow(): Promise<void> {
    clearTimeout(this.#timer);
    this.#refreshing = this.#refreshing.then(async () => {
      const { threadId } = this;
      if (!threadId || this.server.state.type !== 'ready') return;
      try {
        await this.#load(threadId);
      } catch {
        // The thread has been deleted or archived, or the server is restarting.
        this.files = [];
        for (const document of vscode.workspace.textDocuments) this.#reviews.delete(document);
      }
      const stored = this.files.length > 0 ? threadId : undefined;
      if (this.storage.get(storageKey) !== stored) void this.storage.update(storageKey, stored);
      this.#changed.fire();
    });
    return this.#refreshing;
  }

  async #load(threadId: string): Promise<void> {
    const isListed = this.#needsList;
    this.#needsList = false;
    const visible = new Set(vscode.window.visibleTextEditors.map(({ document }) => document));
    let isOutdated = false;
    for (const document of vscode.workspace.textDocuments) {
      if (isListed && !visible.has(document)) this.#reviews.delete(document);
      if (!visible.has(document) || document.uri.scheme !== 'file') continue;
      const [{ version }, path] = [document, document.uri.fsPath];
      const { file, hunks } = await this.server.request('reins/changes/read', { threadId, path });
      // Another refresh is on its way.
      if (document.version !== version && this.of(document)) continue;
      const listed = this.files.find((each) => each.path === (file?.path ?? path));
      isOutdated ||= JSON.stringify(listed ?? null) !== JSON.stringify(file);
      if (file) this.#reviews.set(document, { file, hunks });
      else this.#reviews.delete(document);
    }
    if (isListed || isOutdated) this.files = (await this.server.request('reins/changes/list', { threadId })).files;
    if (isOutdated && !isListed) this.sidebar.post({ type: 'changesOutdated' });
  }
}
