import { dirname } from 'node:path';
import { recordEdits, type Step } from '../ledger/entries';
import { Pace } from '../pace';
import { isWithin } from '../sandbox/paths';
import type { ActionRecord } from '../store/action-table';
import type { Presence } from '../store/presence';
import { SnapshotStore } from '../store/snapshot-store';
import type { Store } from '../store/store';
import { apartFrom, changeTime, likeliest } from './attribution';
import type { Difference } from './differences';
import { Snapshot } from './snapshot';
import { TreeWatch } from './tree-watch';

/** A command or an outside tool, which may change any file. */
export interface Action extends Step {
  /** Its command line or arguments, which may name the files. */
  label: string;
  /** Is told what has been recorded as its doing. */
  onChanges(differences: Difference[]): void;
}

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
  #lookedMs = 0;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(
    readonly root: string,
    private readonly around: Surroundings,
  ) {}

  get isBusy(): boolean {
    return this.#running.size > 0;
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

  begin(action: Action): Promise<void> {
    return this.look(() => {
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
    const abandoned = isFirst ? this.#abandoned() : [];
    const recoverable = abandoned.filter((each) => each.snapshot === snapshot.store.name && snapshot.store.isFilled);
    const startedMs = Date.now();
    try {
      const isReported = snapshot.store.isFilled && (this.isBusy || recoverable.length > 0);
      const sinceMs = recoverable[0]?.startedMs ?? this.#lookedMs;
      await this.#record(snapshot.update(isReported ? sinceMs : undefined), sinceMs, recoverable);
      snapshot.store.save({ isWhole: isFirst });
      this.#lookedMs = startedMs;
    } catch (error) {
      // The next look starts from what was last saved, unless that is what is broken.
      this.#snapshot = undefined;
      snapshot.close({ discard: /malformed|not a database/.test(String(error)) });
      throw error;
    }
    for (const record of abandoned) {
      const step = !recoverable.includes(record) && this.#stepOf(record);
      if (step) recordEdits(step, [{ path: this.root, reason: 'Reins closed while a command ran there' }]);
      this.around.store.transaction(() => this.around.store.actions.remove(record.key));
    }
  }

  async #record(steps: Iterable<Difference | undefined>, sinceMs: number, recoverable: ActionRecord[]): Promise<void> {
    const { store } = this.around;
    let context:
      | { recorded: Map<string, ReturnType<Store['changes']['writtenAfter']>>; others: ActionRecord[] }
      | undefined;
    const batches = new Map<Action, Difference[]>();
    const flush = () => {
      for (const [action, differences] of batches) {
        recordEdits(action, differences);
        action.onChanges(differences);
      }
      batches.clear();
    };
    const recovered = new Map(recoverable.map((record) => [record, this.#stepOf(record)]));
    const pace = new Pace();
    for (const found of steps) {
      if (found && !this.#isHeld(found.path)) {
        context ??= {
          recorded: Map.groupBy(store.changes.writtenAfter(sinceMs), ({ path }) => path),
          others: this.#others(),
        };
        const { path } = found;
        // What changed after the crash is not the dead command's doing.
        const ranThen = recoverable.filter(({ seenMs }) => changeTime(path) <= seenMs + 2 * heartbeatMs);
        const others = context.others.filter(({ root }) => isWithin(root, path));
        const likely = likeliest<Action | ActionRecord>([...this.#running.keys(), ...ranThen, ...others], path);
        const action = likely && ('key' in likely ? recovered.get(likely) : likely);
        if (action) {
          const batch = batches.get(action) ?? [];
          batches
            .set(action, batch)
            .get(action)
            ?.push(...apartFrom(context.recorded.get(path), found, store));
        }
      }
      if (!pace.isDue) continue;
      flush();
      await pace.pause();
    }
    flush();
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

  #stepOf({ threadId, turnId, startedMs, label }: ActionRecord): Action | undefined {
    const { store } = this.around;
    const turn = store.turn(threadId, turnId);
    return turn && { store, threadId, turnId, turnStartedMs: turn.startedMs, startedMs, label, onChanges() {} };
  }
}
