import type { Write } from '../changes/commit';
import type { Settle } from '../changes/journal';
import { shown } from '../changes/plan';
import { ChangeSet } from '../ledger/change-set';
import { loadState } from '../ledger/entries';
import { listChanges } from '../ledger/listing';
import { keepEntries, readChange, type Selection } from '../ledger/review';
import { threadPatch } from '../ledger/thread-patch';
import { TurnDiff } from '../ledger/turn-diff';
import { nothingToUndo, planRedo, planUndo, recordRedo, recordUndo, type UndoPlan } from '../ledger/undo';
import { undoNote } from '../ledger/undo-note';
import { saveConflictWarning, writeFiles } from '../ledger/write-files';
import type { UndoOutcome } from '../protocol/changes';
import { invalidRequest } from '../protocol/errors';
import type { Result } from '../protocol/methods';
import { realLocation } from '../sandbox/paths';
import type { Secrecy } from '../sandbox/secrecy';
import { BringBack } from '../worktree/bring-back';
import { worktreeOf } from '../worktree/places';
import type { LiveThread } from './live-thread';
import { RewindPoint } from './rewind-point';
import type { Services } from './services';

interface Undoing {
  preview: boolean;
  force: boolean;
}

type InTurn = { turnId?: string | undefined };

const changesRemain =
  '<review>\nThe user has taken later messages out of this chat. What you changed in answer to them is still in the files.\n</review>';

/** Two undos of one file must not plan from the same bytes, whichever threads they belong to. */
let queue: Promise<unknown> = Promise.resolve();

function inOrder<T>(work: () => Promise<T>): Promise<T> {
  const result = queue.then(work);
  queue = result.catch(() => {});
  return result;
}

/** What the user can do about a thread's changes: look, keep, undo, rewind, redo, and bring back from a worktree. */
export class ThreadChanges {
  constructor(
    private readonly thread: LiveThread,
    private readonly services: Services,
  ) {}

