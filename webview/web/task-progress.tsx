import { useRef } from 'react';
import { attachmentsOf, wordsOf } from '../../server/client/attachments';
import { counted } from '../../server/client/change-words';
import { plainOutput } from '../../server/client/display';
import type { Message } from '../../server/client/host';
import type { PendingMessage, TaskDetail, TaskStatus } from '../../server/protocol/web';
import { Button, Icon, Notice } from '../controls';
import { useFollow } from '../timeline/follow';
import { usePage, usePageState } from './page-context';
import { standingOf } from './page-state';

/** What the thread cannot tell: how its server is coming up, and the messages that wait. `isAlone`: it has no turn yet. */
export function TaskProgress({ isAlone = false }) {
  const page = usePage();
  const task = usePageState((state) => state.task);
  const mostRunning = usePageState((state) => state.info?.mostRunning ?? 0);
  if (!task) return null;
  const { status, pending, log } = task;
  const steps: Partial<Record<TaskStatus, string>> = {
    queued: `Waiting for a free place. The backend runs ${counted(mostRunning, 'task')} at a time.`,
    preparing: `Preparing a checkout of ${task.repository}`,
    starting: 'Starting',
  };
  const step = steps[status];
  const { icon } = standingOf(task);
  // The others are in the thread within a moment.
  const waiting = pending.filter((each) => isAlone || step || each.error || each.isQueued);
  return (
    <div className="task-progress">
      {waiting.map((each) => (
        <Pending key={each.id} task={task} pending={each} />
      ))}
      {step && (
        <div className="turn-status" role="status">
          <Icon name={icon} spin={icon === 'loading'} />
          <span>{step}</span>
          <Button onClick={() => page.change('POST', `${task.id}/stop`)}>Stop</Button>
        </div>
      )}
      {status === 'failed' && <Failure task={task} />}
      {log && isAlone && <Log text={log} />}
      {status === 'stopped' && pending.length === 0 && task.lastTurn && (
        <p className="turn-status">
          <Icon name="debug-pause" />
          Its server is stopped, and starts again when you need it.
        </p>
      )}
    </div>
  );
}

function Failure({ task: { error, repository, ref, setup, commit, pending } }: { task: TaskDetail }) {
  const page = usePage();
  // A mistyped ref or command would fail again.
  function edit() {
    page.setSource({ repository: repository ?? '', ref: ref ?? '', setup: setup ?? '' });
    page.go({});
    for (const each of pending.toReversed()) page.chat.drafts.restore(draftOf(each));
  }
  return (
    <Notice severity="error">
      {plainOutput(error ?? '')}
      {repository && !commit && (
        <div className="actions">
          <Button onClick={edit}>Edit as a New Task</Button>
        </div>
      )}
    </Notice>
  );
}

function draftOf({ message: { input: content } }: PendingMessage): Message {
  return { text: wordsOf({ content }), attachments: attachmentsOf({ content }) };
}

function Pending({ task, pending }: { task: TaskDetail; pending: PendingMessage }) {
  const page = usePage();
  const { id, message, error, isQueued } = pending;
  const { text, attachments } = draftOf(pending);
  const path = `${task.id}/messages`;
  const thenFocus = (action: () => void) => () => {
    action();
    page.chat.show('chat');
  };
  const send = () => page.change('POST', path, { ...message, clientUserMessageId: id });
  const remove = () => page.change('DELETE', `${path}/${encodeURIComponent(id)}`);
  const queueWords = standingOf(task).isActive ? 'Queued for when this turn ends' : 'Queued, and paused';
  return (
    <section className="pending" aria-label="Unsent message">
      <div className="user-message">
        {text}
        {attachments.length > 0 && <div className="muted">With {counted(attachments.length, 'attachment')}</div>}
      </div>
      {(error || isQueued) && (
        <div className="actions">
          <span className="muted">{error ?? queueWords}</span>
          <Button primary={!isQueued} onClick={thenFocus(send)}>
            {isQueued ? 'Send Now' : 'Send Again'}
          </Button>
          <Button onClick={thenFocus(remove)}>Delete</Button>
        </div>
      )}
    </section>
  );
}

function Log({ text }: { text: string }) {
  const box = useRef<HTMLDivElement>(null);
  useFollow(box, undefined);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <div ref={box} className="card setup-log" role="log" aria-live="off" aria-label="Set-up log" tabIndex={0}>
      <pre>{plainOutput(text).trimEnd()}</pre>
    </div>
  );
}
