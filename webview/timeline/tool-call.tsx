import { revealInvisible } from '../../server/client/display';
import type { ItemOf } from '../../server/protocol/items';
import { Icon, Output } from '../controls';
import { ApprovalCard, useApproval } from './approval-card';
import { useUnfolded } from './folding';

type CallItem = ItemOf<'mcpToolCall' | 'dynamicToolCall'>;

const shownCharacters = 20_000;

function resultOf(item: CallItem): string {
  const blocks = (item.type === 'mcpToolCall' ? item.result?.content : item.contentItems) ?? [];
  return (blocks as { type: string; text?: string }[])
    .map(({ type, text }) => text ?? `[${type}]`)
    .join('\n')
    .slice(0, shownCharacters);
}

/** A call to an MCP server's tool, or to one that a client has defined. */
export function ToolCall({ item }: { item: CallItem }) {
  const approval = useApproval(item.id);
  const [unfolded, toggle] = useUnfolded(item.id, item.status === 'failed');
  const open = unfolded || approval !== undefined;
  const name = [item.type === 'mcpToolCall' ? item.server : item.namespace, item.tool].filter(Boolean).join('.');
  const note = (item.type === 'mcpToolCall' && item.error?.message) || item['reins/note'];
  const result = open && resultOf(item);
  return (
    <section className={`card${approval ? ' waiting' : ''}`} aria-label="Tool call">
      <button type="button" className="card-header" aria-expanded={open} onClick={toggle}>
        <Icon name="plug" />
        <code className={approval ? 'whole' : open ? 'clamped' : 'ellipsis'}>
          {revealInvisible(`${name} ${JSON.stringify(item.arguments)}`)}
        </code>
        {!approval && (
          <span className={`outcome ${item.status}`}>
            {{ inProgress: 'Running', completed: 'Done', failed: 'Failed' }[item.status]}
          </span>
        )}
      </button>
      {result && <Output>{result}</Output>}
      {note && <p className="note">{note}</p>}
      {approval && <ApprovalCard request={approval} />}
    </section>
  );
}
