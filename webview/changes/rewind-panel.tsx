import { type KeyboardEvent, useEffect, useRef, useState } from 'react';
import { counted } from '../../server/client/change-words';
import type { UndoOutcome } from '../../server/protocol/changes';
import { messageOf } from '../../server/protocol/errors';
import type { ItemOf } from '../../server/protocol/items';
import { useChat } from '../context';
import { Button, isSendKey } from '../controls';
import { FileList, UntrackedList } from './file-list';
import type { Restore } from './review';

/** Says what going back to a message would do, before it is done. With `text`, the message is being edited. */
export function RewindPanel({ item, text }: { item: ItemOf<'userMessage'>; text: string | undefined }) {
  const chat = useChat();
  const [preview, setPreview] = useState<UndoOutcome | string>();
  const [restoresFiles, setRestoresFiles] = useState(true);
  const [force, setForce] = useState(false);
  const [isBusy, setBusy] = useState(false);
  const panel = useRef<HTMLElement>(null);
  const outcome = typeof preview === 'object' ? preview : undefined;
  const isEditing = text !== undefined;

  useEffect(() => {
    chat.review.preview(item.id).then(setPreview, (error) => setPreview(messageOf(error)));
    const input = panel.current?.querySelector('textarea');
    (input ?? panel.current)?.focus({ preventScroll: true });
    input?.setSelectionRange(input.value.length, input.value.length);
  }, [chat, item.id]);
  useEffect(() => {
    if (preview) panel.current?.scrollIntoView({ block: 'nearest' });
  }, [preview]);

  const cancel = () => chat.store.set({ rewinding: undefined });
  const canGo = outcome !== undefined && !isBusy && text?.trim() !== '';
  async function go(restore: Restore) {
    if (!canGo) return;
    setBusy(true);
    await chat.rewind(item, restore, force, text);
    setBusy(false);
  }
  const resend = () => go(restoresFiles ? 'both' : 'chat');
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === 'Escape') cancel();
    if (!(event.target instanceof HTMLTextAreaElement && isSendKey(event))) return;
    event.preventDefault();
    void resend();
  }

  const hasFiles = (outcome?.fileCount ?? 0) > 0;
  const later = (outcome?.messageCount ?? 1) - 1;
  return (
    <section
      ref={panel}
      className="card waiting rewind"
      aria-label={isEditing ? 'Edit the message' : 'Rewind'}
      tabIndex={-1}
      onKeyDown={onKeyDown}
    >
      {isEditing && (
        <textarea
          aria-label="Edited message"
          value={text}
          onChange={({ target }) => chat.store.set({ rewinding: { itemId: item.id, text: target.value } })}
        />
      )}
      <p className="lead">
        {!outcome
          ? (preview as string) || 'Looking at what would change…'
          : isEditing
            ? `Sending it replaces the answer${later > 0 ? ` and ${counted(later, 'later message')}` : ''}${hasFiles && restoresFiles ? '. These changes are undone:' : '.'}`
            : `Go back to before this message. The chat loses ${counted(outcome.messageCount, 'message')}, and ${hasFiles ? 'these changes are undone:' : 'no file changes.'}`}
      </p>
      {outcome && restoresFiles && (
        <>
          <FileList files={outcome.files} fileCount={outcome.fileCount} />
          <UntrackedList untracked={outcome.untracked} />
        </>
      )}
      <div className="approval">
        {isEditing && hasFiles && (
          <label>
            <input
              type="checkbox"
              checked={restoresFiles}
              onChange={({ target }) => setRestoresFiles(target.checked)}
            />
            Undo the changes to {counted(outcome?.fileCount ?? 0, 'file')}
          </label>
        )}
        {restoresFiles && (outcome?.conflictCount ?? 0) > 0 && (
          <label>
            <input type="checkbox" checked={force} onChange={({ target }) => setForce(target.checked)} />
            Also discard what was edited since within those changes
          </label>
        )}
        <div className="actions">
          <Button primary disabled={!canGo} onClick={isEditing ? resend : () => go('both')}>
            {isEditing ? 'Send' : hasFiles ? 'Code and Chat' : 'Rewind'}
          </Button>
          {!isEditing && hasFiles && (
            <>
              <Button disabled={!canGo} onClick={() => go('code')}>
                Code Only
              </Button>
              <Button disabled={!canGo} onClick={() => go('chat')}>
                Chat Only
              </Button>
            </>
          )}
          <Button onClick={cancel}>Cancel</Button>
        </div>
      </div>
    </section>
  );
}
