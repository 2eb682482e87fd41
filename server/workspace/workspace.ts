import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { recordEdits } from '../ledger/entries';
import { Pace } from '../pace';
import type { Secrecy } from '../sandbox/secrecy';
import type { ActionRecord } from '../store/action-table';
import type { Presence } from '../store/presence';
import { SnapshotStore } from '../store/snapshot-store';
import { isDamage } from '../store/sqlite';
import type { Store } from '../store/store';
import { type Action, Attribution } from './attribution';
import { Snapshot } from './snapshot';
import { TreeWatch } from './tree-watch';

export interface Surroundings {
  home: string;
  /** The durable one. */
  store: Store;
  presence: Presence;
  /** Paths that are being written by something other than an action, and by how many. */
  held: Map<string, number>;
}

const heartbeatMs = 250;
const takeOverMs = 30_000;

/** One folder in which actions run. What changes while one runs is recorded as its doing, and all else is only taken in. */
export class Workspace {
  /** With the key of each in the table of actions. */
  readonly #running = new Map<Action, number>();
  #snapshot: Snapshot | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #secrecy: Secrecy = { hidden: [], visible: [] };
  #lookedMs = 0;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(
    readonly root: string,
    private readonly around: Surroundings,
  ) {}

  get isBusy(): boolean {
    return this.#running.size > 0;
  }

  /** Sets what is not read from the next look on. While actions run, what their threads deny stays denied. */
  keepFrom({ hidden, denied = [] }: Secrecy): void {
    const kept = this.isBusy ? this.#secrecy : undefined;
    const globs = new Map([...(kept?.denied ?? []), ...denied].map((glob) => [JSON.stringify(glob), glob]));
    this.#secrecy = {
      hidden: [...new Set([...(kept?.hidden ?? []), ...hidden])],
      visible: [],
      denied: [...globs.values()],
    };
  }

  covers(path: string): boolean {
    return this.#snapshot?.covers(path) ?? false;
  }

  /** Takes in all that has changed so far. `then` runs before any later look. */
  async look(then?: () => void): Promise<void> {
    await TreeWatch.settle();
    await this.#inOrder(() => this.#look().then(then));
  }

  async begin(action: Action): Promise<void> {
    // The first look is long, and what changes during it is not the action's doing either.
    if (!this.#snapshot) await this.look();
    await this.look(() => {
      const { store, presence } = this.around;
      const { threadId, turnId } = action;
      const [holder, snapshot] = [presence.holder('').id, (this.#snapshot as Snapshot).store.name];
      // Nothing of an ephemeral thread's talk goes to the disk.
      const label = action.store === store ? action.label : '';
      action.startedMs = Date.now();
      const record = { threadId, turnId, holder, snapshot, root: this.root, label, startedMs: action.startedMs };
      this.#running.set(
        action,
        store.transaction(() => store.actions.add(record)),
      );
      this.#heartbeat ??= setInterval(() => this.#beat(holder), heartbeatMs);
    });
  }

  async end(action: Action): Promise<void> {
    const forget = () => {
      const key = this.#running.get(action);
      if (key === undefined) return;
      this.#running.delete(action);
      this.around.store.transaction(() => this.around.store.actions.remove(key));
    };
    await this.look(forget).finally(forget);
  }

  /** Records what the actions of dead processes had changed, or that this is not known. */
  recover(): Promise<void> {
    return this.look().then(() => this.#inOrder(() => this.#recoverFromOtherSnapshots()));
  }

  /** The snapshot stays on the disk. */
  async close(): Promise<void> {
    await this.#queue;
    this.#snapshot?.close();
    this.#snapshot = undefined;
  }

  #inOrder(work: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  #beat(holder: string): void {
    try {
      this.around.store.actions.markSeen(holder);
    } catch {
      // A store that fails ends the turn at its next write.
    }
    if (this.isBusy) return;
    clearInterval(this.#heartbeat);
    this.#heartbeat = undefined;
  }

  async #look(mayRetry = true): Promise<void> {
    const startedMs = Date.now();
    try {
      if (this.#snapshot) await this.#update(this.#snapshot, [...this.#running.keys()], this.#lookedMs);
      else {
        this.#snapshot = new Snapshot(this.root, SnapshotStore.open(this.around.home, this.root));
        await this.#takeOver(this.#snapshot, [...this.#running.keys()]);
      }
      this.#lookedMs = startedMs;
    } catch (error) {
      // The next look starts from what was last saved, unless that is what is broken.
      this.#snapshot?.close({ discard: isDamage(error) });
      this.#snapshot = undefined;
      // With no action under way, nothing is lost by starting afresh.
      if (!mayRetry || !isDamage(error) || this.isBusy) throw error;
      await this.#look(false);
    }
  }

  /** The first look through a snapshot. One that a dead process left shows the files from before its actions. */
  async #takeOver(snapshot: Snapshot, running: Action[]): Promise<void> {
    const { name, isFilled } = snapshot.store;
    const cutShort = this.#abandoned().filter((record) => record.snapshot === name);
    const actions = isFilled ? [...running, ...cutShort.flatMap((record) => this.#actionOf(record) ?? [])] : [];
    await this.#update(snapshot, actions, cutShort[0]?.startedMs ?? this.#lookedMs);
    this.#closeAbandoned(cutShort, isFilled);
  }

  /** Where several windows share the folder, the dead process had another snapshot than ours. */
  async #recoverFromOtherSnapshots(): Promise<void> {
    const deadline = Date.now() + takeOverMs;
    for (let [record] = this.#abandoned(); record; [record] = this.#abandoned()) {
      const isOurs = record.snapshot === this.#snapshot?.store.name;
      const store = isOurs ? undefined : SnapshotStore.named(this.around.home, record.snapshot);
      if (store) {
        const snapshot = new Snapshot(this.root, store);
        await this.#takeOver(snapshot, []).then(
          () => snapshot.close(),
          (error) => {
            snapshot.close({ discard: isDamage(error) });
            if (!isDamage(error)) throw error;
          },
        );
      } else if (isOurs || Date.now() > deadline) this.#closeAbandoned([record], false);
      // Another process has taken it over, and is doing this work.
      else await sleep(20);
    }
  }

  async #update(snapshot: Snapshot, actions: Action[], sinceMs: number): Promise<void> {
    const pace = new Pace();
    let attribution: Attribution | undefined;
    for (const difference of snapshot.update(actions.length > 0 ? sinceMs : undefined, this.#secrecy)) {
      if (difference && !this.#isHeld(difference.path)) {
        attribution ??= new Attribution(this.around.store, sinceMs, actions, this.#others());
        attribution.add(difference);
      }
      if (!pace.isDue) continue;
      await attribution?.flush();
      await pace.pause();
    }
    await attribution?.flush();
    snapshot.store.save();
  }

  #closeAbandoned(records: ActionRecord[], areRecorded: boolean): void {
    const { store } = this.around;
    for (const record of records) {
      const action = !areRecorded && this.#actionOf(record);
      if (action) recordEdits(action, [{ path: this.root, reason: 'Reins closed while a command ran there' }]);
      store.transaction(() => store.actions.remove(record.key));
    }
  }

  #isHeld(path: string): boolean {
    const { held } = this.around;
    return held.size > 0 && (held.has(path) || (dirname(path) !== path && this.#isHeld(dirname(path))));
  }

  /** The actions of other processes, and those of this one in a folder above or below. */
  #others(): ActionRecord[] {
    const own = new Set([...this.#running.keys()].map(({ turnId }) => turnId));
    return this.around.store.actions
      .all()
      .filter((record) => !own.has(record.turnId) && this.around.presence.isLive(record.holder));
  }

  #abandoned(): ActionRecord[] {
    return this.around.store.actions
      .all()
      .filter(({ root, holder }) => root === this.root && !this.around.presence.isLive(holder));
  }

  #actionOf({ threadId, turnId, startedMs, seenMs, label }: ActionRecord): Action | undefined {
    const { store } = this.around;
    const turn = store.turns.get(threadId, turnId);
    const untilMs = seenMs + 2 * heartbeatMs;
    return turn && { store, threadId, turnId, turnStartedMs: turn.startedMs, startedMs, untilMs, label };
  }
}
