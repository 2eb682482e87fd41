import { counted } from '../../server/client/change-words';
import type { Message } from '../../server/client/host';
import { isRunning } from '../chat-state';
import { useChat, useChatState } from '../context';
import { IconButton } from '../controls';

/** The messages that wait for the turn to end. */
export function Queue() {
  const chat = useChat();
  const threadId = useChatState((state) => state.threadId ?? '');
  const queue = useChatState((state) => state.queues[threadId]);
  const running = useChatState(isRunning);
  if (!queue) return null;
  const act = (index: number, use?: (message: Message) => void) => () => {
    const message = chat.queues.take(threadId, index);
    if (message) use?.(message);
    chat.show('chat');
  };
  return (
    <section className="card queue" aria-label="Queued messages">
      <p className="note">{running ? 'Queued for when this turn ends' : 'Queued, and paused'}</p>
      <ol className="file-list">
        {queue.map(({ text, attachments }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two messages may be the same
          <li key={index} className="changed-file">
            <span className="file-label" title={text}>
              <span className="ellipsis">{text || counted(attachments.length, 'attachment')}</span>
            </span>
            <IconButton icon="edit" label="Edit" onClick={act(index, (message) => chat.drafts.restore(message))} />
            <IconButton icon="arrow-up" label="Send now" onClick={act(index, (message) => chat.sender.send(message))} />
            <IconButton icon="close" label="Remove" onClick={act(index)} />
          </li>
        ))}
      </ol>
    </section>
  );
}
