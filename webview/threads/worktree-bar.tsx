import { useEffect, useState } from 'react';
import { counted } from '../../server/client/change-words';
import { revealInvisible } from '../../server/client/display';
import { messageOf } from '../../server/protocol/errors';
import type { Result } from '../../server/protocol/methods';
import type { Worktree } from '../../server/protocol/threads';
import { useChat } from '../context';
import { Button, Icon, IconButton, Notice } from '../controls';
import { lastName } from './thread-summary';
import './threads.css';

type Outcome = Result<'reins/worktree/bringBack'>;

const conflictsNamed = 20;

interface WorktreeBarProps {
  threadId: string;
  worktree: Worktree;
  isRunning: boolean;
}

/** Above the composer of a thread that has a worktree. Give it the thread's id as its key. */
export function WorktreeBar({ threadId, worktree, isRunning }: WorktreeBarProps) {
  const { host } = useChat();
  const [state, setState] = useState<{ isBusy?: true; outcome?: Outcome; error?: string }>({});
  const { isBusy, outcome, error } = state;
  useEffect(() => {
    if (isRunning) setState({});
  }, [isRunning]);

  async function bringBack(force: boolean) {
    if (isBusy) return;
    setState({ isBusy: true });
    try {
      setState({ outcome: await host.request('reins/worktree/bringBack', { threadId, force }) });
    } catch (failure) {
      setState({ error: messageOf(failure) });
    }
  }

  const dismiss = <IconButton icon="close" label="Dismiss" onClick={() => setState({})} />;
  const open = (target: string) => host.act({ type: 'openLink', target, cwd: worktree.path });
  const conflicts = outcome?.conflicts ?? [];
  return (
    <section className="worktree-bar" aria-label="Worktree">
      {error && (
        <Notice severity="error" action={dismiss}>
          {error}
        </Notice>
      )}
      {conflicts.length > 0 && (
        <Notice severity="warning" action={dismiss}>
          {counted(conflicts.length, 'file')} stayed in the worktree:
          <ul>
            {conflicts.slice(0, conflictsNamed).map(({ worktreePath, reason }) => (
              <li key={worktreePath}>
                <button type="button" title={worktreePath} onClick={() => open(worktreePath)}>
                  {revealInvisible(worktreePath.slice(worktree.path.length + 1))}
                </button>
                : {reason}.
              </li>
            ))}
            {conflicts.length > conflictsNamed && <li>And {conflicts.length - conflictsNamed} more.</li>}
          </ul>
          {conflicts.some(({ canForce }) => canForce) && (
            <div className="actions">
              <Button title="You can undo this in the review" onClick={() => bringBack(true)}>
                Let the Worktree Win
              </Button>
            </div>
          )}
        </Notice>
      )}
      <div className="worktree-line">
        <Icon name="git-branch" />
        <span className="ellipsis" role="status" title={worktree.path}>
          {isBusy ? 'Bringing back…' : (outcome && summaryOf(outcome)) || 'In a worktree'}
        </span>
        <Button
          disabled={isRunning}
          title={isRunning ? 'Wait for the turn to end' : `Merge its changes into ${lastName(worktree.project)}`}
          onClick={() => bringBack(false)}
        >
          Bring Back
        </Button>
      </div>
    </section>
  );
}

function summaryOf({ fileCount, conflicts }: Outcome): string | undefined {
  if (fileCount > 0) return `Brought back ${counted(fileCount, 'file')}`;
  return conflicts.length === 0 ? 'Nothing new' : undefined;
}
