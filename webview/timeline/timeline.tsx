import { memo, useEffect, useMemo, useRef } from 'react';
import { Virtualizer } from 'virtua';
import { hasAnswer } from '../../server/client/item-summaries';
import type { Turn } from '../../server/protocol/threads';
import { TurnChanges } from '../changes/turn-changes';
import { useChat, useChatState } from '../context';
import { CopyButton, Icon, IconButton } from '../controls';
import { Markdown } from '../markdown/markdown';
import { Command } from './command';
import { FileChanges } from './file-changes';
import { useFollow } from './follow';
import { Reads } from './reads';
import { Reasoning } from './reasoning';
import { Remark } from './remark';
import { RowBoundary } from './row-boundary';
import { type Row, rowsOf } from './rows';
import { ToolCall } from './tool-call';
import { TurnEnd } from './turn-end';
import { UserMessage } from './user-message';

const noTurns: Turn[] = [];
const earlierRow: Row = { type: 'earlier', id: 'earlier' };

/** The open thread. Only the rows in view are in the page, and earlier items are fetched as they are scrolled to. */
export function Timeline() {
  const turns = useChatState((state) => state.thread?.turns ?? noTurns);
  const earlier = useChatState((state) => state.thread?.earlier);
  const messagesSent = useChatState((state) => state.messagesSent);
  const changedTurns = useChatState((state) => state.changes?.turnIds);
  const changed = useMemo(() => new Set(changedTurns), [changedTurns]);
  const rows = useMemo(() => {
    const hasContent = (row: Row) =>
      row.type === 'turnChanges'
        ? changed.has(row.turnId)
        : row.type !== 'turnEnd' ||
          row.turn === turns.at(-1) ||
          row.turn.status !== 'completed' ||
          !hasAnswer(row.turn);
    return [...(earlier ? [earlierRow] : []), ...turns.flatMap(rowsOf).filter(hasContent)];
  }, [turns, changed, earlier]);
  const scroller = useRef<HTMLDivElement>(null);
  const isRewinding = useChatState((state) => state.rewinding !== undefined);
  const { following, follow } = useFollow(scroller, messagesSent, isRewinding);
  const shownEarlier = useRef(earlier);
  useEffect(() => {
    shownEarlier.current = earlier;
  });

  return (
    <main className="timeline-frame">
      <h1 className="unseen">Thread</h1>
      {/* Rows come and go as it scrolls, so it is not a live region. */}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <div ref={scroller} className="timeline" role="log" aria-live="off" aria-label="Conversation" tabIndex={0}>
        <Virtualizer data={rows} bufferSize={600} shift={!following && shownEarlier.current !== earlier}>
          {(row) => <RowView key={row.id} row={row} />}
        </Virtualizer>
      </div>
      {!following && (
        <IconButton className="icon-button to-end" icon="arrow-down" label="Scroll to the end" onClick={follow} />
      )}
      <Announcer turn={turns.at(-1)} />
    </main>
  );
}

/** Reads out the answer of a turn that ends while the thread is open. */
function Announcer({ turn }: { turn: Turn | undefined }) {
  const watched = useRef<string>(undefined);
  if (turn?.status === 'inProgress') watched.current = turn.id;
  const answer =
    turn?.status === 'completed' &&
    turn.id === watched.current &&
    turn.items.findLast((item) => item.type === 'agentMessage');
  return (
    <div className="unseen" aria-live="polite">
      {answer ? `Reins answered: ${answer.text.slice(0, 2000)}` : ''}
    </div>
  );
}

/** Comes into the page shortly before it comes into view. */
function Earlier() {
  const chat = useChat();
  const cursor = useChatState((state) => state.thread?.earlier);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it may still be near after a page has come
  useEffect(() => {
    // At first the list is laid out from its top, for an instant.
    const timer = setTimeout(() => chat.loadEarlier(), 150);
    return () => clearTimeout(timer);
  }, [chat, cursor]);
  return (
    <p className="turn-status">
      <Icon name="loading" spin />
      Loading earlier messages
    </p>
  );
}

const RowView = memo(function RowView({ row }: { row: Row }) {
  return (
    <div className="row">
      <RowBoundary>
        <RowContent row={row} />
      </RowBoundary>
    </div>
  );
});

function RowContent({ row }: { row: Row }) {
  switch (row.type) {
    case 'userMessage':
      return <UserMessage item={row} />;
    case 'agentMessage':
      return (
        <article className="answer" aria-label="Reins">
          <Markdown text={row.text} streaming={row.completedAtMs === null} />
          {row.completedAtMs !== null && row.phase !== 'commentary' && (
            <CopyButton label="Copy as Markdown" text={row.text} />
          )}
        </article>
      );
    case 'reasoning':
      return <Reasoning item={row} />;
    case 'commandExecution':
      return <Command item={row} />;
    case 'reads':
      return <Reads id={row.id} items={row.items} />;
    case 'fileChange':
      return <FileChanges item={row} />;
    case 'mcpToolCall':
    case 'dynamicToolCall':
      return <ToolCall item={row} />;
    case 'turnEnd':
      return <TurnEnd turn={row.turn} />;
    case 'turnChanges':
      return <TurnChanges turnId={row.turnId} />;
    case 'earlier':
      return <Earlier />;
    default:
      return <Remark item={row} />;
  }
}
