import type { ItemOf } from '../../server/protocol/items';
import { RewindPanel } from '../changes/rewind-panel';
import { textOf } from '../chat-state';
import { useChat, useChatState } from '../context';
import { IconButton } from '../controls';

export function UserMessage({ item }: { item: ItemOf<'userMessage'> }) {
  const { store } = useChat();
  const rewinding = useChatState(({ rewinding }) => (rewinding?.itemId === item.id ? rewinding : undefined));
  const open = (text?: string) => store.set({ rewinding: { itemId: item.id, text } });
  return (
    <>
      {rewinding?.text === undefined && (
        <div className="user-row">
          <IconButton icon="edit" label="Edit and send again" onClick={() => open(textOf(item))} />
          <IconButton icon="history" label="Rewind to here" onClick={() => open()} />
          <article className="user-message" aria-label="You">
            {item.content
              .map((part) => (part.type === 'text' ? part.text : `[${'name' in part ? part.name : 'Image'}]`))
              .join('\n')}
          </article>
        </div>
      )}
      {rewinding && <RewindPanel key={String(rewinding.text === undefined)} item={item} text={rewinding.text} />}
    </>
  );
}
