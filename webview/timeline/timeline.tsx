import { memo, useMemo, useRef } from 'react';
import { Virtualizer } from 'virtua';
import type { Item } from '../../server/protocol/items';
import type { Turn } from '../../server/protocol/threads';
import { TurnChanges } from '../changes/turn-changes';
import { useChatState } from '../context';
import { IconButton } from '../controls';
import { Markdown } from '../markdown/markdown';
import { Command } from './command';
import { FileChanges } from './file-changes';
import { useFollow } from './follow';
import { Reasoning } from './reasoning';
import { Remark } from './remark';
import { ToolCall } from './tool-call';
import { TurnEnd } from './turn-end';
import { UserMessage } from './user-message';

type Row = Item | Turn | { id: string; changesOf: string };

const noTurns: Turn[] = [];

function isShown(item: Item): boolean {
  if (item.type === 'agentMessage') return item.text !== '';
  // A message with the same text follows it.
  if (item.type === 'exitedReviewMode') return false;
  return item.type !== 'reasoning' || [...item.summary, ...item.content].some(Boolean);
}

/** Turns that have not changed keep their rows, so a delta costs little however long the thread is. */
const rowsByTurn = new WeakMap<Turn, Row[]>();

function rowsOf(turn: Turn): Row[] {
  let rows = rowsByTurn.get(turn);
  if (!rows) {
    rows = turn.items.filter(isShown);
    if (turn.status !== 'completed' || turn.items.every((item) => item.type === 'userMessage' || !isShown(item)))
      rows.push(turn);
    if (turn.status !== 'inProgress') rows.push({ id: `changes ${turn.id}`, changesOf: turn.id });
    rowsByTurn.set(turn, rows);
  }
  return rows;
}

/** The open thread. Only the rows in view are in the page. */
export function Timeline() {
  const turns = useChatState((state) => state.thread?.turns ?? noTurns);
  const messagesSent = useChatState((state) => state.messagesSent);
  const changedTurns = useChatState((state) => state.changes?.turnIds);
  const rows = useMemo(() => {
    const changed = new Set(changedTurns);
    return turns.flatMap(rowsOf).filter((row) => !('changesOf' in row) || changed.has(row.changesOf));
  }, [turns, changedTurns]);
  const scroller = useRef<HTMLDivElement>(null);
  const { following, follow } = useFollow(scroller, messagesSent);

  return (
    <main className="timeline-frame">
      {/* Rows come and go as it scrolls, so it is not a live region. */}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <div ref={scroller} className="timeline" role="log" aria-live="off" aria-label="Conversation" tabIndex={0}>
        <Virtualizer data={rows} bufferSize={600}>
          {(row) => <RowView key={row.id} row={row} />}
        </Virtualizer>
      </div>
      {!following && (
        <IconButton className="icon-button to-end" icon="arrow-down" label="Scroll to the end" onClick={follow} />
      )}
    </main>
  );
}

const RowView = memo(function RowView({ row }: { row: Row }) {
  if ('changesOf' in row)
    return (
      <div className="row">
        <TurnChanges turnId={row.changesOf} />
      </div>
    );
  return <div className="row">{'type' in row ? <ItemView item={row} /> : <TurnEnd turn={row} />}</div>;
});

function ItemView({ item }: { item: Item }) {
  switch (item.type) {
    case 'userMessage':
      return <UserMessage item={item} />;
    case 'agentMessage':
      return (
        <article aria-label="Reins">
          <Markdown text={item.text} streaming={item.completedAtMs === null} />
        </article>
      );
    case 'reasoning':
      return <Reasoning item={item} />;
    case 'commandExecution':
      return <Command item={item} />;
    case 'fileChange':
      return <FileChanges item={item} />;
    case 'mcpToolCall':
    case 'dynamicToolCall':
      return <ToolCall item={item} />;
    default:
      return <Remark item={item} />;
  }
}
