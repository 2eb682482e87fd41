import { useEffect, useRef, useState } from 'react';
import type { TaskSummary } from '../../server/protocol/web';
import { Button, Icon, IconButton } from '../controls';
import { NameBox } from '../threads/row-editors';
import { RouteLink, usePage, usePageState } from './page-context';
import { nameOf, standingOf } from './page-state';

const pageLength = 50;
const searchedFrom = 10;

export function TaskList() {
  const page = usePage();
  const tasks = usePageState((state) => state.tasks);
  const showsList = usePageState((state) => state.showsList);
  const [query, setQuery] = useState('');
  const [length, setLength] = useState(pageLength);
  const first = useRef<HTMLAnchorElement>(null);
  useEffect(() => void (showsList && first.current?.focus()), [showsList]);

  const words = query.toLowerCase().split(/\s+/);
  const found = tasks?.filter((task) => {
    const text = [task.title, task.repository, task.ref, task.branch, standingOf(task).word].join(' ').toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const close = () => page.go(page.store.state.route);
  return (
    <nav className="tasks" aria-label="Tasks" onKeyDown={({ key }) => key === 'Escape' && showsList && close()}>
      <div className="tasks-header">
        <strong>Reins</strong>
        <RouteLink ref={first} className="button" to={{}}>
          <Icon name="add" />
          New Task
        </RouteLink>
        <IconButton className="icon-button narrow-only" icon="close" label="Hide the tasks" onClick={close} />
      </div>
      {(query || (tasks?.length ?? 0) >= searchedFrom) && (
        <input
          type="search"
          className="text-box"
          aria-label="Search tasks"
          placeholder="Search tasks"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
        />
      )}
      {found?.length === 0 && (
        <p className="muted">{query ? 'No task matches.' : 'No tasks yet. They go on after you close the tab.'}</p>
      )}
      <ul>
        {found?.slice(0, length).map((task) => (
          <TaskRow key={task.id} task={task} />
        ))}
      </ul>
      {found && found.length > length && <Button onClick={() => setLength(2 * length)}>Show More</Button>}
    </nav>
  );
}

function TaskRow({ task }: { task: TaskSummary }) {
  const page = usePage();
  const isOpen = usePageState((state) => state.route.taskId === task.id);
  const [isNaming, setNaming] = useState(false);
  const link = useRef<HTMLAnchorElement>(null);
  const name = nameOf(task);
  return (
    <li className="task-row">
      {isNaming ? (
        <NameBox
          title={task.title}
          onName={(title) => page.change('PATCH', task.id, { title })}
          onClose={(takesFocus) => {
            setNaming(false);
            if (takesFocus) requestAnimationFrame(() => link.current?.focus());
          }}
        />
      ) : (
        <>
          <RouteLink ref={link} className="task-words" to={{ taskId: task.id }} aria-current={isOpen && 'page'}>
            <span className="ellipsis" title={name}>
              {name}
            </span>
            <Standing task={task} />
          </RouteLink>
          <IconButton icon="edit" label={`Rename ${name}`} onClick={() => setNaming(true)} />
          <IconButton
            icon="trash"
            label={`Delete ${name}`}
            onClick={() => page.store.set({ dialog: { type: 'delete', task } })}
          />
        </>
      )}
    </li>
  );
}

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const day = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

/** The line under a task's name. */
export function Standing({ task }: { task: TaskSummary }) {
  const { name, word, icon } = standingOf(task);
  const isToday = new Date(task.updatedMs).toDateString() === new Date().toDateString();
  const project = task.repository?.match(/([^/\\:]+?)(?:\.git)?[/\\]*$/)?.[1];
  const details = [(isToday ? timeOfDay : day).format(task.updatedMs), project, task.branch ?? task.ref];
  return (
    <span className={`standing ${name}`}>
      <Icon name={icon} spin={icon === 'loading'} />
      <span className="ellipsis">
        <span className="word">{word}</span> · {details.filter(Boolean).join(' · ')}
      </span>
    </span>
  );
}
