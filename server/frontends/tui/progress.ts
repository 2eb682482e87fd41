import { counted } from '../../client/change-words';
import { modes } from '../../client/modes';
import { carryOutPrompt, endsInPlan, modeToCarryOut } from '../../client/planning';
import type { Notification } from '../../protocol/methods';
import type { Turn, TurnError } from '../../protocol/threads';
import { checklistRows, duration, type Plan, workingRows } from './status';
import type { Ui } from './ui';

/** A turn that is quicker than this, and changes nothing, needs no summary. */
const notableMs = 10_000;
const liveSteps = 6;

/** What the timeline does not hold of the running turn, and what follows its end. */
export class Progress {
  #plan: Plan = [];
  #retry: TurnError | undefined;
  #hasChanges = false;
  /** By our clock, which a remote server's may differ from. */
  #since = 0;
  #followUp = new AbortController();

  constructor(private readonly ui: Ui) {}

  /** Another thread is open, or this one has been rewound. */
  reset(): void {
    this.#followUp.abort();
    [this.#plan, this.#retry, this.#hasChanges] = [[], undefined, false];
    this.#since = (this.ui.session.running?.startedAt ?? 0) * 1000;
  }

  take({ method, params }: Notification): void {
    this.#retry = method === 'error' && params.willRetry ? params.error : undefined;
    if (method === 'turn/plan/updated') this.#plan = params.plan;
    if (method === 'turn/diff/updated') this.#hasChanges = params.diff !== '';
    if (method === 'turn/started') {
      this.reset();
      this.#since = Date.now();
    }
    if (method === 'turn/completed') this.#conclude();
  }

  rows(width: number): string[] {
    const { session } = this.ui;
    return [...checklistRows(this.#plan, width, liveSteps), ...workingRows(session, this.#retry, this.#since, width)];
  }

  #conclude(): void {
    const { session, transcript, screen } = this.ui;
    const turn = session.thread.turns.at(-1) as Turn;
    transcript.update(session.thread.turns);
    transcript.print(checklistRows(this.#plan, screen.width));
    screen.callUser();
    if (this.#hasChanges || (turn.durationMs ?? 0) >= notableMs) this.ui.attempt(() => this.#sumUp(turn));
    this.reset();
    if (session.isPlanning && endsInPlan(turn)) this.ui.attempt(() => this.#offerToCarryOut());
  }

  async #sumUp({ id: turnId, durationMs }: Turn): Promise<void> {
    const { session, transcript } = this.ui;
    const { fileCount } = await session.request('reins/changes/list', { ...session.inThread, turnId });
    const changes = fileCount > 0 ? ` · ${counted(fileCount, 'file')} changed · /diff /undo` : '';
    transcript.note(`Worked ${duration(Math.max(1000, durationMs ?? 0))}${changes}`, 'quiet');
  }

  async #offerToCarryOut(): Promise<void> {
    const { session, requests } = this.ui;
    this.#followUp = new AbortController();
    const description = `in ${modes[modeToCarryOut(session.mode)].label} mode`;
    const choices = [
      { label: 'Carry it out', description, value: true },
      { label: 'Go on planning', value: false },
    ];
    const offer = requests.offer({ title: 'Carry out the plan?', choices }, this.#followUp.signal);
    if (!(await offer.catch(() => false))) return;
    if (modeToCarryOut(session.mode) !== session.mode) await session.setMode(modeToCarryOut(session.mode));
    await session.setPlanning(false);
    this.ui.send(carryOutPrompt);
  }
}
