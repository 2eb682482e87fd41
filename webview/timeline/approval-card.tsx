import { revealInvisible } from '../../server/client/display';
import type { ApprovalRequest } from '../../server/protocol/methods';
import type { Decision } from '../../server/protocol/permissions';
import { useChat, useChatState } from '../context';
import { Button } from '../controls';

export const useApproval = (itemId: string) =>
  useChatState((state) => state.approvals.find(({ params }) => params.itemId === itemId));

const commandChoices: [string, Decision][] = [
  ['Allow Once', 'accept'],
  ['Allow for This Thread', 'acceptForSession'],
  ['Deny', 'decline'],
];
const changeChoices: [string, Decision][] = [
  ['Apply', 'accept'],
  ['Reject', 'decline'],
];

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
  return (
    <section className="approval" aria-label="Waiting for your approval">
      <strong>{isCommand ? 'Run this command?' : 'Apply this change?'}</strong>
      {reason && <p>{revealInvisible(reason)}</p>}
      {isCommand && <p className="muted">In {revealInvisible(params.cwd)}</p>}
      <div className="actions">
        {(isCommand ? commandChoices : changeChoices).map(([label, decision], index) => (
          <Button key={label} primary={index === 0} onClick={() => host.act({ type: 'decide', itemId, decision })}>
            {isPartial && decision === 'accept' ? 'Apply Selected' : label}
          </Button>
        ))}
        {isCommand && params.proposedExecpolicyAmendment && (
          <Button onClick={() => host.act({ type: 'alwaysAllow', itemId })}>Always Allow…</Button>
        )}
        {!isCommand && <Button onClick={() => host.act({ type: 'review', itemId })}>Show Diff</Button>}
      </div>
    </section>
  );
}
