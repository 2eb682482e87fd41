import { useEffect, useState } from 'react';
import { counted } from '../../server/client/change-words';
import type { ChangeList } from '../chat-state';
import { useChat, useChatState, useHasEditor } from '../context';
import { Icon, IconButton } from '../controls';
import { useUnfolded } from '../timeline/folding';
import { Counts, FileList, UntrackedList } from './file-list';

/** Outside React, so that a row which scrolls back into view has its height at once. */
const lastSeen = new Map<string, ChangeList>();

/** The line under a turn that changed files. */
export function TurnChanges({ turnId }: { turnId: string }) {
  const { review } = useChat();
  const hasEditor = useHasEditor();
  const isWaiting = useChatState((state) => state.changes?.waitingTurnIds.includes(turnId));
  const latestUndo = useChatState((state) => state.changes?.redo?.id);
  const [changes, setChanges] = useState(lastSeen.get(turnId));
  const [unfolded, toggle] = useUnfolded(`changes ${turnId}`, false);

  // biome-ignore lint/correctness/useExhaustiveDependencies: they tell that it may have been undone or redone
  useEffect(() => {
    let isWanted = true;
    const load = async () => {
      const list = await review.list(turnId).catch(() => undefined);
      if (list && isWanted) setChanges(lastSeen.set(turnId, list).get(turnId));
    };
    const timer = setTimeout(load, lastSeen.has(turnId) ? 100 : 0);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [review, turnId, isWaiting, latestUndo]);

  if (!changes || changes.fileCount + changes.untracked.length === 0) return null;
  const { files, fileCount, untracked, isUndone } = changes;
  const summary = fileCount > 0 ? `Changed ${counted(fileCount, 'file')}` : '';
  const caveat = untracked.length > 0 ? `${counted(untracked.length, 'path')} beyond undo` : '';
  return (
    <article className="turn-changes" aria-label="Changes of this turn">
      <div className="changes-header">
        <button type="button" className="fold" aria-expanded={unfolded} onClick={toggle}>
          <Icon name={unfolded ? 'chevron-down' : 'chevron-right'} />
          <span className="ellipsis">{[summary, isUndone && 'undone', caveat].filter(Boolean).join(' · ')}</span>
          {!isUndone && <Counts of={files} />}
        </button>
        {hasEditor && fileCount > 0 && (
          <IconButton icon="diff-multiple" label="Show this turn's changes" onClick={() => review.show({ turnId })} />
        )}
        {fileCount > 0 && !isUndone && (
          <>
            {isWaiting && <IconButton icon="check" label="Keep this turn" onClick={() => review.keep({ turnId })} />}
            <IconButton icon="discard" label="Undo this turn" onClick={() => review.undo({ turnId })} />
          </>
        )}
      </div>
      {unfolded && (
        <>
          <FileList files={files} fileCount={fileCount} onOpen={(path) => review.show({ turnId, path })} />
          <UntrackedList untracked={untracked} />
        </>
      )}
    </article>
  );
}
