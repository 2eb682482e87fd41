import { revealInvisible } from '../../server/client/display';
import { type CallItem, callOf, noteOf, resultOf } from '../../server/client/item-summaries';
import { Icon, Output } from '../controls';
import { ApprovalCard, useApproval } from './approval-card';
import { useUnfolded } from './folding';

/** A call to an MCP server's tool, or to one that a client has defined. */
export function ToolCall({ item }: { item: CallItem }) {
  const approval = useApproval(item.id);
  const [unfolded, toggle] = useUnfolded(item.id, item.status === 'failed');
  const open = unfolded || approval !== undefined;
  const note = noteOf(item);
  const result = open && resultOf(item);
  return (
    <article className={`card${approval ? ' waiting' : ''}`} aria-label="Tool call">
      <button type="button" className="card-header" aria-expanded={open} onClick={toggle}>
        <Icon name="plug" />
        <code className={approval ? 'whole' : open ? 'clamped' : 'ellipsis'}>{revealInvisible(callOf(item))}</code>
        {!approval && (
          <span className={`outcome ${item.status}`}>
            {{ inProgress: 'Running', completed: 'Done', failed: 'Failed' }[item.status]}
          </span>
        )}
      </button>
      {result && <Output>{result}</Output>}
      {note && <p className="note">{note}</p>}
      {approval && <ApprovalCard request={approval} />}
    </article>
  );
}
