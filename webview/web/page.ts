import type { Host, HostEvent, HostState } from '../../server/client/host';
import type { BackendInfo, TaskDetail, TaskSummary } from '../../server/protocol/web';
import { Chat } from '../chat';
import { Store } from '../store';
import { Api } from './api';
import { addressOf, type PageState, type Route, routeOf, type Source, standingOf } from './page-state';
import { store, stored } from './storage';
import { WatchedTask } from './watched-task';

const pollMs = { shown: 2000, hidden: 5000 };
const pollLimitMs = 15_000;

/** All that is around the chat: the address, the list of tasks, and the link to the backend. */
export class Page {
  readonly api = new Api();
  readonly store = new Store<PageState>({
    route: routeOf(location),
    source: stored<Source>('source') ?? { repository: '', ref: '', setup: '' },
    showsList: false,
  });
  readonly chat: Chat;
  watched: WatchedTask | undefined;
  #listener: (event: HostEvent) => void = () => {};
  #pollTimer: number | undefined;
  #polls = 0;

  constructor(hostOf: (page: Page) => Host) {
    this.chat = new Chat(hostOf(this));
    this.watch(this.store.state.route.taskId);
    this.api.status.subscribe(() => this.#announceState());
    window.addEventListener('popstate', () => this.#show(routeOf(location)));
    document.addEventListener('visibilitychange', () => this.poll());
    void this.poll();
  }

  readonly emit = (event: HostEvent): void => this.#listener(event);

  listen(listener: (event: HostEvent) => void): void {
    this.#listener = listener;
  }

  go(route: Route): void {
    if (addressOf(route) !== location.pathname) history.pushState(null, '', addressOf(route));
    this.#show(route);
  }

  /** The chat has turned to this task, by our wish or by its own. */
  watch(taskId: string | undefined): void {
    if (taskId !== this.store.state.route.taskId) {
      history.pushState(null, '', addressOf({ taskId }));
      this.store.set({ route: { taskId } });
    }
    this.watched?.close();
    this.store.set({ task: undefined, dialog: undefined });
    this.watched = taskId
      ? new WatchedTask(taskId, this.api, {
          emit: this.emit,
          changed: (task) => this.#noteTask(task),
          gone: () => this.#leave(taskId),
        })
      : undefined;
  }

  setSource(changes: Partial<Source>): void {
    this.store.set({ source: { ...this.store.state.source, ...changes } });
    store('source', this.store.state.source);
  }

  /** Calls one of a task's routes, and shows a failure in the chat. */
  change(method: string, path: string, body?: object): void {
    this.api.call(method, `/tasks/${path}`, body).then(() => this.poll(), this.chat.report);
  }

  async delete(taskId: string): Promise<void> {
    const wasOpen = this.watched?.id === taskId;
    await this.api.call('DELETE', `/tasks/${taskId}`);
    this.chat.drafts.take(taskId);
    if (wasOpen) this.#leave(taskId);
    await this.poll();
  }

  /** Reads the list, which also shows whether the backend is there. A hidden tab does so only while its title may change. */
  async poll(): Promise<void> {
    clearTimeout(this.#pollTimer);
    const round = ++this.#polls;
    const get = <Result>(path: string) =>
      this.api.call<Result>('GET', path, undefined, AbortSignal.timeout(pollLimitMs));
    try {
      if (!this.store.state.info) {
        this.store.set({ info: await get<BackendInfo>('/info') });
        this.#announceState();
      }
      const { tasks } = await get<{ tasks: TaskSummary[] }>('/tasks');
      if (round === this.#polls && JSON.stringify(tasks) !== JSON.stringify(this.store.state.tasks))
        this.store.set({ tasks });
    } catch {
      // The banner tells of it.
    }
    const isWanted = !document.hidden || this.store.state.tasks?.some((task) => standingOf(task).isActive);
    if (round === this.#polls && isWanted)
      this.#pollTimer = window.setTimeout(() => this.poll(), document.hidden ? pollMs.hidden : pollMs.shown);
  }

  #show(route: Route): void {
    const isSameTask = route.taskId === this.store.state.route.taskId;
    this.store.set({ route, showsList: false, dialog: undefined });
    if (isSameTask) this.chat.show('chat');
    else this.chat.open(route.taskId);
  }

  /** The list follows the open task without waiting for the next poll. */
  #noteTask(task: TaskDetail): void {
    const { tasks = [] } = this.store.state;
    const all = [task, ...tasks.filter(({ id }) => id !== task.id)].sort((a, b) => b.updatedMs - a.updatedMs);
    this.store.set({ task, tasks: all });
  }

  /** Back must not lead to a task that is gone. */
  #leave(taskId: string): void {
    const { route, dialog } = this.store.state;
    if (route.taskId !== taskId) return;
    history.replaceState(null, '', addressOf({}));
    this.#show({});
    this.chat.drafts.restore(this.chat.drafts.take(taskId));
    if (dialog?.type !== 'delete') this.chat.report('There is no such task. It may have been deleted.');
  }

  #announceState(): void {
    const { info } = this.store.state;
    const states: Record<typeof this.api.status.state.reach, HostState> = {
      reached: info
        ? { type: 'ready', cwd: info.folder, roots: [info.folder], server: '', isForeign: false }
        : { type: 'starting' },
      lost: { type: info ? 'reconnecting' : 'connecting', address: location.host },
      refused: { type: 'refused', reason: 'The token is refused. Open the address that "reins web" has printed.' },
    };
    this.emit({ type: 'state', state: states[this.api.status.state.reach] });
  }
}
