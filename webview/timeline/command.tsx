import { useMemo, useState } from 'react';
import { revealInvisible } from '../../server/client/display';
import { commandOutcome } from '../../server/client/item-summaries';
import { messageOf } from '../../server/protocol/errors';
import type { ItemOf } from '../../server/protocol/items';
import { useChat } from '../context';
import { Button, Icon, Output } from '../controls';
import { renderOutput } from './ansi';
import { ApprovalCard, useApproval } from './approval-card';
import { useUnfolded } from './folding';

type CommandItem = ItemOf<'commandExecution'>;

/** While a command runs only its latest output is laid out, which keeps a flood cheap. */
const liveCharacters = 8000;

/** The output of a read is folded, unless the user has asked for just that one. */
export function Command({ item, isAskedFor = false }: { item: CommandItem; isAskedFor?: boolean }) {
  const approval = useApproval(item.id);
  const quietRead = item.commandActions.every(({ type }) => type !== 'unknown');
  const [unfolded, toggle] = useUnfolded(item.id, isAskedFor || !quietRead || item.status === 'failed');
  // What is being approved is always shown whole.
  const open = unfolded || approval !== undefined;
  const running = item.status === 'inProgress';
  const raw = open ? (item.aggregatedOutput ?? '') : '';
  const output = useMemo(() => renderOutput(running ? raw.slice(-liveCharacters) : raw), [raw, running]);

  return (
    <article className={`card command${approval ? ' waiting' : ''}`} aria-label="Command">
      <button type="button" className="card-header" aria-expanded={open} title={`In ${item.cwd}`} onClick={toggle}>
        <Icon name="terminal" />
        <code className={approval ? 'whole' : open ? 'clamped' : 'ellipsis'}>{revealInvisible(item.command)}</code>
        {!approval && <Outcome item={item} />}
      </button>
      {output && <Output>{output}</Output>}
      {item['reins/note'] && (
        <p className="note">
          {item['reins/note']}
          {item.status === 'completed' && item.exitCode === null && item.processId && (
            <StopCommand processId={item.processId} />
          )}
        </p>
      )}
      {approval && <ApprovalCard request={approval} />}
    </article>
  );
}

function StopCommand({ processId }: { processId: string }) {
  const { host, store } = useChat();
  const [outcome, setOutcome] = useState<string>();
  const stop = () =>
    host.request('reins/command/stop', { threadId: store.state.threadId ?? '', processId }).then(
      ({ stopped }) => setOutcome(stopped > 0 ? 'It has been stopped.' : 'It has ended since.'),
      (error) => setOutcome(messageOf(error)),
    );
  return <> {outcome ?? <Button onClick={stop}>Stop It</Button>}</>;
}

function Outcome({ item }: { item: CommandItem }) {
  const { status } = item;
  if (status === 'inProgress') {
    return (
      <span className="outcome" role="img" aria-label="Running">
        <Icon name="loading" spin />
      </span>
    );
  }
  return <span className={`outcome ${status}`}>{commandOutcome(item)}</span>;
}
