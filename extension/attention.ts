import * as vscode from 'vscode';
import type { AppServer } from './app-server';
import { asNotificationText } from './messages';
import type { Sidebar } from './sidebar';

/** A queued message may start the next turn at once. */
const settleMs = 500;

/** Tells a user who is looking elsewhere that a turn has ended, or has a question. Approvals announce themselves. */
export function callForAttention(server: AppServer, sidebar: Sidebar): vscode.Disposable {
  const ended = new Map<string, NodeJS.Timeout>();
  let asked = new Set<string>();

  const isSeen = (threadId: string) => sidebar.isShowing(threadId) && vscode.window.state.focused;

  async function notify(threadId: string, news: string): Promise<void> {
    if (isSeen(threadId) || !vscode.workspace.getConfiguration('reins').get('notifications')) return;
    const read = await server.request('thread/read', { threadId }).catch(() => undefined);
    if (!read || read.thread.ephemeral) return;
    const title = asNotificationText(read.thread.name ?? read.thread.preview, 50);
    if (await vscode.window.showInformationMessage(`“${title}” ${news}`, 'Open'))
      await sidebar.show({ type: 'openThread', threadId });
  }

  return server.onEvent((event) => {
    if (event.type === 'questions') {
      for (const { key, request } of event.waiting)
        if (!asked.has(key)) void notify(request.params.threadId, 'has a question.');
      asked = new Set(event.waiting.map(({ key }) => key));
    }
    if (event.type !== 'notification') return;
    const { method, params } = event.notification;
    if (method === 'turn/started') clearTimeout(ended.get(params.threadId));
    if (method !== 'turn/completed' || params.turn.status === 'interrupted' || isSeen(params.threadId)) return;
    const news = params.turn.error
      ? `has failed: ${asNotificationText(params.turn.error.message, 150)}`
      : 'has finished.';
    ended.set(params.threadId, setTimeout(notify, settleMs, params.threadId, news));
  });
}
