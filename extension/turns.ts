import type { AppServer } from './app-server';
import type { Sidebar } from './sidebar';

/** Follows which turns run, so that their approvals come, and Stop works, whatever state the page is in. */
export function trackTurns(server: AppServer, sidebar: Sidebar) {
  const running = new Map<string, string>();
  const subscription = server.onEvent((event) => {
    const notification = event.type === 'notification' ? event.notification : undefined;
    if (notification?.method === 'turn/started') running.set(notification.params.threadId, notification.params.turn.id);
    else if (notification?.method === 'turn/completed') running.delete(notification.params.threadId);
    else if (event.type !== 'state') return;
    else if (event.state.type === 'ready') pickUp(event.state.roots).catch(() => {});
    else if (event.state.type !== 'reconnecting') running.clear();
  });

  /** Turns go on through a reload or a cut, and a new link hears nothing of them until it asks. */
  async function pickUp(roots: string[]): Promise<void> {
    const follow = async (threadId: string) => {
      const { thread } = await server.request('thread/read', { threadId });
      const project = thread['reins/worktree']?.project ?? thread.cwd;
      const isOurs = !server.isRemote || running.has(threadId) || roots.includes(project);
      if (thread.status.type !== 'active' || !isOurs) return void running.delete(threadId);
      await server.request('thread/resume', { threadId, excludeTurns: true });
      const [turn] = (await server.request('thread/turns/list', { threadId, limit: 1, itemsView: 'notLoaded' })).data;
      if (turn?.status === 'inProgress') running.set(threadId, turn.id);
    };
    const { data } = await server.request('thread/loaded/list', {});
    await Promise.allSettled([...new Set([...data, ...running.keys()])].map(follow));
  }

  /** Stops the open thread's turn and commands, or every turn if that thread has none. */
  function stop() {
    if (sidebar.threadId) server.request('reins/command/stop', { threadId: sidebar.threadId }).catch(() => {});
    const open = [...running].filter(([threadId]) => threadId === sidebar.threadId);
    // A turn may end by itself first, which is as good.
    return Promise.allSettled(
      (open.length > 0 ? open : [...running]).map(([threadId, turnId]) =>
        server.request('turn/interrupt', { threadId, turnId }),
      ),
    );
  }

  return { stop, dispose: () => subscription.dispose() };
}
