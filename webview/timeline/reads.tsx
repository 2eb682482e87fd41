import { readsSummary } from '../../server/client/item-summaries';
import { Icon } from '../controls';
import { Command } from './command';
import { useUnfolded } from './folding';
import type { Read } from './rows';

/** A run of reads and searches, in one line. */
export function Reads({ id, items }: { id: string; items: Read[] }) {
  const [unfolded, toggle] = useUnfolded(`reads ${id}`, false);
  return (
    <div className="reads">
      <button type="button" className="fold" aria-expanded={unfolded} onClick={toggle}>
        <Icon name={unfolded ? 'chevron-down' : 'chevron-right'} />
        <span className="ellipsis">{readsSummary(items)}</span>
      </button>
      {unfolded && items.map((item) => <Command key={item.id} item={item} isAskedFor={items.length === 1} />)}
    </div>
  );
}
