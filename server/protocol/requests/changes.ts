import * as z from 'zod/mini';
import { ChangedFile, changedFile, ReviewHunk, UndoOutcome, Untracked } from '../changes';
import { inItem, inThread, inTurn, maybeFlag, maybeText, nothing, request, text, textOrNull } from '../define';
import { ProposedFile } from '../items';

const scope = { ...inThread, turnId: maybeText };
const selection = { ...scope, path: maybeText, hunkId: maybeText };
const undoing = { preview: maybeFlag, force: maybeFlag };
const paths = () => ({ paths: z.array(text) });

export const changeRequests = {
  'reins/changes/list': request(
    'The changes that wait for review, or with `turnId` what that turn changed. `turnIds` are the turns that changed anything, and `waitingTurnIds` those with something under review.',
    () => scope,
    () => ({
      files: z.array(ChangedFile),
      fileCount: z.number(),
      untracked: z.array(Untracked),
      isUndone: z.boolean(),
      turnIds: z.array(text),
      waitingTurnIds: z.array(text),
      redo: z.nullable(z.object({ id: z.number(), fileCount: z.number(), messageCount: z.number() })),
    }),
  ),
  'reins/changes/read': request(
    "One file's hunks, placed in its present text, unsaved or not. With `texts`, also the file without and with the change.",
    () => ({ ...scope, path: text, texts: maybeFlag }),
    () => ({ file: z.nullable(ChangedFile), hunks: z.array(ReviewHunk), before: textOrNull, after: textOrNull }),
  ),
  'reins/changes/patch': request(
    'All that the thread has changed in its directory, less what was undone, as diffs that `git apply` reproduces byte for byte. `missing` is what they cannot hold, ignored files aside.',
    () => inThread,
    () => ({
      files: z.array(z.object({ ...changedFile(), diff: text })),
      missing: z.array(Untracked),
    }),
  ),
  'reins/changes/readPatch': request(
    'The whole text of each file just before and after one `fileChange` item. None if it was not applied, or is no longer in the ledger.',
    () => inItem,
    () => ({ files: z.array(ProposedFile) }),
  ),
  'reins/changes/diff': request(
    "A turn's net change as a git diff, for a client that has missed its `turn/diff/updated`.",
    () => inTurn,
    () => ({ diff: text }),
  ),
  'reins/changes/keep': request(
    'Takes changes off the review: all, or those of a turn, a file or a hunk. They can still be undone by turn, or rewound.',
    () => selection,
    nothing,
  ),
  'reins/changes/undo': request(
    "Undoes all that waits for review, or a turn, or one file or hunk of either. `force` also discards others' edits within those changes.",
    () => ({ ...selection, ...undoing }),
    () => ({ outcome: UndoOutcome }),
  ),
  'reins/thread/rewind': request(
    'Goes back to just before a user message, in the code, the chat or both. It stops a running turn, unless it is a `preview`.',
    () => ({ ...inThread, itemId: text, restore: z.enum(['code', 'chat', 'both']), ...undoing }),
    () => ({ outcome: UndoOutcome }),
  ),
  'reins/changes/redo': request(
    'Takes back the latest undo or rewind, wholly or not at all. Rewound messages can come back only until the next turn starts.',
    () => inThread,
    () => ({ fileCount: z.number(), messageCount: z.number() }),
  ),
  'reins/editor/unsaved': request(
    'Names all the files that have unsaved changes in this client. The server then uses `reins/buffer/read` and `reins/buffer/edit` for them.',
    paths,
    nothing,
  ),
  'reins/editor/willWrite': request(
    "Announces the user's own save, move or deletion, so that it is not taken for a running command's. Write after the response.",
    paths,
    nothing,
  ),
  'reins/editor/didWrite': request('Says that the announced write is over.', paths, nothing),
};
