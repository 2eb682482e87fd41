import { resolve } from 'node:path';
import { invalidRequest } from '../../protocol/errors';
import type { Result } from '../../protocol/methods';
import type { Thread } from '../../protocol/threads';
import type { ThreadRecord } from '../../store/records';
import type { LiveThread } from '../../threads/live-thread';
import type { Subscriber } from '../../threads/subscriber';
import { pageSize } from '../../threads/timeline-pages';
import { type App, type Handlers, pageFrom } from '../handler';

function opened({ settings }: LiveThread, thread: Thread): Result<'thread/start'> {
  const { model, modelProvider, cwd, approvalPolicy, sandbox, effort } = settings;
  return {
    thread,
    model,
    modelProvider,
    cwd,
    approvalPolicy,
    sandbox,
    approvalsReviewer: 'user',
    reasoningEffort: effort ?? null,
  };
}

function warnOfIgnoredConfig({ settings }: LiveThread, { config }: App, client: Subscriber): void {
  for (const { name: path, ignored: details } of config.layers(settings)) {
    if (details)
      client.notify({
        method: 'configWarning',
        params: { summary: `${path} is ignored, because the project is not trusted.`, details, path },
      });
  }
}

function parseCursor(cursor: string) {
  const [, time, id] = /^(\d+)\/(.+)$/.exec(cursor) ?? [];
  if (!id) throw invalidRequest(`Invalid cursor: ${cursor}`);
  return { time: Number(time), id };
}

const directoriesOf = (cwd: string | string[] | null | undefined) =>
  cwd ? [cwd].flat().map((directory) => resolve(directory)) : undefined;

/** `found` holds one more than `size` if there is another page. */
function cursorAfter(found: ThreadRecord[], size: number, sortBy: 'createdMs' | 'updatedMs') {
  const last = found.length > size ? found[size - 1] : undefined;
  return last ? `${last[sortBy]}/${last.id}` : null;
}

export const threadHandlers = {
  'thread/start'({ ephemeral, 'reins/worktree': inWorktree, ...overrides }, app, client) {
    const answer = (live: LiveThread) => {
      warnOfIgnoredConfig(live, app, client);
      return opened(live, live.view(false));
    };
    if (!inWorktree) return answer(app.threads.start(overrides, ephemeral ?? false, client));
    if (ephemeral)
      throw invalidRequest('An ephemeral thread leaves nothing on the disk, so it cannot have a worktree.');
    return app.threads.startInWorktree(overrides, client).then(answer);
  },

  'thread/resume'({ threadId, excludeTurns, ...overrides }, { threads }, client) {
    const live = threads.load(threadId);
    return { ...opened(live, live.resume(client, overrides, !excludeTurns)), ...live.pages().latestCursors() };
  },

  'thread/fork'({ threadId, lastTurnId, ephemeral, excludeTurns, ...overrides }, { threads }, client) {
    const live = threads.fork(threadId, lastTurnId ?? undefined, overrides, ephemeral ?? false, client);
    return opened(live, live.view(!excludeTurns));
  },

  'thread/read': ({ threadId, includeTurns }, { threads }) => ({
    thread: threads.read(threadId, includeTurns ?? false),
  }),
  'thread/turns/list': (params, { threads }) => threads.pages(params.threadId).turns(params),
  'thread/items/list': (params, { threads }) => threads.pages(params.threadId).items(params),
  'thread/loaded/list': (params, { threads }) => pageFrom(threads.loaded.ids, params),
  'thread/unsubscribe': ({ threadId }, { threads }, client) => ({
    status: threads.loaded.unsubscribe(threadId, client),
  }),

  'thread/list'(params, { threads, stores }) {
    const { cursor, limit, sortKey, sortDirection, cwd, modelProviders, archived, searchTerm, sourceKinds } = params;
    // Ignoring these would pass every thread off as another's sub-agent.
    const wantsSubAgents = sourceKinds?.length && sourceKinds.every((kind) => kind.startsWith('subAgent'));
    if (wantsSubAgents || params.parentThreadId || params.ancestorThreadId || params.sectionId)
      return { data: [], nextCursor: null };
    const size = pageSize(limit);
    const sortBy = (sortKey ?? 'created_at') === 'created_at' ? 'createdMs' : 'updatedMs';
    const found = stores.durable.threads.list({
      sortBy,
      ascending: sortDirection === 'asc',
      after: cursor ? parseCursor(cursor) : undefined,
      limit: size + 1,
      archived: archived ?? false,
      directories: directoriesOf(cwd),
      providers: modelProviders?.length ? modelProviders : undefined,
      search: searchTerm ?? undefined,
      only: params.includedThreadIds ?? undefined,
      without: params.excludedThreadIds ?? undefined,
    });
    return {
      data: found.slice(0, size).map((record) => threads.listed(record)),
      nextCursor: cursorAfter(found, size, sortBy),
    };
  },

  async 'reins/thread/search'({ query, cursor, limit, cwd, archived }, { threads, stores }) {
    const size = pageSize(limit);
    const found = await stores.durable.search.find({
      text: query,
      after: cursor ? parseCursor(cursor) : undefined,
      limit: size + 1,
      archived: archived ?? false,
      directories: directoriesOf(cwd),
    });
    // Whoever has opened the list may search next.
    threads.indexSoon();
    const records = found.map(({ record }) => record);
    return {
      data: found.slice(0, size).map(({ record, snippet }) => ({ thread: threads.listed(record), snippet })),
      nextCursor: cursorAfter(records, size, 'updatedMs'),
    };
  },

  'thread/name/set'({ threadId, name }, { threads }) {
    threads.rename(threadId, name);
    return {};
  },

  async 'thread/archive'({ threadId }, { threads }) {
    await threads.archive(threadId, true);
    return {};
  },

  async 'thread/unarchive'({ threadId }, { threads }) {
    await threads.archive(threadId, false);
    return { thread: threads.read(threadId, false) };
  },

  async 'thread/delete'({ threadId }, { threads }) {
    await threads.delete(threadId);
    return {};
  },

  async 'thread/revert'({ threadId, beforeTurnId }, { threads }) {
    const live = threads.load(threadId);
    await live.revert(beforeTurnId);
    return { thread: live.view(false), ...live.pages().latestCursors() };
  },

  'reins/thread/permissions/set'({ threadId, ...overrides }, { threads }) {
    const thread = threads.load(threadId);
    thread.configure(overrides);
    return { approvalPolicy: thread.settings.approvalPolicy, sandbox: thread.settings.sandbox };
  },
} satisfies Partial<Handlers>;
