// The lists of changed files.
import { Pace } from '../pace';
import type { ChangedFile, Untracked } from '../protocol/changes';
import { limits } from '../protocol/limits';
import { entryAt } from '../sandbox/paths';
import { type ChangeSet, describe, isShown, outermost, untrackedOf, withoutSources } from './change-set';
import { clockLagMs } from './entries';
import { liveTrack } from './review';
import { partsOf } from './track';
import type { Files } from './write-files';

interface Summary {
  file: ChangedFile | undefined;
  /** Some of the agent's change is still in the file. */
  isLive: boolean;
  turnIds: (string | undefined)[];
  untracked: Untracked[];
  untrackedTurnId: string | undefined;
  /** It holds while this does. Missing if it depends on more than the file and its own entries. */
  version?: string | undefined;
}

/** The review is listed after every step, and few of its files have changed by then. */
let latest: { threadId: string; summaries: Map<string, Summary> } | undefined;

export async function listChanges(files: Files, changes: ChangeSet) {
  const { threadId, store, scope } = changes;
  const isPending = scope.type === 'pending';
  const versions = isPending ? store.changes.unkeptPaths(threadId) : undefined;
  const paths = versions ? [...versions.keys()] : changes.paths();
  const earlier = latest?.threadId === threadId ? latest.summaries : undefined;
  const summaries = new Map<string, Summary>();
  const found: ChangedFile[] = [];
  const pace = new Pace();
  for (const path of paths) {
    if (found.length === limits.listedFiles) break;
    const version = versions && !files.buffers.has(path) ? versionOf(path, versions.get(path)) : undefined;
    const known = earlier?.get(path);
    const summary = version && known?.version === version ? known : await summarize(files, changes, path, version);
    summaries.set(path, summary);
    if (summary.file) found.push(summary.file);
    if (pace.isDue) await pace.pause();
  }
  if (isPending) latest = { threadId, summaries };

  const all = [...summaries.values()];
  const listed = withoutSources(found);
  const waiting = new Set(isPending ? all.flatMap(({ turnIds }) => turnIds) : []);
  return {
    files: listed,
    fileCount: listed.length + paths.length - summaries.size,
    // Once a turn's files are reviewed, its build output is old news.
    untracked: outermost(
      all.flatMap((each) => (!isPending || waiting.has(each.untrackedTurnId) ? each.untracked : [])),
    ),
    waitingTurnIds: [...waiting].filter((turnId) => turnId !== undefined),
    isUndone: listed.length > 0 && !all.some(({ isLive }) => isLive),
  };
}

/** Nothing for a file so fresh that it could change again and keep its time. */
function versionOf(path: string, ofEntries: string | undefined): string | undefined {
  const entry = entryAt(path);
  if (entry && entry.ctimeMs > Date.now() - (entry.ctimeMs % 1000 === 0 ? 2000 : clockLagMs)) return undefined;
  return `${ofEntries} ${entry?.ino} ${entry?.size} ${entry?.ctimeMs}`;
}

async function summarize(
  files: Files,
  changes: ChangeSet,
  path: string,
  version: string | undefined,
): Promise<Summary> {
  const side = changes.scope.type === 'pending' ? 'track' : 'asLeft';
  const replay = changes.replay(path);
  const live = await liveTrack(files, path, replay);
  const track = side === 'track' ? live : replay.asLeft;
  return {
    file: isShown(track) ? describe(path, track, changes.sourceOf(replay, side)) : undefined,
    isLive: isShown(live),
    turnIds: isShown(track) ? [...new Set(partsOf(track).map(({ last }) => replay.turns.get(last)))] : [],
    untracked: untrackedOf(path, replay),
    untrackedTurnId: replay.untracked?.turnId,
    version: replay.movedFrom ? undefined : version,
  };
}
