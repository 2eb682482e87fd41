import type { Connection } from '../../client/connection';
import { despiteCuts } from '../../client/despite-cuts';
import { FollowedThread, type TurnParams } from '../../client/followed-thread';
import { turnIdIn } from '../../client/timeline';
import type { Config } from '../../config/schema';
import type { Notification, Params } from '../../protocol/methods';
import { untilAborted } from '../../until-aborted';
import type { Invocation } from './arguments';
import { awaitRequiredServers, watchLateServers } from './mcp-servers';
import { openThread } from './open-thread';
import type { Reporter } from './reporter';
import { turnSettings } from './turn-settings';

export type Task = Pick<TurnParams, 'input' | 'outputSchema'> | Pick<Params<'review/start'>, 'target'>;

/** Opens the thread, and follows one turn of it to its end. */
export async function runTurn(
  connection: Connection,
  invocation: Invocation,
  task: Task,
  reporter: Reporter,
  signal: AbortSignal,
) {
  connection.onSetupWarning((warning) => reporter.warn(warning));
  connection.listen({ lost: (cause) => reporter.warn(`Reconnecting. ${cause}`) });
  const lateServers = watchLateServers(connection);
  const opened = await openThread(despiteCuts(connection), invocation);
  const thread = new FollowedThread(connection, opened, { approve: () => 'decline' });
  // They can come before the turn's id is known.
  const early: Notification[] = [];
  let receive: (notification: Notification) => unknown = (notification) => early.push(notification);
  thread.listen({ notification: (notification) => receive(notification) });

  const turnId = await startTurn(thread, invocation, task, reporter, signal).catch(async (error) => {
    const isOursAndEmpty = invocation.action !== 'resume' && !early.some(({ method }) => method === 'turn/started');
    if (isOursAndEmpty) await connection.request('thread/delete', { threadId: thread.id }).catch(() => {});
    throw error;
  });
  receive = (notification) => {
    const { method, params } = notification;
    if (method === 'warning') reporter.warn(params.message);
    if (turnIdIn(notification) === turnId) reporter.notification(notification);
  };
  early.forEach(receive);
  const turn = await thread.outcome(turnId, signal);
  for (const warning of lateServers()) reporter.warn(warning);
  return { turn, usage: thread.usage?.total };
}

async function startTurn(
  thread: FollowedThread,
  invocation: Invocation,
  task: Task,
  reporter: Reporter,
  signal: AbortSignal,
): Promise<string> {
  const { connection, opened, id: threadId } = thread;
  // For a thread in a worktree, `--cd` names the project that it must stay out of.
  const cwd = opened.thread['reins/worktree'] ? opened.cwd : (invocation.cd ?? opened.cwd);
  const read = await connection.requestSurely('config/read', { cwd });
  const { overrides, sandbox, asksFirst } = turnSettings(invocation, opened, read);
  const start = (turnId: string, mode: string) => {
    reporter.start({ threadId, cwd, settings: `Model ${overrides.model} from ${overrides.modelProvider}, ${mode}` });
    return turnId;
  };
  signal.throwIfAborted();
  if ('target' in task)
    return start((await connection.request('review/start', { threadId, ...task })).turn.id, 'sandbox read-only');

  if (asksFirst && sandbox !== 'read-only')
    reporter.warn('The mode is Ask First, so edits and most commands will be refused. --full-auto allows them.');
  if (invocation.roots && sandbox === 'read-only')
    reporter.warn('--add-dir makes nothing writable in a read-only sandbox. Add --sandbox workspace-write.');
  await untilAborted(awaitRequiredServers(connection, read.config as Config, cwd), signal);
  return start(await thread.send({ ...overrides, ...task, cwd }), `sandbox ${sandbox}`);
}
