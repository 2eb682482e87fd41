import { counted } from '../../server/client/change-words';
import { Icon } from '../controls';
import { Command } from './command';
import { useUnfolded } from './folding';
import type { Read } from './rows';

/** A run of reads and searches, in one line. */
export function Reads({ id, items }: { id: string; items: Read[] }) {
  const [unfolded, toggle] = useUnfolded(`reads ${id}`, false);
  const actions = items.flatMap(({ commandActions }) => commandActions);
  const files = [...new Set(actions.flatMap((action) => (action.type === 'read' ? action.name : [])))];
  const count = (type: string) => actions.filter((action) => action.type === type).length;
  const summary = [
    files.length > 0 && `read ${files.length > 2 ? counted(files.length, 'file') : files.join(', ')}`,
    count('search') > 0 && `searched ${count('search') === 1 ? 'once' : `${count('search')} times`}`,
    count('listFiles') > 0 && `listed ${counted(count('listFiles'), 'folder')}`,
  ];
  return (
    <div className="reads">
      <button type="button" className="fold" aria-expanded={unfolded} onClick={toggle}>
        <Icon name={unfolded ? 'chevron-down' : 'chevron-right'} />
        <span className="ellipsis">
          {summary
            .filter(Boolean)
            .join(', ')
            .replace(/^./, (first) => first.toUpperCase())}
        </span>
      </button>
      {unfolded && items.map((item) => <Command key={item.id} item={item} />)}
    </div>
  );
}
