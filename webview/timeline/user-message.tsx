import { attachmentsOf, wordsOf } from '../../server/client/attachments';
import type { ItemOf } from '../../server/protocol/items';
import { AttachmentChip } from '../attachment-chip';
import { RewindPanel } from '../changes/rewind-panel';
import { useChat, useChatState } from '../context';
import { IconButton } from '../controls';

export function UserMessage({ item }: { item: ItemOf<'userMessage'> }) {
  const { store } = useChat();
  const rewinding = useChatState(({ rewinding }) => (rewinding?.itemId === item.id ? rewinding : undefined));
  const isForeign = useChatState((state) => state.isForeign);
  const attachments = attachmentsOf(item);
  const open = (text?: string) => store.set({ rewinding: { itemId: item.id, text } });
  return (
    <>
      {rewinding?.text === undefined && (
        <div className="user-row">
          {!isForeign && <IconButton icon="edit" label="Edit and send again" onClick={() => open(wordsOf(item))} />}
          {!isForeign && <IconButton icon="history" label="Rewind to here" onClick={() => open()} />}
          <article className="user-message" aria-label="You">
            {wordsOf(item)}
            {attachments.length > 0 && (
              <ul className="attachments" aria-label="Attachments">
                {attachments.map((part, index) => (
                  // biome-ignore lint/suspicious/noArrayIndexKey: the list never changes
                  <AttachmentChip key={index} part={part} />
                ))}
              </ul>
            )}
          </article>
        </div>
      )}
      {rewinding && <RewindPanel key={String(rewinding.text === undefined)} item={item} text={rewinding.text} />}
    </>
  );
}
