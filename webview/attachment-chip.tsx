import { labelOf } from '../server/client/attachments';
import type { UserInput } from '../server/protocol/items';
import { useChat, useHasEditor } from './context';
import { Icon, IconButton } from './controls';

const icons = { text: 'file-text', image: 'file-media', localImage: 'file-media', skill: 'book', mention: 'file' };
const shownOnHover = 600;

export function AttachmentChip({
  part,
  isImplicit,
  onRemove,
}: {
  part: UserInput;
  isImplicit?: boolean;
  onRemove?(): void;
}) {
  const chat = useChat();
  const hasEditor = useHasEditor();
  const label = labelOf(part) ?? '';
  const isPicture = part.type === 'image' && part.url.startsWith('data:image/');
  const isExcerpt = /:\d+(?:-\d+)?$/.test(label);
  const content = (
    <>
      {isPicture ? <img src={part.url} alt="" /> : <Icon name={isExcerpt ? 'selection' : icons[part.type]} />}
      <span className="ellipsis">{label.split(/[/\\]/).at(-1)}</span>
    </>
  );
  return (
    <li
      className={isImplicit ? 'attachment implicit' : 'attachment'}
      title={part.type === 'text' ? part.text.slice(0, shownOnHover) : label}
    >
      {hasEditor && 'path' in part ? (
        <button type="button" className="label" onClick={() => chat.openLink(part.path)}>
          {content}
        </button>
      ) : (
        <span className="label">{content}</span>
      )}
      {onRemove && <IconButton icon="close" label={`Remove ${label}`} onClick={onRemove} />}
    </li>
  );
}
