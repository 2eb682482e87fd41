// Keep and Undo in the diff. The patch also holds what has been kept, which only its turn can undo.
import { type MouseEvent, useEffect, useState } from 'react';
import type { ReviewHunk } from '../../../server/protocol/changes';
import type { ChangeList } from '../../chat-state';
import { useChat, useChatState, useShownPath } from '../../context';
import { IconButton } from '../../controls';
import { type Block, type DiffFile, hunkOf } from './rows';

/** A list that is cut short cannot say that a file is not on it. */
const isUnderReview = ({ files, fileCount }: ChangeList, path: string) =>
  fileCount > files.length || files.some((file) => file.path === path || file.movedFrom === path);

export function FileActions({ file }: { file: DiffFile }) {
  const changes = useChatState((state) => state.changes);
  const shown = useShownPath();
  if (!changes) return null;
  if (!isUnderReview(changes, file.path)) return <span className="muted kept-mark">Kept</span>;
  // The review has a move as one change, under the new name.
  const path = changes.files.find(({ movedFrom }) => movedFrom === file.path)?.path ?? file.path;
  return <KeepAndUndo name={shown(file.path)} selection={{ path }} />;
}

/** Each file's hunks are asked for once, for as long as the review stays the same. */
const readHunks = new WeakMap<ChangeList, Map<string, Promise<ReviewHunk[]>>>();

export function BlockActions({ file: { path, kind }, block }: { file: DiffFile; block: Block }) {
  const { review } = useChat();
  const shown = useShownPath();
  const changes = useChatState((state) => state.changes);
  const [found, setFound] = useState<{ block: Block; hunkId: string | undefined }>();
  useEffect(() => {
    if (!changes || kind !== 'update' || !isUnderReview(changes, path)) return setFound(undefined);
    const byPath = readHunks.get(changes) ?? new Map<string, Promise<ReviewHunk[]>>();
    const hunks = byPath.get(path) ?? review.hunks(path).catch(() => []);
    readHunks.set(changes, byPath.set(path, hunks));
    let isWanted = true;
    void hunks.then((all) => isWanted && setFound({ block, hunkId: hunkOf(block, all)?.id }));
    return () => {
      isWanted = false;
    };
  }, [review, changes, path, kind, block]);
  if (found?.block !== block || !found.hunkId) return null;
  const name = `the hunk at line ${block.startLine + 1} of ${shown(path)}`;
  return <KeepAndUndo name={name} selection={{ path, hunkId: found.hunkId }} />;
}

function KeepAndUndo({ name, selection }: { name: string; selection: { path: string; hunkId?: string } }) {
  const { review } = useChat();
  const press = (action: 'keep' | 'undo') => (event: MouseEvent) => {
    // The button is about to go, and the keyboard stays in the diff.
    event.currentTarget.closest<HTMLElement>('.patch')?.focus({ preventScroll: true });
    // The second click of a double click would land on the next change.
    if (event.detail < 2) review[action](selection);
  };
  return (
    <span className="keep-and-undo">
      <IconButton icon="check" label={`Keep ${name}`} onClick={press('keep')} />
      <IconButton icon="discard" label={`Undo ${name}`} onClick={press('undo')} />
    </span>
  );
}
