import { hasAnswer } from '../../server/client/item-summaries';
import { modes } from '../../server/client/modes';
import { carryOutPrompt, endsInPlan, modeToCarryOut } from '../../server/client/planning';
import type { Turn, TurnError } from '../../server/protocol/threads';
import { currentMode } from '../chat-state';
import { useChat, useChatState } from '../context';
import { Button, Icon, Notice } from '../controls';
import { QuestionCard } from './questions';

/** What ends a turn: its checklist, what it waits for, or how it ended if not in an answer. */
export function TurnEnd({ turn }: { turn: Turn }) {
  const { id, status, error } = turn;
  const isLast = useChatState((state) => state.thread?.turns.at(-1)?.id === id);
  return (
    <>
      <Checklist turnId={id} />
      {status === 'inProgress' && <Progress />}
      {status === 'failed' && error && <Failure error={error} />}
      {(status === 'interrupted' || (status === 'completed' && !hasAnswer(turn))) && (
        <p className="turn-status">
          <Icon name={status === 'completed' ? 'info' : 'debug-stop'} />
          {status === 'completed' ? 'The model gave no answer.' : `Stopped. ${error?.message ?? ''}`}
        </p>
      )}
      {status === 'interrupted' && error && isLast && <Continue />}
      {isLast && endsInPlan(turn) && <CarryOut />}
    </>
  );
}

const steps = {
  completed: { icon: 'pass', word: 'Done' },
  inProgress: { icon: 'arrow-circle-right', word: 'Under way' },
  pending: { icon: 'circle-large-outline', word: 'To do' },
};

function Checklist({ turnId }: { turnId: string }) {
  const plan = useChatState(({ plan }) => (plan?.turnId === turnId ? plan.plan : undefined));
  if (!plan?.length) return null;
  return (
    <ol className="checklist" aria-label="Checklist">
      {plan.map(({ step, status }) => (
        <li key={step} className={`turn-status step ${status}`} aria-label={`${steps[status].word}: ${step}`}>
          <Icon name={steps[status].icon} />
          {step}
        </li>
      ))}
    </ol>
  );
}

function Progress() {
  const retry = useChatState((state) => state.retry);
  const threadId = useChatState((state) => state.threadId);
  const questions = useChatState((state) => state.questions).filter(
    ({ request }) => request.params.threadId === threadId,
  );
  const waiting =
    useChatState((state) => state.approvals.some(({ params }) => params.threadId === threadId)) || questions.length > 0;
  return (
    <>
      {questions.map((question) => (
        <QuestionCard key={question.key} question={question} />
      ))}
      <div role="status">
        <p className="turn-status">
          <Icon name={waiting ? 'bell-dot' : 'loading'} spin={!waiting} />
          {waiting ? 'Waiting for you' : (retry?.message ?? 'Working')}
        </p>
        {retry && <p className="retry-cause">{retry.additionalDetails}</p>}
      </div>
    </>
  );
}

const afterCrash =
  'Reins closed while you were working. Continue where you left off. Your last step may not have finished, so check what it did before you repeat it.';

/** Only a crash leaves an interrupted turn with an error. Nothing goes on until the user says so. */
function Continue() {
  const { sender } = useChat();
  return (
    <div className="actions carry-out">
      <Button primary onClick={() => sender.send({ text: afterCrash, attachments: [] })}>
        Continue
      </Button>
    </div>
  );
}

function CarryOut() {
  const { sender } = useChat();
  const current = useChatState(currentMode);
  const mode = modeToCarryOut(current);
  function carryOut() {
    if (mode !== current) sender.setMode(mode);
    sender.setPlanning(false);
    sender.send({ text: carryOutPrompt, attachments: [] });
  }
  return (
    <div className="actions carry-out">
      <Button primary onClick={carryOut}>
        Carry Out the Plan
      </Button>
      <span className="muted">in {modes[mode].label} mode</span>
    </div>
  );
}

function Failure({ error }: { error: TurnError }) {
  const chat = useChat();
  const fixable = error.codexErrorInfo === 'unauthorized' || error.codexErrorInfo === 'modelNotFound';
  return (
    <Notice severity="error">
      {error.message}
      {fixable && (
        <div className="actions">
          <Button onClick={() => chat.show('setup')}>Connect a Model</Button>
        </div>
      )}
    </Notice>
  );
}
