// Merges what has changed in a worktree into its project, and enters that in the ledger.
import { createHash, randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { dirname, join, posix, relative, sep } from 'node:path';
import type { Write } from '../changes/commit';
import { directory, type FileState, hasContent, hashOf, sameState, stateAt } from '../changes/file-state';
import { recordEdits } from '../ledger/entries';
import { merge } from '../ledger/track';
import { sparingDirectories } from '../ledger/undo';
import { type Files, visibleState } from '../ledger/write-files';
import { Pace } from '../pace';
import { invalidRequest } from '../protocol/errors';
import type { Result } from '../protocol/methods';
import type { Worktree } from '../protocol/threads';
import { entryAt, isWithin, realLocation } from '../sandbox/paths';
import { isPrivate, type Secrecy } from '../sandbox/secrecy';
import type { Store } from '../store/store';
import { IgnoreRules } from '../workspace/ignore-rules';
import { fileNames, isGits } from './file-names';
import { notesOf, originOf, worktreeIsGone } from './places';

type Outcome = Result<'reins/worktree/bringBack'>;

/** One file's way back. `undoneFrom` is the first of its earlier merges that the user has undone. */
interface Merge extends Write {
  name: string;
  theirs: FileState;
  undoneFrom: number | undefined;
}

const reasons = {
  overlap: 'the project has changed in the same place',
  unreadable: 'it is too large, or cannot be read',
  blocked: 'a folder, file or link is in its way',
  hidden: 'it is among the private files',
};

const fingerprint = (state: FileState) => (state ? `${state.kind} ${state.mode} ${hashOf(state.bytes)}` : 'nothing');
const isWritten = ({ before, after }: Write) => !sameState(before, after);

/** Directories do not count, and neither does what lies beyond a link. */
function fileAt(path: string): FileState {
  const state = realLocation(dirname(path)) === dirname(path) ? stateAt(path) : null;
  return state?.kind === 'directory' ? null : state;
}

export class BringBack {
  readonly #root: string;
  readonly #base: string;
  readonly #conflicts: Outcome['conflicts'] = [];
  #merges: Merge[] = [];

  constructor(
    private readonly files: Files,
    private readonly store: Store,
    private readonly threadId: string,
    private readonly worktree: Worktree,
    private readonly secrecy: Secrecy,
  ) {
    if (!entryAt(worktree.path)) throw worktreeIsGone(worktree.path);
    this.#root = originOf(worktree.path);
    this.#base = notesOf(worktree.path).base;
    if (!entryAt(this.#root)) throw invalidRequest(`The project ${this.#root} is gone.`);
  }

  /** Writes nothing. With `force`, the worktree wins where both have changed. */
  async plan(force: boolean): Promise<{ writes: Write[]; outcome: Outcome }> {
    const pace = new Pace();
    for (const name of await this.#names()) {
      await this.#planFile(name, force);
      if (pace.isDue) await pace.pause();
    }
    const writes = this.#merges.filter(isWritten);
    const { possible } = sparingDirectories([...writes, ...this.#directoryWrites(writes)]);
    const planned = new Set(possible);
    const blocked = new Set(writes.filter((each) => !planned.has(each)));
    for (const { name } of blocked) this.#leave(name, 'blocked');
    this.#merges = this.#merges.filter((each) => !blocked.has(each));
    return { writes: possible, outcome: { fileCount: writes.length - blocked.size, conflicts: this.#conflicts } };
  }

  /** Call it inside the transaction that ends the writes. */
  record(written: Write[]): void {
    const { store, threadId, worktree } = this;
    const startedMs = Date.now();
    // It is a step of its own, so that no turn lists a change twice.
    recordEdits(
      { store, threadId, turnId: randomUUID(), turnStartedMs: startedMs, startedMs },
      written.map(({ location: path, before, after }) => ({ path, before, after })),
    );
    for (const each of this.#merges) {
      if (each.undoneFrom) store.brought.dropFrom(worktree.path, each.name, each.undoneFrom);
      const replaced = isWritten(each) ? fingerprint(each.before) : null;
      store.brought.add(worktree.path, each.name, { state: each.theirs, replaced });
    }
    // From here on these changes are reviewed in the project.
    const left = new Set(this.#conflicts.map(({ worktreePath }) => worktreePath));
    const moved = [...store.changes.unkeptPaths(threadId).keys()].filter(
      (path) => isWithin(worktree.path, path) && !left.has(path),
    );
    store.changes.add(
      threadId,
      moved.map((path) => ({ kind: 'keepAll', path, startedMs })),
    );
  }

  /** All that may differ. Of ignored files, those are the ones that it began with and the ones that a patch wrote. */
  async #names(): Promise<string[]> {
    const { store, threadId, worktree } = this;
    const edited = store.changes
      .paths(threadId, 0)
      .filter((path) => isWithin(worktree.path, path))
      .filter((path) => store.changes.of(threadId, path, 0).some(({ kind }) => kind === 'edit'))
      .map((path) => relative(worktree.path, path).replaceAll(sep, '/'));
    const present = await fileNames(worktree.path, IgnoreRules.above(this.#root));
    const all = new Set([
      ...(await fileNames(this.#base)),
      ...present,
      ...edited,
      ...store.brought.names(worktree.path),
    ]);
    return [...all].filter((name) => !isGits(name)).sort();
  }

  async #planFile(name: string, force: boolean): Promise<void> {
    const [location, source, first] = [join(this.#root, name), join(this.worktree.path, name), join(this.#base, name)];
    const [theirs, original] = [fileAt(source), fileAt(first)];
    if (theirs?.kind === 'other' || original?.kind === 'other') {
      if (!(await haveSameBytes(source, first))) this.#leave(name, 'unreadable');
      return;
    }
    const earlier = this.store.brought.of(this.worktree.path, name);
    if (earlier.length === 0 && sameState(original, theirs)) return;
    if (isPrivate(location, this.secrecy)) return this.#leave(name, 'hidden');

    const before = await visibleState(this.files, location);
    // A file that is as it was before a merge has had that merge undone, and gets it again.
    const now = fingerprint(before);
    const undone = earlier.findLast(({ replaced }) => replaced === now);
    const last = earlier.findLast(({ key }) => !undone || key < undone.key);
    const base = last ? last.state : original;
    if (!undone && sameState(base, theirs)) return;
    if (before?.kind === 'other') return this.#leave(name, 'unreadable');
    const ours = hasContent(before) ? before : null;
    const after = sameState(ours, theirs) ? before : merge(base, theirs, ours, { force });
    if (after === undefined) return this.#leave(name, 'overlap');
    this.#merges.push({ name, location, before, after, theirs, undoneFrom: undone?.key });
  }

  /** Removes the directories that the worktree no longer has, and makes those that take the place of a file. */
  #directoryWrites(writes: Merge[]): Write[] {
    const planned = new Map(writes.map((write) => [write.name, write]));
    const removed = new Set<string>();
    for (const { name, after } of writes) {
      for (let parent = posix.dirname(name); parent !== '.'; parent = posix.dirname(parent)) {
        const replaced = planned.get(parent);
        if (after && replaced && !replaced.after) replaced.after = directory;
        if (!after && !replaced && !entryAt(join(this.worktree.path, parent))) removed.add(parent);
      }
    }
    return [...removed].map((name) => ({ location: join(this.#root, name), before: directory, after: null }));
  }

  #leave(name: string, why: keyof typeof reasons): void {
    const [path, worktreePath] = [join(this.#root, name), join(this.worktree.path, name)];
    this.#conflicts.push({ path, worktreePath, reason: reasons[why], canForce: why === 'overlap' });
  }
}

/** For files that are too large to hold. */
async function haveSameBytes(...paths: string[]): Promise<boolean> {
  const digest = async (path: string) => {
    if (!entryAt(path)?.isFile()) throw new Error('It is not a file.');
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(path)) hash.update(chunk);
    return hash.digest('hex');
  };
  return Promise.all(paths.map(digest)).then(
    (digests) => new Set(digests).size === 1,
    () => false,
  );
}
