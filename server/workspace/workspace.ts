import { dirname } from 'node:path';
import { recordEdits } from '../ledger/entries';
import { Pace } from '../pace';
import type { Secrecy } from '../sandbox/secrecy';
import type { ActionRecord } from '../store/action-table';
import type { Presence } from '../store/presence';
import { SnapshotStore } from '../store/snapshot-store';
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
    const done = this.#queue.then(() => this.#look()).then(then);
    this.#queue = done.catch(() => {});
    await done;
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
    return this.look(() => this.#closeAbandoned([]));
  }

  /** The snapshot stays on the disk. */
  async close(): Promise<void> {
    await this.#queue;
    this.#snapshot?.close();
    this.#snapshot = undefined;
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

  async #look(): Promise<void> {
    const isFirst = !this.#snapshot;
    this.#snapshot ??= new Snapshot(this.root, SnapshotStore.open(this.around.home, this.root));
    const snapshot = this.#snapshot;
    const { name, isFilled } = snapshot.store;
    // The snapshot that a dead process left shows the files from before its actions.
    const cutShort = isFirst && isFilled ? this.#abandoned().filter((record) => record.snapshot === name) : [];
    const startedMs = Date.now();
    try {
      const actions = isFilled
        ? [...this.#running.keys(), ...cutShort.flatMap((record) => this.#actionOf(record) ?? [])]
        : [];
      await this.#update(snapshot, actions, cutShort[0]?.startedMs ?? this.#lookedMs);
      snapshot.store.save();
      this.#lookedMs = startedMs;
    } catch (error) {
      // The next look starts from what was last saved, unless that is what is broken.
      this.#snapshot = undefined;
      snapshot.close({ discard: /malformed|not a database/.test(String(error)) });
      throw error;
    }
    if (isFirst) this.#closeAbandoned(cutShort);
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
  }

  #closeAbandoned(recovered: ActionRecord[]): void {
    const { store } = this.around;
    for (const record of this.#abandoned()) {
      const action = recovered.every(({ key }) => key !== record.key) && this.#actionOf(record);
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
    const turn = store.turn(threadId, turnId);
    const untilMs = seenMs + 2 * heartbeatMs;
    return turn && { store, threadId, turnId, turnStartedMs: turn.startedMs, startedMs, untilMs, label };
  }
}
