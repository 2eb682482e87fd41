import type { Thread } from '../../server/protocol/threads';
import { Icon } from '../controls';
import type { Hit } from './use-threads';

export const titleOf = ({ name, preview }: Thread) => name ?? preview.replace(/\s+/g, ' ').trim();

export const lastName = (path: string) => path.split(/[/\\]/).findLast(Boolean) ?? path;

/** What a row says: the title, what a search found, and how and where the thread runs. */
export function ThreadSummary({ hit: { thread, snippet }, cwd }: { hit: Hit; cwd: string }) {
  const worktree = thread['reins/worktree'];
  const project = worktree?.project ?? thread.cwd;
  const facts = [project !== cwd && lastName(project), worktree && 'worktree', thread.forkedFromId && 'fork'];
  return (
    <>
      <span className="ellipsis">{titleOf(thread)}</span>
      {snippet && (
        <span className="ellipsis thread-snippet">
          {snippet.before}
          <mark>{snippet.match}</mark>
          {snippet.after}
        </span>
      )}
      <span className="ellipsis thread-facts">
        <Activity thread={thread} />
        {facts.map((fact) => (fact ? ` · ${fact}` : '')).join('')}
      </span>
    </>
  );
}

function Activity({ thread: { status, updatedAt } }: { thread: Thread }) {
  if (status.type !== 'active') return ago(updatedAt);
  const isWaiting = status.activeFlags.length > 0;
  return (
    <span className={isWaiting ? 'thread-state waiting' : 'thread-state'}>
      <Icon name={isWaiting ? 'bell-dot' : 'loading'} spin={!isWaiting} />
      {isWaiting ? 'Waiting for you' : 'Running'}
    </span>
  );
}

function ago(time: number): string {
  const minutes = Math.floor((Date.now() / 1000 - time) / 60);
  if (minutes < 1) return 'Just now';
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  const date = new Date(time * 1000);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  return date.toLocaleDateString(undefined, { year, month: 'short', day: 'numeric' });
}
