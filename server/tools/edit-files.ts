// What the editing tools share: plan, ask, write.

import { type FileState, readState } from '../changes/file-state';
import type { FileEdit } from '../changes/patch-format';
import { changeOf, type LocatedEdit, locateEdits, type Plan, proposedFiles } from '../changes/plan';
import { counted } from '../client/change-words';
import { visibleState } from '../ledger/write-files';
import { masked } from '../masking/known-secrets';
import { planMasked } from '../masking/masked-edits';
import { clip } from '../model/history';
import { judgeEdit, type Verdict } from '../policy/policy';
import type { FileChange } from '../protocol/items';
import { limits } from '../protocol/limits';
import { entryAt, realLocation } from '../sandbox/paths';
import { protectedPaths } from '../sandbox/profile';
import { ProtectedPathWatch } from '../sandbox/take-back';
import { declinedByUser, passGate, permissionsOf, refuseIfDenied, unsuccessful } from './gate';
import type { ToolContext, ToolResult } from './tool';

export async function applyEdits(fileEdits: FileEdit[], cwd: string, context: ToolContext): Promise<ToolResult> {
  const edits = locateEdits(fileEdits, cwd);
  const start = (changes: FileChange[]) => context.start({ type: 'fileChange', changes, status: 'inProgress' });
  const verdict: Verdict = judge(edits, context);
  let item: ReturnType<typeof start> | undefined;
  try {
    // Before planning, which reads the files.
    refuseIfDenied(verdict);
    const { whole, withoutParts } = await planOnVisible(edits, context);
    item = start(whole.changes);
    if (whole.writes.length === 0) throw new Error('It changes nothing.');
    let plan = whole;
    await passGate(context, withMaskingNote(verdict, whole), {
      itemId: item.id,
      files: (rejected) => proposedFiles(withoutParts(rejected)),
      reject(rejected) {
        plan = withoutParts(rejected);
        if (plan.writes.length === 0) throw declinedByUser();
      },
      subjects: whole.writes.map(({ location }) => `edit ${location}`),
    });
    const itemId = item.id;
    await ProtectedPathWatch.during(() => context.changes.write(plan.writes, plan.moves, itemId));
    const note = plan.rejected.length > 0 && {
      'reins/note': `You left out ${counted(plan.rejected.length, 'part')}.`,
    };
    return { item: { ...item, changes: plan.changes, status: 'completed', ...note }, output: summary(plan, context) };
  } catch (error) {
    const { ending, output } = unsuccessful(error);
    item ??= start(edits.map((edit) => changeOf(edit, '')));
    return {
      item: { ...item, ...ending },
      output: ending.status === 'failed' ? `The edit was not applied. ${output}` : output,
    };
  }
}

/** The timeline then shows less than what would be written. */
function withMaskingNote(verdict: Verdict, { changes }: Plan): Verdict {
  if (verdict.outcome !== 'ask' || changes.every(({ diff }) => masked(diff) === diff)) return verdict;
  return {
    ...verdict,
    reason: `${verdict.reason} It writes text that is masked here. Open the diff to see it.`.trim(),
  };
}

/** The model may have read a file with its unsaved changes, or through the shell without them. */
async function planOnVisible(edits: LocatedEdit[], { changes: { files } }: ToolContext) {
  const unsaved = new Map<string, FileState>();
  for (const { edit, source, destination } of edits) {
    if (!files.buffers.has(source.location) || edit.type === 'add') continue;
    const isRewritten = edits.some((other) => other.edit.type === 'add' && other.source.location === source.location);
    if (destination || (edit.type === 'delete' && !isRewritten))
      throw new Error(`${edit.path} has unsaved changes in the editor, so it cannot be moved or deleted.`);
    // To write it anew from what the disk has would drop them.
    if (edit.type === 'update') unsaved.set(source.location, await visibleState(files, source.location));
  }
  const planOn = (states: Map<string, FileState>) => {
    // Every part is planned on the bytes that the user was shown.
    const read = (location: string) => {
      if (!states.has(location)) states.set(location, readState(location));
      return states.get(location) as FileState;
    };
    const whole = planMasked(edits, read);
    return { whole, withoutParts: (ids: string[]) => (ids.length > 0 ? planMasked(edits, read, new Set(ids)) : whole) };
  };
  const hasUnsaved = unsaved.size > 0;
  try {
    return planOn(unsaved);
  } catch (error) {
    if (!hasUnsaved) throw error;
    return planOn(new Map());
  }
}

function judge(edits: LocatedEdit[], context: ToolContext): Verdict {
  const permissions = permissionsOf(context);
  const files = edits.flatMap(({ source, destination }) => (destination ? [source, destination] : [source]));
  const facts = files.map(({ location }) => {
    const entry = entryAt(location);
    // By its true name, where another case or a short name such as GIT~1 finds it too.
    const trueName = entry && !entry.isSymbolicLink() ? realLocation(location) : location;
    return { location: trueName, hardLinked: entry?.isFile() === true && entry.nlink > 1 };
  });
  return judgeEdit(
    permissions,
    facts,
    permissions.profile ? protectedPaths(permissions.profile).map(realLocation) : [],
  );
}

function summary({ writes, rejected }: Plan, { changes }: ToolContext): string {
  const lines = writes.map(({ path, location, before, after }) => {
    const caveat = changes.files.buffers.has(location)
      ? " (read_file shows it with the user's unsaved changes; commands do not see those)"
      : '';
    return `${before ? (after ? 'M' : 'D') : 'A'} ${path}${caveat}`;
  });
  if (rejected.length === 0) return `Applied.\n${lines.join('\n')}`;
  const refusal = `The user rejected ${counted(rejected.length, 'part')}, given below. Do not try to get the same effect another way.`;
  return `Applied in part.\n${lines.join('\n')}\n${refusal}\n${clip(rejected.join('\n'), limits.modelOutputBytes)}`;
}
