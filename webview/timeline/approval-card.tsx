import { revealInvisible } from '../../server/client/display';
import type { ApprovalRequest } from '../../server/protocol/methods';
import type { Decision } from '../../server/protocol/permissions';
import { useChat, useChatState } from '../context';
import { Button } from '../controls';

export const useApproval = (itemId: string) =>
  useChatState((state) => state.approvals.find(({ params }) => params.itemId === itemId));

/** A waiting request, under its item. None of its buttons ever takes the focus by itself. */
export function ApprovalCard({
  request: { method, params },
  isPartial,
}: {
  request: ApprovalRequest;
  isPartial?: boolean;
}) {
  const { host } = useChat();
  const { itemId, reason } = params;
  const isCommand = method === 'item/commandExecution/requestApproval';
  const decide = (decision: Decision) => () => host.act({ type: 'decide', itemId, decision });
  return (
    <section className="approval" aria-label="Waiting for your approval">
      <strong>{isCommand ? 'Run this command?' : 'Apply this change?'}</strong>
      {reason && <p>{revealInvisible(reason)}</p>}
      {isCommand && <p className="muted">In {revealInvisible(params.cwd)}</p>}
      {isCommand ? (
        <div className="actions">
          <Button primary onClick={decide('accept')}>
            Allow Once
          </Button>
          <Button onClick={decide('decline')}>Deny</Button>
          <Button onClick={decide('acceptForSession')}>Allow for This Thread</Button>
          {params.proposedExecpolicyAmendment && (
            <Button onClick={() => host.act({ type: 'alwaysAllow', itemId })}>Always Allow…</Button>
          )}
        </div>
      ) : (
        <div className="actions">
          <Button primary onClick={decide('accept')}>
            {isPartial ? 'Apply Selected' : 'Apply'}
          </Button>
          <Button onClick={decide('decline')}>Reject</Button>
          <Button onClick={() => host.act({ type: 'review', itemId })}>Show Diff</Button>
        </div>
      )}
    </section>
  );
}
