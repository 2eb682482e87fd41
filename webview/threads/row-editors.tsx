import { type KeyboardEvent, useEffect, useId, useRef } from 'react';
import type { Thread } from '../../server/protocol/threads';
import { Button, isSendKey } from '../controls';

interface NameBoxProps {
  title: string;
  onName(name: string): void;
  onClose(takesFocus: boolean): void;
}

/** As in the explorer: Enter or leaving the box saves, and Escape does not. */
export function NameBox({ title, onName, onClose }: NameBoxProps) {
  const input = useRef<HTMLInputElement>(null);
  const isClosed = useRef(false);
  useEffect(() => input.current?.select(), []);

  function close(saves: boolean, takesFocus: boolean) {
    if (isClosed.current) return;
    isClosed.current = true;
    const name = input.current?.value.trim();
    if (saves && name && name !== title) onName(name);
    onClose(takesFocus);
  }

  function onKey(event: KeyboardEvent) {
    if (!isSendKey(event) && (event.key !== 'Escape' || event.nativeEvent.isComposing)) return;
    event.preventDefault();
    close(event.key === 'Enter', true);
  }

  return (
    <input
      ref={input}
      // biome-ignore lint/a11y/noAutofocus: the user has just asked for this box
      autoFocus
      aria-label="Thread name"
      defaultValue={title}
      onKeyDown={onKey}
      onBlur={() => close(true, false)}
    />
  );
}

interface DeleteQuestionProps {
  thread: Thread;
  onDelete(): void;
  onCancel(): void;
}

/** The focus starts on Cancel, so that no key which was already on its way deletes. */
export function DeleteQuestion({ thread, onDelete, onCancel }: DeleteQuestionProps) {
  const id = useId();

  function onKey(event: KeyboardEvent) {
    if (event.key !== 'Escape') return;
    event.stopPropagation();
    onCancel();
  }

  return (
    <div className="thread-question" role="alertdialog" aria-labelledby={id} onKeyDown={onKey}>
      <p id={id}>
        Delete this thread for good? {thread.status.type === 'active' && 'Its turn is stopped. '}
        {thread['reins/worktree']
          ? 'What you have not brought back from its worktree is lost, unless a fork shares that.'
          : 'Your files stay as they are, and its changes can no longer be undone.'}
      </p>
      <div className="actions">
        <Button autoFocus onClick={onCancel}>
          Cancel
        </Button>
        {/* The second click of a double click was meant for what was here before. */}
        <Button onClick={({ detail }) => detail < 2 && onDelete()}>Delete Thread</Button>
      </div>
    </div>
  );
}
