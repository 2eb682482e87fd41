import { relative, sep } from 'node:path';
import { exactGitDiff } from '../changes/git-diff';
import { Pace } from '../pace';
import { invalidRequest } from '../protocol/errors';
import { limits } from '../protocol/limits';
import type { Result } from '../protocol/methods';
import { isWithin } from '../sandbox/paths';
import { ignoredReason } from '../workspace/differences';
import { type ChangeSet, describe, isShown, outermost, sidesOf, untrackedOf } from './change-set';

/** The net effect of a thread's changes under `root`, kept or not, less what has been undone. `git apply` reproduces it. */
export async function threadPatch(changes: ChangeSet, root: string): Promise<Result<'reins/changes/patch'>> {
  const { files, missing }: Result<'reins/changes/patch'> = { files: [], missing: [] };
  const nameOf = (path: string) => relative(root, path).replaceAll(sep, '/');
  const pace = new Pace();
  let length = 0;
  for (const path of changes.paths().sort()) {
    if (!isWithin(root, path)) continue;
    const replay = changes.replay(path);
    missing.push(...untrackedOf(path, replay).filter(({ reason }) => reason !== ignoredReason));
    if (!isShown(replay.track)) continue;
    const { before, after } = sidesOf(replay.track);
    const diff = exactGitDiff(nameOf(path), before, after);
    length += diff.length;
    if (length > limits.threadPatchChars)
      throw invalidRequest(`The changes are over the limit of ${limits.threadPatchChars} characters for a patch.`);
    if (diff) files.push({ ...describe(path, replay.track, undefined), diff });
    if (pace.isDue) await pace.pause();
  }
  return { files, missing: outermost(missing) };
}
