import { tmpdir } from 'node:os';
import { relative, sep } from 'node:path';
import type { Write } from '../changes/commit';
import { learnStates } from '../masking/sources';
import type { Guard } from '../policy/guard';
import { messageOf } from '../protocol/errors';
import { isWithin, realLocation } from '../sandbox/paths';
import type { ThreadSettings } from '../store/records';
import { untilAborted } from '../until-aborted';
import type { Action } from '../workspace/attribution';
import { TurnDiagnostics } from '../workspace/diagnostics';
import { type Difference, ignoredReason } from '../workspace/differences';
import { rootsOf } from '../workspace/roots';
import { ChangeSet } from './change-set';
import { recordEdits, type Step } from './entries';
import { watchNamedFiles } from './named-files';
import { TurnDiff } from './turn-diff';
import { type Files, saveConflictWarning, writeFiles } from './write-files';

export interface Turn {
  readonly signal: AbortSignal;
  readonly settings: ThreadSettings;
  readonly guard: Guard;
  warn(message: string): void;
  /** The ledger has grown. */
  announceChanges(diff: string): void;
}

/** An action that is being followed. Neither method throws. */
export interface Observation {
  /** Records what it has changed so far. */
  look(): Promise<void>;
  end(): Promise<void>;
}

/** A model takes seconds to ask for its first command, which is time enough to read the workspace. */
export const prepareAfterMs = 200;

/** Puts all that one turn changes into the ledger. */
export class TurnChanges {
  readonly diagnostics: TurnDiagnostics;
  readonly #diff = new TurnDiff();
  readonly #observations = new Set<Observation>();
  readonly #preparing = setTimeout(() => this.#prepare(), prepareAfterMs);
  #announced: Promise<void> = Promise.resolve();
  #hasNews = false;

  constructor(
    readonly files: Files,
    private readonly place: Omit<Step, 'startedMs'>,
    private readonly turn: Turn,
  ) {
    this.diagnostics = new TurnDiagnostics(files.diagnosticSources, { threadId: place.threadId, turnId: place.turnId });
  }

  /** Applies a patch. `moves` gives the old location of each new one. */
  async write(writes: Write[], moves: Map<string, string>, itemId: string): Promise<void> {
    const step = { ...this.place, itemId, startedMs: Date.now() };
    this.diagnostics.mark();
    const behind = await writeFiles(this.files, writes, (all, settle) => {
      step.store.transaction(() => {
        recordEdits(
          step,
          all.map(({ location: path, before, after }) => ({ path, before, after, movedFrom: moves.get(path) })),
        );
        settle(step.store);
      });
      this.#note(all.map(({ location }) => location));
      for (const write of all) this.diagnostics.note(write.location, write);
    });
    if (behind.length > 0) this.turn.warn(saveConflictWarning(behind));
    await this.#announce();
  }

  /** Runs an outside tool. */
  async during<T>(label: string, work: () => Promise<T>): Promise<T> {
    const observation = await this.observe(label, this.turn.settings.cwd);
    return work().finally(observation.end);
  }

  /** Call it before an action that may change any file. Throws only if the turn is stopped meanwhile. */
  async observe(label: string, cwd: string, { isConfined = false } = {}): Promise<Observation> {
    // A look in the middle of the action would keep its half-written files.
    clearTimeout(this.#preparing);
    const action: Action = { ...this.place, startedMs: Date.now(), label, onChanges: (found) => this.#found(found) };
    this.diagnostics.mark();
    const { roots, tooWide } = rootsOf(this.turn.settings);
    const unfollowed = (root: string, why: string) => this.#record(action, [{ path: root, reason: why }]);
    for (const root of tooWide) unfollowed(root, 'commands are not tracked in a folder this wide');
    const workspaces = await Promise.all(roots.map((root) => this.files.workspaces.at(root, this.turn.guard.secrecy)));
    const forEach = async (work: (workspace: (typeof workspaces)[number]) => Promise<void>) => {
      const failed = (root: string) => (error: unknown) =>
        unfollowed(root, `it could not be followed: ${messageOf(error)}`);
      await Promise.all(workspaces.map((workspace) => work(workspace).catch(failed(workspace.root))));
    };
    const begun = forEach((workspace) => workspace.begin(action));
    await untilAborted(begun, this.turn.signal).catch((error) => {
      action.onChanges = undefined;
      void begun.then(() => forEach((workspace) => workspace.end(action)));
      throw error;
    });

    const holderOf = (path: string) => workspaces.find(({ root }) => isWithin(root, path));
    const changedElsewhere = watchNamedFiles(label, cwd, (path) => {
      const workspace = holderOf(path);
      if (path.split(sep).includes('.git')) return false;
      if (workspace) return !workspace.covers(relative(workspace.root, path).replaceAll(sep, '/'));
      return !isConfined && !['/tmp', tmpdir(), '/dev', '/proc', '/sys'].some((scratch) => isWithin(scratch, path));
    });
    let ending: Promise<void> | undefined;
    const end = async () => {
      await forEach((workspace) => workspace.end(action));
      const reasonFor = (path: string) => (holderOf(path) ? ignoredReason : 'it is outside the workspace');
      this.#record(
        action,
        changedElsewhere().map((path) => ({ path, reason: reasonFor(path) })),
      );
      await this.#announce();
      this.#observations.delete(observation);
    };
    const observation: Observation = {
      look: () => ending ?? forEach((workspace) => workspace.look()).then(() => this.#announce()),
      end: () => {
        ending ??= end();
        return ending;
      },
    };
    this.#observations.add(observation);
    return observation;
  }

  /** What a command changes after its turn cannot be told from the user's own work, so it is not followed further. */
  async end(): Promise<void> {
    clearTimeout(this.#preparing);
    await Promise.all([...this.#observations].map((observation) => observation.end()));
    await this.#announced;
  }

  #prepare(): void {
    if (this.turn.settings.sandbox.type === 'readOnly') return;
    // A failure is reported by the first action that needs the snapshot.
    for (const root of rootsOf(this.turn.settings).roots)
      this.turn.guard
        .survey()
        .then((secrecy) => this.files.workspaces.at(root, secrecy))
        .then((workspace) => workspace.look())
        .catch(() => {});
  }

  #record(action: Action, differences: Difference[]): void {
    if (differences.length === 0) return;
    try {
      recordEdits(action, differences);
      void action.onChanges?.(differences);
    } catch (error) {
      this.turn.warn(`What the command changed could not be recorded. ${messageOf(error)}`);
    }
  }

  #note(paths: string[]): void {
    for (const path of paths) this.#diff.note(path);
    this.#hasNews ||= paths.length > 0;
  }

  async #found(differences: Difference[]): Promise<void> {
    this.#note(differences.map(({ path }) => path));
    for (const difference of differences) {
      const { path } = difference;
      if ('reason' in difference) continue;
      learnStates(path, difference.before, difference.after);
      this.diagnostics.note(path, difference);
      if (!this.files.buffers.has(path)) continue;
      if (!(await this.files.buffers.carry(path, difference, difference))) this.turn.warn(saveConflictWarning([path]));
    }
  }

  #announce(): Promise<void> {
    const announce = async () => {
      if (!this.#hasNews) return;
      this.#hasNews = false;
      const { store, threadId, turnId } = this.place;
      const cwd = realLocation(this.turn.settings.cwd);
      this.turn.announceChanges(await this.#diff.text(ChangeSet.ofTurn(store, threadId, turnId), cwd));
    };
    this.#announced = this.#announced.then(announce).catch(console.error);
    return this.#announced;
  }
}
