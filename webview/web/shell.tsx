import { useEffect } from 'react';
import { shorten } from '../../server/client/display';
import { App } from '../app';
import { useChat, useChatState } from '../context';
import { IconButton } from '../controls';
import { Dialogs } from './dialogs';
import { DiffView } from './diff/diff-view';
import { RouteLink, usePage, usePageState } from './page-context';
import { nameOf, type PageState, standingOf } from './page-state';
import { SourceFields } from './source-fields';
import { Standing, TaskList } from './task-list';
import { TaskProgress } from './task-progress';

export function Shell() {
  const { taskId, showsDiff } = usePageState((state) => state.route);
  const showsList = usePageState((state) => state.showsList);
  const hasNoTurns = useChatState((state) => state.thread?.turns.length === 0);
  return (
    <div className={showsList ? 'shell shows-list' : 'shell'}>
      <TabTitle />
      <TaskList />
      <div className="pane">
        <Header />
        {taskId && showsDiff ? (
          <DiffView key={taskId} taskId={taskId} />
        ) : (
          <App
            conversation={
              hasNoTurns && (
                <main className="screen">
                  <h1 className="unseen">Thread</h1>
                  <TaskProgress isAlone />
                </main>
              )
            }
            aboveComposer={taskId && !hasNoTurns && <TaskProgress />}
            belowComposer={!taskId && <SourceFields />}
          />
        )}
      </div>
      <Dialogs />
    </div>
  );
}

/** From the list, which a hidden tab still hears of. */
const openTask = ({ tasks, route }: PageState) => tasks?.find(({ id }) => id === route.taskId);

const waitingElsewhere = ({ tasks = [], route }: PageState) =>
  tasks.filter(({ id, status }) => status === 'waiting' && id !== route.taskId).length;

function TabTitle() {
  const task = usePageState(openTask);
  const others = usePageState(waitingElsewhere);
  const parts = [...(task ? [standingOf(task).word, shorten(nameOf(task), 60)] : []), 'Reins'];
  useEffect(() => {
    document.title = `${others > 0 ? `(${others} waiting) ` : ''}${parts.join(' · ')}`;
  });
  return null;
}

function Header() {
  const page = usePage();
  const chat = useChat();
  const task = usePageState(openTask);
  const others = usePageState(waitingElsewhere);
  const { taskId, showsDiff } = usePageState((state) => state.route);
  return (
    <header className="pane-header">
      <IconButton
        className={`icon-button narrow-only${others > 0 ? ' has-news' : ''}`}
        icon="menu"
        label={others > 0 ? `Show the tasks, of which ${others} wait for you` : 'Show the tasks'}
        onClick={() => page.store.set({ showsList: true })}
      />
      <div className="task-words">
        <strong className="ellipsis">{task ? nameOf(task) : !taskId && 'New task'}</strong>
        {task && <Standing task={task} />}
      </div>
      {task && (
        <>
          <nav className="views" aria-label="Views of the task">
            <RouteLink to={{ taskId }} aria-current={!showsDiff && 'page'}>
              Chat
            </RouteLink>
            <RouteLink to={{ taskId, showsDiff: true }} aria-current={showsDiff && 'page'}>
              Diff
            </RouteLink>
          </nav>
          <IconButton icon="desktop-download" label="Export as Markdown" onClick={() => chat.export()} />
        </>
      )}
    </header>
  );
}
