import { attachmentsOf, wordsOf } from '../../../client/attachments';
import { counted, extentOf, undoSummary } from '../../../client/change-words';
import { type DiffLine, diffLines } from '../../../client/diff-lines';
import { shorten } from '../../../client/display';
import { pathFrom } from '../../../client/item-words';
import type { ChangedFile, ReviewHunk, UndoOutcome, Untracked } from '../../../protocol/changes';
import { bold, dim, magenta } from '../terminal/style';
import { exactName, paragraph } from '../terminal/text';
import { diffCounts, diffRows } from '../timeline/diff';
import type { Ui } from '../ui';

const contextLines = 3;
const listedFiles = 20;

const nameOf = ({ session }: Ui, path: string) => exactName(pathFrom(session.settings.cwd, path));

function fileLine(ui: Ui, { path, kind, movedFrom, added, removed, detail, conflict }: ChangedFile): string {
  const remarks = [
    { add: 'new', delete: 'deleted', update: '' }[kind],
    movedFrom && `from ${nameOf(ui, movedFrom)}`,
    detail,
  ];
  return [
    bold(nameOf(ui, path)),
    diffCounts(added, removed),
    dim(remarks.filter(Boolean).join(', ')),
    conflict && magenta('edited since'),
  ]
    .filter(Boolean)
    .join(' ');
}

function printFiles(ui: Ui, files: ChangedFile[], untracked: Untracked[]): void {
  const lines = [
    ...files.map((file) => fileLine(ui, file)),
    ...untracked.map(({ path, reason }) => `${nameOf(ui, path)} ${magenta(exactName(reason))}`),
  ];
  const shown = lines.length > listedFiles ? [...lines.slice(0, listedFiles), dim('… and more')] : lines;
  ui.transcript.print(shown.flatMap((line) => paragraph('  ', line, ui.screen.width)));
}

/** Puts each hunk among its neighbours in the file as it is now. */
function linesOf(hunks: ReviewHunk[], after: string): Omit<DiffLine, 'hunk'>[] {
  const split = (text: string) => (text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : []);
  const present = split(after);
  const lines: Omit<DiffLine, 'hunk'>[] = [];
  let next = 0;
  const copy = (kind: 'kept' | 'added', end: number) => {
    for (; next < Math.min(end, present.length); next++)
      lines.push({ kind, number: next + 1, text: present[next] as string });
  };
  for (const [index, { startLine, lineCount, removed }] of hunks.entries()) {
    if (startLine - contextLines > next) lines.push({ kind: 'gap', number: next, text: '' });
    next = Math.max(next, startLine - contextLines);
    copy('kept', startLine);
    for (const text of split(removed)) lines.push({ kind: 'removed', number: next + 1, text });
    copy('added', startLine + lineCount);
    copy('kept', Math.min(next + contextLines, hunks[index + 1]?.startLine ?? Number.POSITIVE_INFINITY));
  }
  return lines;
}

export async function showDiff(ui: Ui): Promise<void> {
  const { session, transcript, screen } = ui;
  const { inThread, request } = session;
  const { files, fileCount, untracked } = await request('reins/changes/list', inThread);
  for (const file of files) {
    const { hunks, before, after } = await request('reins/changes/read', { ...inThread, path: file.path, texts: true });
    transcript.print(['', ...paragraph('● ', fileLine(ui, file), screen.width)]);
    // A file that is added or deleted whole has no hunks.
    const { kind } = file;
    const lines =
      kind === 'update'
        ? linesOf(hunks, after ?? '')
        : diffLines({ path: file.path, kind: { type: kind }, diff: (kind === 'add' ? after : before) ?? '' });
    transcript.print(diffRows(lines, screen.width));
  }
  const unlisted = fileCount > files.length ? `, of which ${files.length} are shown` : '';
  transcript.note(fileCount > 0 ? `${counted(fileCount, 'file')} changed${unlisted}.` : 'No changes wait for review.');
  printFiles(ui, [], untracked);
}

function report(ui: Ui, outcome: UndoOutcome): void {
  const didAny = outcome.fileCount > outcome.conflictCount || outcome.messageCount > 0;
  ui.transcript.note(`${undoSummary(outcome)}${didAny ? ' /redo takes that back.' : ''}`);
  printFiles(ui, outcome.files, outcome.untracked);
}

/** Returns whether to undo by force. */
async function askAboutConflicts({ dialogs }: Ui, { conflictCount }: UndoOutcome): Promise<boolean> {
  if (conflictCount === 0) return false;
  return dialogs.pick(`${counted(conflictCount, 'file')} had edits since, within these changes`, [
    { label: 'Leave those parts alone', value: false },
    { label: 'Discard those edits too', value: true },
  ]);
}

export async function undo(ui: Ui): Promise<void> {
  const { request, inThread } = ui.session;
  // The server names them in no order.
  const changed = new Set((await request('reins/changes/list', inThread)).turnIds);
  for (const { id: turnId } of ui.session.thread.turns.filter(({ id }) => changed.has(id)).reverse()) {
    const { outcome: preview } = await request('reins/changes/undo', { ...inThread, turnId, preview: true });
    if (preview.fileCount === 0) continue;
    const force = await askAboutConflicts(ui, preview);
    return report(ui, (await request('reins/changes/undo', { ...inThread, turnId, force })).outcome);
  }
  ui.transcript.note('There is nothing to undo.');
}

export async function redo({ session, transcript }: Ui): Promise<void> {
  transcript.note(`Brought back ${extentOf(await session.request('reins/changes/redo', session.inThread))}.`);
}

export async function rewind(ui: Ui): Promise<void> {
  const { session, dialogs, composer } = ui;
  const messages = session.thread.turns.flatMap(({ items }) => items.filter((item) => item.type === 'userMessage'));
  if (messages.length === 0) throw new Error('There is no message to go back to.');
  const choices = messages.toReversed().map((value) => ({ label: shorten(wordsOf(value), 200), value }));
  const message = await dialogs.pick('Go back to before which message?', choices);
  const place = { ...session.inThread, itemId: message.id };
  const { outcome: preview } = await session.request('reins/thread/rewind', {
    ...place,
    restore: 'both',
    preview: true,
  });
  const names = preview.files.slice(0, 5).map(({ path }) => nameOf(ui, path));
  const title = `Undo ${extentOf(preview)}?${names.map((name) => `\n${name}`).join('')}${preview.fileCount > names.length ? '\n…' : ''}`;
  const restore = await dialogs.pick<'both' | 'code' | 'chat'>(
    title,
    preview.fileCount === 0
      ? [{ label: 'Rewind', value: 'both' }]
      : [
          { label: 'Code and chat', value: 'both' },
          { label: 'Code only', value: 'code' },
          { label: 'Chat only', value: 'chat' },
        ],
  );
  const force = restore !== 'chat' && (await askAboutConflicts(ui, preview));
  report(ui, (await session.request('reins/thread/rewind', { ...place, restore, force })).outcome);
  if (restore === 'code') return;
  composer.restore(wordsOf(message));
  ui.attachments = attachmentsOf(message);
}
