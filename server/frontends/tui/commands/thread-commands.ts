import { shorten } from '../../../client/display';
import { modes } from '../../../client/modes';
import { limits } from '../../../protocol/limits';
import type { Ui } from '../ui';

const listedThreads = 100;

/** Our own server's turn would go on unseen, with nobody to answer it. A remote one may have other clients. */
export function requireIdle({ session, launch }: Ui): void {
  if (session.running && !launch.remote) throw new Error('A turn is running. Wait for it, or stop it with Esc.');
}

export async function openFirstThread(ui: Ui): Promise<void> {
  const { request } = ui.session;
  const { settings, directory: cwd, resumesLast } = ui.launch;
  const latest = resumesLast && (await request('reins/thread/search', { query: '', cwd, limit: 1 })).data[0];
  if (resumesLast && !latest) throw new Error('There is no thread to resume in this directory.');
  const threadId = latest ? latest.thread.id : ui.launch.threadId;
  if (threadId) ui.open(await request('thread/resume', { threadId, ...settings }));
  else ui.open(await request('thread/start', { ...settings, cwd }), true);
}

/** It has the model and the mode of the open one, but Full Access is chosen anew for each thread. */
export async function startThread(ui: Ui): Promise<void> {
  const { request, settings, mode } = ui.session;
  const { model, modelProvider, approvalPolicy, reasoningEffort } = settings;
  const permissions = mode === 'fullAccess' ? {} : { approvalPolicy, sandbox: modes[mode].sandbox };
  const config = reasoningEffort ? { model_reasoning_effort: reasoningEffort } : undefined;
  const cwd = settings.thread['reins/worktree']?.project ?? settings.cwd;
  ui.open(await request('thread/start', { cwd, model, modelProvider, config, ...permissions }), true);
}

function age(seconds: number): string {
  const minutes = Math.max(0, Math.floor((Date.now() / 1000 - seconds) / 60));
  if (minutes < 60) return minutes === 0 ? 'just now' : `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 24 / 60)} days ago`;
}

export async function resume(ui: Ui, words: string): Promise<void> {
  requireIdle(ui);
  const { request, settings, thread: open } = ui.session;
  const cwd = settings.thread['reins/worktree']?.project ?? settings.cwd;
  async function find(text: string) {
    const query = text.slice(0, limits.searchChars);
    const { data } = await request('reins/thread/search', { query, cwd, limit: listedThreads });
    return data.map(({ thread, snippet }) => ({
      label: shorten(thread.name ?? thread.preview, Math.max(20, Math.floor(ui.screen.width * 0.55))),
      description: `${age(thread.updatedAt)}${snippet ? ` · ${snippet.before}${snippet.match}${snippet.after}` : ''}`,
      value: thread.id,
    }));
  }
  const threadId = await ui.dialogs.search('Resume a thread', find, words);
  if (threadId !== open.id) ui.open(await request('thread/resume', { threadId }));
}

export async function fork(ui: Ui): Promise<void> {
  requireIdle(ui);
  const { request, inThread, thread } = ui.session;
  if (thread.turns.length === 0) throw new Error('The thread is empty, so there is nothing to fork.');
  ui.open(await request('thread/fork', inThread));
  ui.transcript.note('This is a copy. The first thread stays as it was.');
}
