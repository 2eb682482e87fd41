import type { Request } from '../../client/client';
import { limits } from '../../protocol/limits';
import type { Result } from '../../protocol/methods';
import type { Invocation } from './arguments';

export async function openThread(request: Request, invocation: Invocation): Promise<Result<'thread/start'>> {
  const { action, model, provider, ephemeral, worktree, remote, cd = process.cwd() } = invocation;
  if (action === 'start' || action === 'review')
    return request('thread/start', {
      cwd: cd,
      model,
      modelProvider: provider,
      ephemeral,
      'reins/worktree': worktree,
    });
  const threadId = await findThread(request, invocation, cd);
  // The earlier turns are needed only to catch up after a cut.
  const params = { threadId, excludeTurns: !remote };
  return action === 'fork' || ephemeral
    ? request('thread/fork', { ...params, ephemeral })
    : request('thread/resume', params);
}

async function findThread(request: Request, { thread, all }: Invocation, cwd: string): Promise<string> {
  if (thread === undefined) {
    // Unlike the list, a search leaves out empty threads.
    const { data } = await request('reins/thread/search', { query: '', limit: 1, cwd: all ? null : cwd });
    if (!data[0]) throw new Error(all ? 'There is no thread yet.' : `There is no thread in ${cwd}. Try --all.`);
    return data[0].thread.id;
  }
  if (/^[\da-f]{8}-[\da-f-]{27}$/.test(thread)) return thread;
  const { data } = await request('thread/list', { searchTerm: thread, limit: limits.pageSize });
  const [found, ...others] = data.filter(({ name }) => name === thread).map(({ id }) => id);
  if (!found) throw new Error(`No thread has the id or name "${thread}".`);
  if (others.length > 0) throw new Error(`Several threads have that name: ${[found, ...others].join(', ')}.`);
  return found;
}
