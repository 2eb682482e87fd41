import type { Method, Notification, Params, Result } from '../../server/protocol/methods';
import { backendMethods, type TaskDetail, taskMethods } from '../../server/protocol/web';
import { sleep, Unreachable } from './api';
import type { Page } from './page';
import { worksInFolder } from './page-state';
import { expectedThread, timelinePage } from './thread-views';

type Handlers = { [M in Method]?: (params: Params<M>) => Promise<unknown> };

const signInPollMs = 1000;

/** `crypto.randomUUID` is missing on a page that is served without TLS. */
const newId = () =>
  'xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx'.replace(/x/g, () => Math.floor(Math.random() * 16).toString(16));

/** Takes each of the chat's requests to the route that serves it, or answers it from the open task's events. */
export class Requests {
  /** The ids of what may have arrived, by its content. Sent again by hand, it still arrives once. */
  readonly #unsure = new Map<string, string>();
  #underWay = 0;
  #loginId: string | undefined;

  constructor(private readonly page: Page) {
    window.addEventListener('beforeunload', (event) => this.#underWay > 0 && event.preventDefault());
  }

  async request(method: Method, params: object): Promise<unknown> {
    const handler = this.#handlers[method];
    return handler ? handler(params as never) : this.#forward(method, params);
  }

  send({ threadId, ...message }: Params<'turn/start'>, { queued = false } = {}): Promise<unknown> {
    return this.#postOnce(`/tasks/${threadId}/messages${queued ? '?queued' : ''}`, message, 'clientUserMessageId');
  }

  readonly #handlers: Handlers = {
    'thread/start': async ({ approvalPolicy, sandbox }) => {
      const setup = await this.#setup();
      const wanted = { ...this.page.store.state.source, approvalPolicy, sandbox };
      return expectedThread(await this.#postOnce<TaskDetail>('/tasks', wanted, 'id'), setup);
    },
    'thread/resume': async ({ threadId }) => {
      const task = this.#watched(threadId);
      const detail = await task.detail();
      if (task.opened) return task.opened;
      const expected = expectedThread(detail, await this.#setup());
      return task.opened ?? expected;
    },
    'thread/read': async ({ threadId }) => {
      const task = this.#watched(threadId);
      const { title } = await task.detail();
      return { thread: { ...task.opened?.thread, name: title, turns: task.turns } };
    },
    'reins/thread/timeline': async ({ threadId, cursor, limit }) => {
      const task = this.#watched(threadId);
      await task.detail();
      return timelinePage(task.turns, cursor, limit ?? Number.POSITIVE_INFINITY);
    },
    'turn/start': (params) => this.send(params),
    'turn/interrupt': ({ threadId }) => this.page.api.call('POST', `/tasks/${threadId}/stop`),
    fuzzyFileSearch: (params) => this.#lookInFiles('fuzzyFileSearch', params),
    'skills/list': (params) => this.#lookInFiles('skills/list', params),
    'account/login/start': async (params) => {
      const started = (await this.#forward('account/login/start', params)) as Result<'account/login/start'>;
      this.#loginId = started.loginId;
      void this.#awaitSignIn(started.loginId);
      return started;
    },
    'account/login/cancel': (params) => {
      this.#loginId = undefined;
      return this.#forward('account/login/cancel', params);
    },
    'account/logout': (params) =>
      this.#forward('account/logout', params).finally(() => this.page.emit({ type: 'configSaved' })),
  };

  async #forward(method: Method, params: object): Promise<unknown> {
    const isOfTask = 'threadId' in params;
    const served: readonly Method[] = isOfTask ? taskMethods : backendMethods;
    if (!served.includes(method)) throw new Error(`${method} is not served in the browser.`);
    return this.page.api.call('POST', isOfTask ? `/tasks/${params.threadId}/rpc` : '/rpc', { method, params });
  }

  /** Paths in the backend's folder would mean nothing to a task with a checkout of its own. */
  async #lookInFiles(method: Method, params: object): Promise<unknown> {
    const { state } = this.page.store;
    if (state.task ? !state.task.repository : worksInFolder(state)) return this.#forward(method, params);
    if (!state.task) throw new Error('The task has no checkout yet.');
    return this.#forward(method, { ...params, threadId: state.task.id });
  }

  async #setup(): Promise<Result<'reins/setup/read'>> {
    const { api, chat } = this.page;
    return chat.store.state.setup ?? api.postSurely('/rpc', { method: 'reins/setup/read' });
  }

  #watched(threadId: string) {
    const { watched } = this.page;
    if (watched?.id !== threadId) throw new Error('That task is no longer open.');
    return watched;
  }

  async #postOnce<Answer>(path: string, body: object, idName: string): Promise<Answer> {
    const content = path + JSON.stringify(body);
    const id = this.#unsure.get(content) ?? newId();
    this.#unsure.delete(content);
    this.#underWay++;
    try {
      return await this.page.api.postSurely<Answer>(path, { ...body, [idName]: id });
    } catch (error) {
      if (error instanceof Unreachable) this.#unsure.set(content, id);
      throw error;
    } finally {
      this.#underWay--;
    }
  }

  /** A key is saved at once, and has no `loginId`. */
  async #awaitSignIn(loginId: string | undefined): Promise<void> {
    const { api, emit } = this.page;
    while (loginId && this.#loginId === loginId) {
      await sleep(signInPollMs);
      const notification = await api
        .call<Notification<'account/login/completed'> | null>('GET', '/sign-in')
        .catch(() => null);
      if (notification?.params.loginId !== loginId) continue;
      emit({ type: 'notification', notification });
      break;
    }
    emit({ type: 'configSaved' });
  }
}
