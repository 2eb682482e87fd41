import { setImmediate as nextEvent } from 'node:timers/promises';
import type * as jobs from '../agent/jobs';
import type { Turn } from '../protocol/threads';
import { untilAborted } from '../until-aborted';
import type { RunningTurn } from './running-turn';

/** What a turn does before it answers any message. It is handed the agent's code, which loads at first use. */
export type Job = (agent: typeof jobs, turn: RunningTurn) => Promise<void>;

interface Owner {
  recoverChanges(): Promise<void>;
  /** Called with no wait after the last look for input, so that no message can go to a turn that will not read it. */
  ended(turn: Turn): void;
}

/** Takes a turn from its start to its one end, whether it completes, fails or is interrupted. */
export async function runTurn(turn: RunningTurn, job: Job | undefined, owner: Owner): Promise<void> {
  let failure: { error: unknown } | undefined;
  try {
    // The acknowledgement goes out first.
    await nextEvent();
    const agent = await import('../agent/jobs');
    await untilAborted(owner.recoverChanges().catch(console.error), turn.signal);
    await job?.(agent, turn);
    // Input can also arrive after the loop's last look.
    do {
      if (turn.hasInput) await agent.runAgent(turn);
      await turn.changes.end();
    } while (turn.hasInput);
  } catch (error) {
    failure = { error };
  }
  if (turn.signal.aborted) await turn.sessions.stop();
  if (failure) await turn.changes.end();
  turn.sessions.release();
  owner.ended(turn.end(failure));
}
