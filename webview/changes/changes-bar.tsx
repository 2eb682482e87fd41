import { counted, extentOf, undoSummary } from '../../server/client/change-words';
import { useChat, useChatState } from '../context';
import { Button, Icon, IconButton, Notice } from '../controls';
import { useUnfolded } from '../timeline/folding';
import { Counts, FileList, UntrackedList } from './file-list';

/** Above the composer: what waits for review, and what the last undo did. */
export function ChangesBar() {
  const { review } = useChat();
  const changes = useChatState((state) => state.changes);
  const shortfall = useChatState((state) => state.shortfall);
  const [unfolded, toggle] = useUnfolded('changes', true);
  if (!changes) return null;
  const { files, fileCount, redo } = changes;
  if (files.length === 0 && !redo && !shortfall) return null;

  return (
    <div className="changes-bar">
      <LastUndo />
      {files.length > 0 && (
        <section className="card" aria-label="Changes to review">
          <div className="changes-header">
            <button type="button" className="file-label" aria-expanded={unfolded} onClick={toggle}>
              <Icon name={unfolded ? 'chevron-down' : 'chevron-right'} />
              <span className="ellipsis">{counted(fileCount, 'file')}</span>
              <Counts of={files} />
            </button>
            <Button primary aria-label="Keep all" onClick={() => review.keep()}>
              Keep
            </Button>
            <Button aria-label="Undo all" onClick={() => review.undo()}>
              Undo
            </Button>
            <IconButton icon="diff-multiple" label="Show all changes" onClick={() => review.show()} />
          </div>
          {unfolded && (
            <FileList
              files={files}
              fileCount={fileCount}
              onOpen={(path) => review.show({ path })}
              actions={({ path }, name) => (
                <>
                  <IconButton icon="check" label={`Keep ${name}`} onClick={() => review.keep({ path })} />
                  <IconButton icon="discard" label={`Undo ${name}`} onClick={() => review.undo({ path })} />
                </>
              )}
            />
          )}
        </section>
      )}
    </div>
  );
}

export function LastUndo() {
  const chat = useChat();
  const { review } = chat;
  const redo = useChatState((state) => state.changes?.redo);
  const shortfall = useChatState((state) => state.shortfall);
  return (
    <>
      {shortfall && (
        <Notice
          severity="warning"
          action={<IconButton icon="close" label="Dismiss" onClick={() => review.dismiss()} />}
        >
          {undoSummary({ ...shortfall.outcome, untracked: [] })}
          <UntrackedList untracked={shortfall.outcome.untracked} />
          {shortfall.force && (
            <div className="actions">
              <Button onClick={shortfall.force}>Discard Those Edits</Button>
            </div>
          )}
        </Notice>
      )}
      {redo && (
        <p className="turn-status redo" role="status">
          <Icon name="discard" />
          <span className="ellipsis">
            Undid {redo.messageCount > 0 ? extentOf(redo) : `changes in ${extentOf(redo) || 'folders'}`}
          </span>
          <Button onClick={() => chat.redo()}>Redo</Button>
        </p>
      )}
    </>
  );
}
