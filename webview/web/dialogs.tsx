import { useState } from 'react';
import { revealInvisible, shorten } from '../../server/client/display';
import type { TaskSummary } from '../../server/protocol/web';
import { useChat } from '../context';
import { Button } from '../controls';
import { useApproval } from '../timeline/approval-card';
import { keepToken } from './api';
import { Dialog } from './dialog';
import { ProposalDialog } from './diff/proposal-dialog';
import { usePage, usePageState } from './page-context';
import { nameOf, standingOf } from './page-state';

export function Dialogs() {
  const dialog = usePageState((state) => state.dialog);
  switch (dialog?.type) {
    case 'delete':
      return <DeleteDialog task={dialog.task} />;
    case 'push':
      return <PushDialog task={dialog.task} />;
    case 'rule':
      return <RuleDialog itemId={dialog.itemId} />;
    case 'proposal':
      return <ProposalDialog itemId={dialog.itemId} />;
    case 'token':
      return <TokenDialog />;
    default:
      return null;
  }
}

function DeleteDialog({ task }: { task: TaskSummary }) {
  const page = usePage();
  async function work() {
    await page.delete(task.id);
    page.store.set({ dialog: undefined });
  }
  return (
    <Dialog title="Delete this task for good?" submit={{ label: 'Delete Task', work }}>
      <p>
        <strong>{nameOf(task)}</strong>
      </p>
      <p>
        {standingOf(task).isActive && 'It is stopped first. '}
        {task.repository
          ? 'Its checkout goes too, with every change that you have not downloaded or pushed.'
          : 'Your files stay as they are, and its changes can no longer be undone.'}
      </p>
    </Dialog>
  );
}

function PushDialog({ task }: { task: TaskSummary }) {
  const { api } = usePage();
  const [pushed, setPushed] = useState<{ branch: string; commit: string }>();
  const work = async (fields: FormData) =>
    setPushed(await api.call('POST', `/tasks/${task.id}/branch`, Object.fromEntries(fields)));
  if (pushed)
    return (
      <Dialog key="pushed" title="Pushed" closeLabel="Close">
        <p>
          The branch <code>{pushed.branch}</code> of {task.repository} is at <code>{pushed.commit.slice(0, 10)}</code>.
        </p>
      </Dialog>
    );
  return (
    <Dialog title="Push a branch" submit={{ label: 'Push', work }}>
      <p className="muted">This diff goes to {task.repository} as one commit. No other branch is moved.</p>
      <label>
        Branch
        <input
          className="text-box"
          name="name"
          required
          spellCheck={false}
          autoCapitalize="off"
          defaultValue={task.branch ?? `reins/${task.id.slice(0, 8)}`}
        />
      </label>
      <label>
        Commit message
        <textarea className="text-box" name="message" rows={4} defaultValue={shorten(task.title, 72)} />
      </label>
    </Dialog>
  );
}

function RuleDialog({ itemId }: { itemId: string }) {
  const { host } = useChat();
  const request = useApproval(itemId);
  const isLocal = usePageState((state) => state.info?.runner === 'local');
  const hasCheckout = usePageState((state) => state.task?.repository !== null);
  const words =
    request?.method === 'item/commandExecution/requestApproval' && request.params.proposedExecpolicyAmendment;
  if (!words) return null;
  const choice = (label: string, scope: 'project' | 'user') => {
    const decision = { acceptWithExecpolicyAmendment: { execpolicy_amendment: words, 'reins/scope': scope } };
    return <Button onClick={() => host.act({ type: 'decide', itemId, decision })}>{label}</Button>;
  };
  // A checkout is a project of its own, and a container has a config.toml of its own.
  const buttons = (
    <>
      {choice(hasCheckout ? 'In This Task' : 'In This Project', 'project')}
      {isLocal && choice('In All Projects', 'user')}
    </>
  );
  return (
    <Dialog title="Always allow" buttons={buttons}>
      <p>This saves a rule in config.toml for commands that start with:</p>
      <pre className="reason">{revealInvisible(words.join(' '))}</pre>
    </Dialog>
  );
}

function TokenDialog() {
  async function work(fields: FormData) {
    const given = String(fields.get('token')).trim();
    const token = URL.parse(given)?.searchParams.get('token') ?? given;
    if (!(await keepToken(token))) throw new Error('That token is refused too.');
    // This renews the cookie, without which the page could not be loaded again.
    location.replace(`${location.pathname}?${new URLSearchParams({ token })}`);
  }
  return (
    <Dialog title="Set the token" submit={{ label: 'Sign In', work }}>
      <label>
        The address that "reins web" has printed, or its token
        <input className="text-box" name="token" type="password" autoComplete="off" required />
      </label>
    </Dialog>
  );
}
