import type { BackendInfo, TaskDetail, TaskSummary } from '../../server/protocol/web';

export interface Route {
  taskId?: string | undefined;
  showsDiff?: boolean;
  /** The file that the diff opens at. */
  path?: string | undefined;
}

/** What the next task starts from. */
export type Source = Record<'repository' | 'ref' | 'setup', string>;

export type DialogState =
  { type: 'rule' | 'proposal'; itemId: string } | { type: 'delete' | 'push'; task: TaskSummary } | { type: 'token' };

export interface PageState {
  route: Route;
  info?: BackendInfo;
  tasks?: TaskSummary[];
  /** The open one, once its snapshot is here. */
  task?: TaskDetail | undefined;
  source: Source;
  dialog?: DialogState | undefined;
  /** On a narrow screen, in place of the task. */
  showsList: boolean;
}

export function routeOf({ pathname }: Location): Route {
  const [, taskId, diff] = /^\/threads\/([^/]+)(\/diff)?$/.exec(pathname) ?? [];
  return { taskId, showsDiff: diff !== undefined };
}

export const addressOf = ({ taskId, showsDiff }: Route) =>
  taskId ? `/threads/${taskId}${showsDiff ? '/diff' : ''}` : '/';

/** Whether the next task would do without a checkout. */
export const worksInFolder = ({ info, source }: PageState) =>
  info?.runner === 'local' && !source.repository.trim() && !source.ref.trim();

export const nameOf = ({ title }: TaskSummary) => title || 'Untitled task';

const standings = {
  queued: { word: 'Queued', icon: 'watch', isActive: true },
  preparing: { word: 'Preparing', icon: 'loading', isActive: true },
  starting: { word: 'Starting', icon: 'loading', isActive: true },
  working: { word: 'Working', icon: 'loading', isActive: true },
  waiting: { word: 'Waiting for you', icon: 'bell-dot', isActive: true },
  failed: { word: 'Failed', icon: 'error', isActive: false },
  completed: { word: 'Done', icon: 'pass', isActive: false },
  interrupted: { word: 'Stopped', icon: 'debug-stop', isActive: false },
  unstarted: { word: 'Not started', icon: 'circle-large-outline', isActive: false },
};

/** How a task stands for its user, who cares less whether its server is up than how its last turn ended. */
export function standingOf({ status, lastTurn }: TaskSummary) {
  const ending = lastTurn === 'inProgress' ? 'interrupted' : (lastTurn ?? 'unstarted');
  const name = status === 'idle' || status === 'stopped' ? ending : status;
  return { name, ...standings[name] };
}
