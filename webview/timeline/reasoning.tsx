import { thoughtOf } from '../../server/client/item-summaries';
import type { ItemOf } from '../../server/protocol/items';
import { Icon } from '../controls';
import { Markdown } from '../markdown/markdown';
import { useUnfolded } from './folding';

export function Reasoning({ item }: { item: ItemOf<'reasoning'> }) {
  const streaming = item.completedAtMs === null;
  const [unfolded, toggle] = useUnfolded(item.id, streaming);
  const { text, heading } = thoughtOf(item);
  return (
    <article className="reasoning" aria-label="Reasoning">
      <button type="button" className="fold" aria-expanded={unfolded} onClick={toggle}>
        <Icon name={unfolded ? 'chevron-down' : 'chevron-right'} />
        <span className="ellipsis">
          {streaming ? 'Thinking' : unfolded || !heading ? 'Thought' : `Thought: ${heading}`}
        </span>
      </button>
      {unfolded && <Markdown text={text} streaming={streaming} />}
    </article>
  );
}
