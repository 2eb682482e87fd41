import { basename, dirname, join, relative, resolve } from 'node:path';
import { invalidRequest } from '../../protocol/errors';
import { isWithin, realLocation } from '../../sandbox/paths';
import type { LiveThread } from '../../threads/live-thread';
import type { App, Handlers } from '../handler';

type Maybe<T> = T | null | undefined;

/** An editor that never says that it has written must not hide a command's changes for good. */
const longestWriteMs = 10_000;
const announcedWrites = new Map<string, () => Promise<void>>();

async function open(threadId: string, app: App) {
  const thread = app.threads.load(threadId);
  const { ThreadChanges } = await import('../../threads/thread-changes');
  await thread.recoverChanges();
  return { thread, changes: new ThreadChanges(thread, app) };
}

async function select(
  params: { threadId: string; turnId?: Maybe<string>; path?: Maybe<string>; hunkId?: Maybe<string> },
  app: App,
) {
  const { thread, changes } = await open(params.threadId, app);
  if (params.hunkId && !params.path) throw invalidRequest('A hunkId needs its path.');
  const named = params.path ? resolve(thread.settings.cwd, params.path) : undefined;
  // The ledger knows a link that was made or removed by its own name, and a file edited through one by the file's.
  const own = named && join(realLocation(dirname(named)), basename(named));
  const path = own && (thread.stored.store.changes.of(thread.id, own, 0).length > 0 ? own : realLocation(own));
  return {
    thread,
    changes,
    selection: { turnId: params.turnId ?? undefined, path, hunkId: params.hunkId ?? undefined },
  };
}

/** The ledger has links resolved. A client knows its files by the working directory that it gave. */
function asNamed<T>(result: T, { settings: { cwd } }: LiveThread): T {
  const real = realLocation(cwd);
  if (real === cwd) return result;
  const isPath = (key: string, value: unknown): value is string =>
    (key === 'path' || key === 'movedFrom') && typeof value === 'string';
  return JSON.parse(JSON.stringify(result), (key, value) =>
    isPath(key, value) && isWithin(real, value) ? join(cwd, relative(real, value)) : value,
  );
}

const undoing = ({ preview, force }: { preview?: Maybe<boolean>; force?: Maybe<boolean> }) => ({
  preview: preview ?? false,
  force: force ?? false,
});

function endWrite(key: string): Promise<void> | undefined {
  const release = announcedWrites.get(key);
  announcedWrites.delete(key);
  return release?.();
}

export const changeHandlers = {
  async 'reins/changes/list'(params, app) {
    const { thread, changes, selection } = await select(params, app);
    return asNamed(await changes.list(selection), thread);
  },

  async 'reins/changes/read'(params, app) {
    const { thread, changes, selection } = await select(params, app);
    return asNamed(await changes.read(selection, selection.path ?? '', params.texts ?? false), thread);
  },

  async 'reins/changes/patch'({ threadId }, app) {
    const { thread, changes } = await open(threadId, app);
    return asNamed(await changes.patch(), thread);
  },

  async 'reins/changes/readPatch'({ threadId, turnId, itemId }, app) {
    const { thread, changes } = await open(threadId, app);
    return asNamed(changes.readPatch(turnId, itemId), thread);
  },

  'reins/changes/diff': async ({ threadId, turnId }, app) => ({
    diff: await (await open(threadId, app)).changes.diff(turnId),
  }),

  async 'reins/changes/keep'(params, app) {
    const { changes, selection } = await select(params, app);
    await changes.keep(selection);
    return {};
  },

  async 'reins/changes/undo'(params, app) {
    const { thread, changes, selection } = await select(params, app);
    return { outcome: asNamed(await changes.undo(selection, undoing(params)), thread) };
  },

  async 'reins/thread/rewind'({ threadId, itemId, restore, ...options }, app) {
    const { thread, changes } = await open(threadId, app);
    return { outcome: asNamed(await changes.rewind(itemId, restore, undoing(options)), thread) };
  },

  'reins/changes/redo': async ({ threadId }, app) => (await open(threadId, app)).changes.redo(),

  'reins/worktree/bringBack': async ({ threadId, force }, app) =>
    (await open(threadId, app)).changes.bringBack(force ?? false),

  'reins/editor/unsaved'({ paths }, { buffers }, client) {
    buffers.set(client, paths);
    return {};
  },

  'reins/editor/diagnostics'({ offered }, { diagnosticSources }, client) {
    if (offered) diagnosticSources.add(client);
    else diagnosticSources.delete(client);
    return {};
  },

  async 'reins/editor/willWrite'({ paths }, { workspaces }) {
    const key = JSON.stringify(paths);
    await endWrite(key);
    const held = workspaces.hold(paths.map(realLocation));
    const release = async () => (await held)();
    announcedWrites.set(key, release);
    setTimeout(() => announcedWrites.get(key) === release && endWrite(key), longestWriteMs);
    await held;
    return {};
  },

  async 'reins/editor/didWrite'({ paths }) {
    await endWrite(JSON.stringify(paths));
    return {};
  },
} satisfies Partial<Handlers>;
