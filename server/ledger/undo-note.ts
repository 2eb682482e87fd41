// What the model is told when its work is taken back, so that it neither builds on that nor does it again.

import type { Write } from '../changes/commit';
import { hasContent } from '../changes/file-state';
import { gitDiff } from '../changes/git-diff';
import { masked } from '../masking/known-secrets';
import { learnStates } from '../masking/sources';
import { clip } from '../model/history';
import { isPrivate, type Secrecy } from '../sandbox/secrecy';

const mostFiles = 40;
const charsForEach = 1500;
const charsForAll = 8000;

/** Without `secrecy`, no file's lines are told. */
export function undoNote(what: 'undid' | 'redid', writes: Write[], secrecy: Secrecy | undefined): string | undefined {
  const files = writes.filter(({ before, after }) => hasContent(before) || hasContent(after));
  if (files.length === 0) return undefined;
  let room = charsForAll;
  const lines = files.slice(0, mostFiles).map(({ location, before, after }) => {
    if (!hasContent(after)) return `${location} is deleted.`;
    if (!hasContent(before) || room <= 0 || what === 'redid' || !secrecy || isPrivate(location, secrecy))
      return `${location} is restored.`;
    learnStates(location, before, after);
    const diff = masked(gitDiff({ name: 'file', state: before }, { name: 'file', state: after }));
    const hunks = clip(diff.slice(Math.max(0, diff.indexOf('\n@@') + 1)).trimEnd(), charsForEach);
    room -= hunks.length;
    return diff.includes('\n@@') ? `${location} is changed back like this:\n${hunks}` : `${location} is restored.`;
  });
  if (files.length > mostFiles) lines.push(`So are ${files.length - mostFiles} more files.`);
  const lead =
    what === 'undid'
      ? 'The user has undone changes of yours. Do not make them again unless asked.'
      : 'The user has taken back their undo, so your changes hold again.';
  return `<review>\n${lead}\n${lines.join('\n')}\n</review>`;
}
