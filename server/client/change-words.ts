// How every client speaks of changes and of their undoing.
import type { UndoOutcome } from '../protocol/changes';

export const counted = (count: number, one: string, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

/** "2 files and 1 message", or the half of it that is not zero. */
export const extentOf = ({ fileCount, messageCount }: Pick<UndoOutcome, 'fileCount' | 'messageCount'>) =>
  [fileCount > 0 && counted(fileCount, 'file'), messageCount > 0 && counted(messageCount, 'message')]
    .filter(Boolean)
    .join(' and ');

export function undoSummary({ fileCount, conflictCount, untracked, messageCount }: UndoOutcome): string {
  const done = extentOf({ fileCount: Math.max(0, fileCount - conflictCount), messageCount });
  const sentences = [
    done && `Undid ${done}.`,
    conflictCount > 0 && `${counted(conflictCount, 'file')} had been edited since, and those parts were left alone.`,
    untracked.length > 0 && `${counted(untracked.length, 'path')} cannot be undone.`,
  ];
  return sentences.filter(Boolean).join(' ') || 'There was nothing to undo.';
}
