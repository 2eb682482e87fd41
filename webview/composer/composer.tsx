import { useMemo } from 'react';
import { AttachmentChip } from '../attachment-chip';
import { focusAttachment, isPlanning, isRunning } from '../chat-state';
import { useChat, useChatState } from '../context';
import { IconButton } from '../controls';
import { ContextMeter } from './context-meter';
import { MessageInput } from './message-input';
import { ModePicker } from './mode-picker';
import { ModelPickers } from './model-picker';
import { runSlashCommand } from './slash-commands';
import { useDrop } from './transfers';

export function Composer() {
  const chat = useChat();
  const isEmpty = useChatState(
    ({ drafts, attachments, threadId = '' }) => !drafts[threadId]?.trim() && !attachments[threadId],
  );
  const running = useChatState(isRunning);
  const plans = useChatState(isPlanning);
  const offersWorktree = useChatState((state) => !state.threadId && !state.isForeign && !state.inBrowser);
  const usesWorktree = useChatState((state) => state.usesWorktree);
  const isDropTarget = useDrop(chat);

  function send(options: { queued: boolean }) {
    if (!runSlashCommand(chat)) chat.sender.sendDraft(options);
  }
  const thenFocus = (action: () => void) => () => {
    action();
    if (!chat.store.state.picker) chat.show('chat');
  };

  const idle = plans ? 'Describe what to plan' : 'Ask, or type @ or /';
  return (
    <div className={`composer${running ? ' running' : ''}${isDropTarget ? ' drop-target' : ''}`}>
      <Attachments />
      <MessageInput
        placeholder={isDropTarget ? 'Drop to attach' : running ? 'Enter steers, Alt+Enter queues' : idle}
        onSend={send}
      />
      <div className="composer-bar">
        <ModePicker />
        <ModelPickers />
        <span className="spacer" />
        {offersWorktree && (
          <IconButton
            icon="git-branch"
            label="Run in a worktree"
            aria-pressed={usesWorktree}
            onClick={() => chat.store.set({ usesWorktree: !usesWorktree })}
          />
        )}
        <ContextMeter />
        {running && <IconButton icon="debug-stop" label="Stop" onClick={thenFocus(() => chat.stop())} />}
        {running && !isEmpty && (
          <IconButton icon="list-ordered" label="Queue" onClick={thenFocus(() => send({ queued: true }))} />
        )}
        <IconButton
          icon="arrow-up"
          label="Send"
          disabled={isEmpty}
          onClick={thenFocus(() => send({ queued: false }))}
        />
      </div>
    </div>
  );
}

function Attachments() {
  const { drafts, store } = useChat();
  const parts = useChatState((state) => state.attachments[state.threadId ?? '']);
  const editorFocus = useChatState((state) => state.editorFocus);
  const dismissedFocus = useChatState((state) => state.dismissedFocus);
  const seen = useMemo(
    () => focusAttachment({ editorFocus, dismissedFocus }, parts),
    [editorFocus, dismissedFocus, parts],
  );
  if (!parts && !seen) return null;
  return (
    <ul className="attachments" aria-label="Attachments">
      {seen && <AttachmentChip part={seen} isImplicit onRemove={() => store.set({ dismissedFocus: editorFocus })} />}
      {parts?.map((part, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a chip has no state of its own
        <AttachmentChip key={index} part={part} onRemove={() => drafts.setAttachments(parts.toSpliced(index, 1))} />
      ))}
    </ul>
  );
}
