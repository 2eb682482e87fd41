import { relative, sep } from 'node:path';
import { gitDiff, gitHunks, type Side } from '../changes/git-diff';
import { Pace } from '../pace';
import { limits } from '../protocol/limits';
import { type ChangeSet, isShown, sidesOf } from './change-set';
import { hasConflict, type Track, textOf, withSide } from './track';

/** A turn's net change as a git diff. Only the files that have changed again are worked out again. */
export class TurnDiff {
  readonly #files = new Map<string, { diff: string; movedFrom: string | undefined }>();
  readonly #outdated = new Set<string>();
  #length = 0;

  note(path: string): void {
    this.#outdated.add(path);
  }

  async text(changes: ChangeSet, cwd: string): Promise<string> {
    for (const [path, { movedFrom }] of this.#files) if (movedFrom && this.#outdated.has(movedFrom)) this.note(path);
    for (const path of this.#outdated) {
      this.#length -= this.#files.get(path)?.diff.length ?? 0;
      this.#files.delete(path);
    }
    const nameOf = (path: string) => relative(cwd, path).replaceAll(sep, '/');
    const pace = new Pace();
    for (const path of this.#outdated) {
      if (this.#length > limits.turnDiffChars) break;
      this.#outdated.delete(path);
      const file = changes.replay(path);
      if (!isShown(file.asLeft)) continue;
      const source = changes.sourceOf(file, 'asLeft');
      const diff = diffOf(file.asLeft, nameOf(path), source && { name: nameOf(source.path), state: source.state });
      this.#files.set(path, { diff, movedFrom: source?.path });
      this.#length += diff.length;
      if (pace.isDue) await pace.pause();
    }
    const sources = new Set([...this.#files.values()].map(({ movedFrom }) => movedFrom));
    const shown = [...this.#files.keys()].filter((path) => !sources.has(path)).sort();
    const rest = this.#outdated.size > 0 ? `\n${this.#outdated.size} more changed paths are left out.\n` : '';
    return shown.map((path) => this.#files.get(path)?.diff).join('') + rest;
  }
}

function diffOf(track: Track, name: string, source: Side | undefined): string {
  const { current, hunks, whole, mode } = track;
  const text = whole || mode || hasConflict(track) ? undefined : textOf(current);
  // To git, a byte order mark is part of the first line.
  if (!text || text.file.hasMark) {
    const { before, after } = sidesOf(track);
    return gitDiff(source ?? { name, state: before }, { name, state: after });
  }
  // The hunks are known, which spares a long file the search for them.
  let growth = 0;
  const splices = hunks.map(({ at, original, written }) => {
    const splice = { at: at - growth, removed: original.length, added: written };
    growth += written.length - original.length;
    return splice;
  });
  const side = { name, state: current };
  return gitDiff(side, side, text.file.fromUnits(gitHunks(withSide(text.lines, hunks, 'original'), splices)));
}
