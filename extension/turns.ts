import type { ServerProcess } from './server-process';
import type { Sidebar } from './sidebar';

/** Follows which turns run, so that Stop works from the command palette whatever state the page is in. */
export function trackTurns(server: ServerProcess, sidebar: Sidebar) {
  const running = new Map<string, string>();
  const subscription = server.onEvent((event) => {
    const notification = event.type === 'notification' ? event.notification : undefined;
    if (notification?.method === 'turn/started') running.set(notification.params.threadId, notification.params.turn.id);
    else if (notification?.method === 'turn/completed') running.delete(notification.params.threadId);
    else if (event.type === 'state' && event.state.type !== 'ready') running.clear();
  });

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
