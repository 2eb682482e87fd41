import * as z from 'zod/mini';
import { text, textOrNull } from './define';

export const changedFile = () => ({
  path: text,
  kind: z.enum(['add', 'delete', 'update']),
  movedFrom: textOrNull,
  added: z.number(),
  removed: z.number(),
  /** What lines cannot show: `binary`, `link`, or a change of mode. */
  detail: textOrNull,
  /** Someone else has since changed what the agent wrote. */
  conflict: z.boolean(),
});
export const ChangedFile = z.lazy(() => z.object(changedFile()));
export type ChangedFile = z.output<typeof ChangedFile>;

/** Something that the agent changed and that cannot be undone. */
export const Untracked = z.lazy(() => z.object({ path: text, reason: text }));
export type Untracked = z.output<typeof Untracked>;

export const ReviewHunk = z.lazy(() =>
  z.object({
    id: text,
    /** In the file as the user sees it, from 0. With no lines, text was removed above `startLine`. */
    startLine: z.number(),
    lineCount: z.number(),
    removed: text,
    conflict: z.boolean(),
  }),
);
export type ReviewHunk = z.output<typeof ReviewHunk>;

export const UndoOutcome = z.lazy(() =>
  z.object({
    /** What was undone, or would be. In a file with `conflict`, what someone else has changed stays unless forced. */
    files: z.array(ChangedFile),
    fileCount: z.number(),
    /** How many of them are not wholly undone. */
    conflictCount: z.number(),
    untracked: z.array(Untracked),
    /** How many of the user's messages leave the chat. */
    messageCount: z.number(),
  }),
);
export type UndoOutcome = z.output<typeof UndoOutcome>;
