import { relative, sep } from 'node:path';
import { gitDiff } from '../changes/git-diff';
import { Pace } from '../pace';
import { limits } from '../protocol/limits';
import { type ChangeSet, isShown, sidesOf } from './change-set';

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
      const [{ before, after }, source] = [sidesOf(file.asLeft), changes.sourceOf(file, 'asLeft')];
      const diff = gitDiff(
        { name: nameOf(source?.path ?? path), state: source?.state ?? before },
        { name: nameOf(path), state: after },
      );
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