  get #store() {
    return this.thread.stored.store;
  }

  async list({ turnId }: InTurn): Promise<Result<'reins/changes/list'>> {
    const listed = await listChanges(this.services, this.#changes(turnId));
    const undo = this.#store.undos.latest(this.thread.id);
    return {
      ...listed,
      turnIds: turnId ? [] : [...this.#store.changes.turns(this.thread.id).keys()],
      redo: undo?.isRecent ? { id: undo.id, fileCount: undo.fileCount, messageCount: undo.messageCount } : null,
    };
  }

  read({ turnId }: InTurn, path: string, texts: boolean): Promise<Result<'reins/changes/read'>> {
    return readChange(this.services, this.#changes(turnId), path, texts);
  }

  patch(): Promise<Result<'reins/changes/patch'>> {
    const { id, settings } = this.thread;
    return threadPatch(new ChangeSet(this.#store, id, { type: 'since', fromSeq: 0 }), realLocation(settings.cwd));
  }

  readPatch(turnId: string, itemId: string): Result<'reins/changes/readPatch'> {
    const files = this.#store.changes.ofPatch(this.thread.id, turnId, itemId).map(({ path, ...entry }) => {
      const [before, after] = [entry.before, entry.after].map((ref) => loadState(this.#store, ref));
      if (before === undefined || after === undefined) return undefined;
      return { path, before: before && shown(before.bytes), after: after && shown(after.bytes) };
    });
    return { files: files.every((file) => file !== undefined) ? files : [] };
  }

  diff(turnId: string): Promise<string> {
    const [changes, diff] = [this.#changes(turnId), new TurnDiff()];
    for (const path of changes.paths()) diff.note(path);
    return diff.text(changes, realLocation(this.thread.settings.cwd));
  }

  keep(selection: Selection & InTurn): Promise<void> {
    return inOrder(async () => {
      const entries = await keepEntries(this.services, this.#changes(undefined), selection);
      this.thread.write(() => this.#store.changes.add(this.thread.id, entries));
      this.#announce();
    });
  }

  undo(selection: Selection & InTurn, { preview, force }: Undoing): Promise<UndoOutcome> {
    return inOrder(async () => {
      const secrecy = await this.#survey();
      const plan = await planUndo(this.services, this.#changes(selection.turnId), selection, force);
      if (!preview && plan.writes.length > 0) await this.#carryOut(plan, () => undoNote('undid', plan.writes, secrecy));
      return plan.outcome;
    });
  }

  async rewind(itemId: string, restore: 'code' | 'chat' | 'both', { preview, force }: Undoing): Promise<UndoOutcome> {
    const { thread } = this;
    const find = () => new RewindPoint(this.#store, thread.id, itemId);
    find();
    if (!preview) await thread.stop();
    return inOrder(async () => {
      const secrecy = await this.#survey();
      const point = find();
      const changes = new ChangeSet(this.#store, thread.id, { type: 'since', fromSeq: point.fromSeq });
      const plan = restore === 'chat' ? nothingToUndo() : await planUndo(this.services, changes, {}, force);
      const outcome = { ...plan.outcome, messageCount: restore === 'code' ? 0 : point.messageCount };
      if (preview || outcome.messageCount + plan.writes.length === 0) return outcome;
      await this.#carryOut(plan, (undoId) => {
        thread.requireIdle();
        if (restore === 'code') return undoNote('undid', plan.writes, secrecy);
        point.cutChat(undoId);
        thread.stored.noteTurnsChanged();
        const isLeftOver = restore === 'chat' ? changes.paths().length > 0 : outcome.conflictCount > 0;
        // Calls from just before a steering message stay in the history, though they may have run after it.
        return isLeftOver ? changesRemain : point.isMidTurn ? undoNote('undid', plan.writes, secrecy) : undefined;
      });
      if (restore !== 'code') thread.announceReverted();
      return outcome;
    });
  }

  redo(): Promise<Result<'reins/changes/redo'>> {
    return inOrder(async () => {
      const { thread } = this;
      const secrecy = await this.#survey();
      const undo = this.#store.undos.latest(thread.id);
      if (!undo) throw invalidRequest('There is nothing to redo.');
      const entries = this.#store.changes.ofUndo(thread.id, undo.id);
      const writes = await planRedo(this.services, this.#store, entries);
      let messageCount = 0;
      await this.#write(writes, () => {
        // A turn may have started meanwhile, and with that the rewound ones are gone.
        const latest = this.#store.undos.latest(thread.id);
        if (latest?.id !== undo.id) throw invalidRequest('There is nothing to redo.');
        messageCount = latest.messageCount;
        recordRedo(this.#store, thread.id, entries, writes);
        const preview = this.#store.undos.remove(thread.id, latest);
        if (messageCount > 0) thread.stored.noteTurnsChanged(preview);
        return messageCount > 0 ? undefined : undoNote('redid', writes, secrecy);
      });
      if (messageCount > 0) thread.announceReverted();
      return { fileCount: undo.fileCount, messageCount };
    });
  }

  bringBack(force: boolean): Promise<Result<'reins/worktree/bringBack'>> {
    return inOrder(async () => {
      const { thread } = this;
      const { record } = thread.stored;
      const worktree = worktreeOf(record);
      if (!worktree) throw invalidRequest('The thread does not run in a worktree.');
      if (record.ephemeral)
        throw invalidRequest('An ephemeral thread cannot bring back. Use the one it was forked from.');
      thread.requireIdle();
      const bringBack = new BringBack(this.services, this.#store, thread.id, worktree, await thread.guard().survey());
      const { writes, outcome } = await bringBack.plan(force);
      await this.#write(writes, (written) => {
        thread.requireIdle();
        bringBack.record(written);
        return undefined;
      });
      return outcome;
    });
  }

  /** A mistake in config.toml must not stand in the way of an undo. */
  async #survey(): Promise<Secrecy | undefined> {
    try {
      return await this.thread.guard().survey();
    } catch {
      return undefined;
    }
  }

  #changes(turnId: string | undefined): ChangeSet {
    const { id } = this.thread;
    if (!turnId) return new ChangeSet(this.#store, id, { type: 'pending' });
    if (!this.#store.turns.get(id, turnId) && !this.#store.changes.firstOfTurn(id, turnId))
      throw invalidRequest(`Turn not found: ${turnId}`);
    return ChangeSet.ofTurn(this.#store, id, turnId);
  }

  #carryOut(plan: UndoPlan, alsoSave: (undoId: number) => string | undefined): Promise<void> {
    return this.#write(plan.writes, () => alsoSave(recordUndo(this.#store, this.thread.id, plan)));
  }

  /** The files, the ledger and the chat change together. `save` returns what the model is to be told. */
  async #write(writes: Write[], save: (written: Write[]) => string | undefined): Promise<void> {
    const { thread } = this;
    // Fails before any file is touched, if another window has the thread.
    thread.write(() => {});
    const saveAll = (written: Write[], settle: Settle) =>
      thread.write(() => {
        thread.tellModel(save(written));
        settle(this.#store);
      });
    const behind = await writeFiles(this.services, writes, saveAll, { unlock: true });
    if (behind.length > 0)
      thread.audience.notify({
        method: 'warning',
        params: { threadId: thread.id, message: saveConflictWarning(behind) },
      });
    this.#announce();
  }

  #announce(): void {
    this.thread.audience.notify({ method: 'reins/changes/updated', params: { threadId: this.thread.id } });
  }
}
