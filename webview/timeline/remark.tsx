import { compactionSummary } from '../../server/client/item-summaries';
import type { ItemOf } from '../../server/protocol/items';
import { Icon } from '../controls';
import { Markdown } from '../markdown/markdown';
import { useUnfolded } from './folding';

type RemarkItem = ItemOf<'webSearch' | 'imageView' | 'enteredReviewMode' | 'exitedReviewMode' | 'contextCompaction'>;

/** An item that takes one line. */
export function Remark({ item }: { item: RemarkItem }) {
  if (item.type === 'contextCompaction') return <Compaction item={item} />;
  const [icon, text] = lineOf(item);
  return (
    <p className="turn-status" title={text}>
      <Icon name={icon} />
      <span className="ellipsis">{text}</span>
    </p>
  );
}

function lineOf(item: RemarkItem): [icon: string, text: string] {
  if (item.type === 'webSearch') return ['globe', `Searched the web: ${item.query}`];
  if (item.type === 'imageView') return ['file-media', `Viewed ${item.path.split(/[/\\]/).at(-1)}`];
  if (item.type === 'enteredReviewMode') return ['search', `Review: ${item.review}`];
  // Another server, or a newer one, has types that we do not know.
  return ['info', `A step that Reins cannot show: ${item.type}`];
}

function Compaction({ item }: { item: ItemOf<'contextCompaction'> }) {
  const [unfolded, toggle] = useUnfolded(item.id, false);
  const summary = item['reins/summary'];
  return (
    <article className="reasoning" aria-label="Compaction">
      <button type="button" className="fold" aria-expanded={unfolded} disabled={!summary} onClick={toggle}>
        <Icon name={unfolded ? 'chevron-down' : 'chevron-right'} />
        {compactionSummary(item)}
      </button>
      {unfolded && summary && <Markdown text={summary} streaming={false} />}
    </article>
  );
}
