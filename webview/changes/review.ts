import type { Host } from '../../server/client/host';
import type { ReviewHunk, UndoOutcome } from '../../server/protocol/changes';
import type { Params } from '../../server/protocol/methods';
import type { ChangeList, ChatState, Shortfall } from '../chat-state';
import type { Store } from '../store';

export type Restore = Params<'reins/thread/rewind'>['restore'];
type Selection = { turnId?: string; path?: string; hunkId?: string };

/** What the user can do about the open thread's changes. */
export class Review {
  #isListing = false;
  #isOutdated = false;

  constructor(
    private readonly host: Host,
    private readonly store: Store<ChatState>,
    private readonly report: (error: unknown) => void,
  ) {}

  get #threadId(): string {
    return this.store.state.threadId ?? '';
  }

  /** However often it is called, one request is under way at a time. */
  async refresh(): Promise<void> {
    this.#isOutdated = true;
    if (this.#isListing) return;
    this.#isListing = true;
    while (this.#isOutdated && this.store.state.thread && !this.store.state.isForeign) {
      this.#isOutdated = false;
      const threadId = this.#threadId;
      const changes = await this.list().catch(() => undefined);
      if (threadId === this.#threadId) this.store.set({ changes });
    }
    this.#isListing = false;
  }

  list(turnId?: string): Promise<ChangeList> {
    return this.host.request('reins/changes/list', { threadId: this.#threadId, turnId });
  }

  async hunks(path: string): Promise<ReviewHunk[]> {
    return (await this.host.request('reins/changes/read', { threadId: this.#threadId, path })).hunks;
  }

  show(selection: Selection = {}): void {
    this.host.act({ type: 'showChanges', threadId: this.#threadId, ...selection });
  }

  keep(selection: Selection = {}): void {
    this.dismiss();
    this.host.request('reins/changes/keep', { threadId: this.#threadId, ...selection }).catch(this.report);
  }

  undo(selection: Selection = {}, force = false): void {
    this.host
      .request('reins/changes/undo', { threadId: this.#threadId, ...selection, force })
      .then(({ outcome }) => this.#note(outcome, force ? undefined : () => this.undo(selection, true)), this.report);
  }

  redo(): void {
    this.dismiss();
    this.host.request('reins/changes/redo', { threadId: this.#threadId }).catch(this.report);
  }

  async preview(itemId: string): Promise<UndoOutcome> {
    const params = { threadId: this.#threadId, itemId, restore: 'both', preview: true } as const;
    return (await this.host.request('reins/thread/rewind', params)).outcome;
  }

  /** Returns whether it was done. */
  async rewind(itemId: string, restore: Restore, force: boolean): Promise<boolean> {
    try {
      const { outcome } = await this.host.request('reins/thread/rewind', {
        threadId: this.#threadId,
        itemId,
        restore,
        force,
      });
      this.store.set({ rewinding: undefined });
      // The preview has said what cannot be undone.
      this.#note({ ...outcome, untracked: [] }, undefined);
      return true;
    } catch (error) {
      this.report(error);
      return false;
    }
  }

  dismiss(): void {
    this.store.set({ shortfall: undefined });
  }

  #note(outcome: UndoOutcome, force: Shortfall['force']): void {
    const { fileCount, messageCount, conflictCount, untracked } = outcome;
    const isWhole = conflictCount + untracked.length === 0 && fileCount + messageCount > 0;
    this.store.set({ shortfall: isWhole ? undefined : { outcome, force: conflictCount > 0 ? force : undefined } });
    void this.refresh();
  }
}
