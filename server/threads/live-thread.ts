import { userMessage } from '../model/history';
import { Guard } from '../policy/guard';
import { invalidRequest } from '../protocol/errors';
import type { Thread, ThreadStatus, Turn } from '../protocol/threads';
import type { ThreadSettings } from '../store/records';
import { CommandSessions } from '../tools/command-sessions';
import { Audience } from './audience';
import type { Input } from './input';
import { Intake } from './intake';
import { type Job, runTurn } from './run-turn';
import { RunningTurn } from './running-turn';
import type { Services } from './services';
import { type Overrides, overrideSettings, settingsView } from './settings';
import { SharedThread } from './shared-thread';
import { heldBy, type StoredThread } from './stored-thread';
import type { Subscriber } from './subscriber';
import { TimelinePages } from './timeline-pages';
import { threadView, turnView, usageView } from './views';

interface Submission {
  input: Input;
  overrides?: Overrides;
  /** The overrides are for a turn of its own, and the thread keeps its settings. */
  once?: boolean | null | undefined;
  outputSchema?: object | undefined;
  /** Set if the input may only steer this turn. */
  expectedTurnId?: string;
}

/** A loaded thread: it runs one turn at a time, for whichever clients follow it. */
export class LiveThread {
  readonly audience: Audience;
  readonly sessions = new CommandSessions();
  readonly #shared: SharedThread;
  readonly #intake = new Intake();
  #running: { turn: RunningTurn; ended: Promise<void> } | undefined;
  #closed = false;

  constructor(
    readonly stored: StoredThread,
    private readonly services: Services,
    private readonly onTurnEnd: () => void,
  ) {
    this.audience = new Audience(this.id, () => this.#announceStatus());
    this.#shared = new SharedThread(stored, {
      outdated: () => this.audience.notify({ method: 'reins/thread/outdated', params: { threadId: this.id } }),
      released: () => this.#announceStatus(),
    });
  }

  get id(): string {
    return this.stored.record.id;
  }

  get settings(): ThreadSettings {
    return this.stored.record.settings;
  }

  get isRunning(): boolean {
    return this.#running !== undefined;
  }

  get status(): ThreadStatus {
    return this.#running || this.#shared.isHeldElsewhere
      ? { type: 'active', activeFlags: this.audience.waitingFlags }
      : { type: 'idle' };
  }

  /** For work beside a turn. The secrets in the thread's own folders are known once this returns. */
  guard(cwd = this.settings.cwd): Guard {
    const settings = { ...this.settings, cwd };
    const running = cwd === this.settings.cwd ? this.#running?.turn.guard : undefined;
    return (running ?? new Guard({ settings, config: this.services.config.read(settings) })).glance();
  }

  /** The timeline at this moment, to which the notifications from now on apply. */
  pages(): TimelinePages {
    if (!this.#running) this.#shared.catchUp();
    return new TimelinePages(this.stored.store, this.id, this.#running?.turn.recorder.openItems());
  }

  view(includeTurns: boolean): Thread {
    const pages = this.pages();
    return threadView(this.stored.record, this.status, includeTurns ? pages.whole() : []);
  }

  /** Takes the snapshot before the subscriber joins, so that it hears of nothing that the snapshot holds already. */
  resume(subscriber: Subscriber, overrides: Overrides, includeTurns: boolean): Thread {
    const holder = this.#running ? undefined : this.#shared.catchUp();
    if (!holder) this.configure(overrides);
    const thread = this.view(includeTurns);
    for (const notification of this.#running?.turn.state.values() ?? []) subscriber.notify(notification);
    const { usage } = this.stored.record;
    const turnId = !this.#running && this.stored.store.turns.last(this.id)?.id;
    if (turnId && usage.last)
      subscriber.notify({
        method: 'thread/tokenUsage/updated',
        params: { threadId: this.id, turnId, tokenUsage: usageView(usage, usage.last) },
      });
    this.audience.rejoin(subscriber);
    if (holder) subscriber.notify({ method: 'warning', params: { threadId: this.id, message: heldBy(holder) } });
    return thread;
  }

  configure(overrides: Overrides): void {
    if (Object.values(overrides).every((value) => value == null)) return;
    const before = this.settings;
    this.write(() => this.stored.update({ settings: this.#override(overrides) }));
    this.#announceSettings(before);
  }

  /** Starts a turn, or steers the running one. The input is saved when this returns. */
  async submit(
    { input, overrides = {}, once, outputSchema, expectedTurnId }: Submission,
    subscriber: Subscriber,
  ): Promise<Turn> {
    // A turn that is stopping would never answer.
    while (this.#running?.turn.signal.aborted) await this.#running.ended;
    const takenBy = this.#intake.turnThatHas(input);
    const repeated = takenBy && this.stored.store.turns.get(this.id, takenBy);
    if (repeated) return turnView(repeated, 'notLoaded');
    if (once) this.requireIdle();
    const steered = this.#running?.turn;
    if (expectedTurnId !== undefined && expectedTurnId !== steered?.recorder.stored.id)
      throw invalidRequest(`No active turn with id ${expectedTurnId}`);
    this.#intake.requireRoom(steered);
    const before = this.settings;
    const { turn, announceInput } = this.write(() => {
      const overridden = this.#override(overrides);
      const settings = once ? this.settings : overridden;
      this.stored.update({ settings, preview: this.stored.record.preview || input.preview, updatedMs: Date.now() });
      const turn = steered ?? this.#addTurn(subscriber, outputSchema, once ? overridden : undefined);
      return { turn, announceInput: turn.recorder.saveInput(input) };
    });
    this.#intake.note(input, turn);
    this.audience.join(subscriber);
    this.#announceSettings(before);
    if (!steered) this.#launch(turn, undefined);
    announceInput();
    return turnView(turn.recorder.stored, 'notLoaded');
  }

  /** Starts a turn that answers no message. A message that comes during it is answered at its end. */
  begin(job: Job, preview: string, subscriber: Subscriber): Turn {
    this.requireIdle();
    const turn = this.write(() => {
      this.stored.update({ preview: this.stored.record.preview || preview, updatedMs: Date.now() });
      return this.#addTurn(subscriber, undefined);
    });
    this.audience.join(subscriber);
    this.#launch(turn, job);
    return turnView(turn.recorder.stored, 'notLoaded');
  }

  interrupt(turnId: string): void {
    if (this.#running?.turn.recorder.stored.id === turnId) {
      this.#running.turn.interrupt();
      return;
    }
    const holder = this.#running ? undefined : this.#shared.catchUp();
    throw invalidRequest(holder ? `${heldBy(holder)} Stop it there.` : `No active turn with id ${turnId}`);
  }

  /** Stops a running turn first. */
  async revert(beforeTurnId: string): Promise<void> {
    const find = () => {
      const turn = this.stored.store.turns.get(this.id, beforeTurnId);
      if (!turn) throw invalidRequest(`Turn not found: ${beforeTurnId}`);
      return turn;
    };
    find();
    await this.stop();
    this.requireIdle();
    this.write(() => this.stored.dropTurnsFrom(find().key));
    this.announceReverted();
  }

  announceReverted(): void {
    this.audience.notify({ method: 'thread/reverted', params: { threadId: this.id } });
  }

  /** Adds to what the model reads with its next request. Call it inside `write`. */
  tellModel(text: string | undefined): void {
    const last = text && this.stored.store.turns.last(this.id);
    if (!last) return;
    if (this.#running) this.#running.turn.recorder.queueNote(userMessage(text));
    else this.stored.extendHistory(last.key, [userMessage(text)]);
    this.stored.update({});
  }

  /** Puts right what a dead process left of a patch or a command. */
  async recoverChanges(): Promise<void> {
    await this.services.journal.recover();
    if (!this.stored.record.ephemeral) await this.services.workspaces.recover(this.id, () => this.guard().survey());
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.stop();
    this.#shared.close();
  }

  /** Ends the running turn and all of the thread's commands. */
  async stop(): Promise<void> {
    this.#running?.turn.interrupt();
    await this.#running?.ended;
    await this.sessions.stop();
  }

  requireIdle(): void {
    if (this.#running) throw invalidRequest('A turn is running. Wait for it to end, or stop it.');
  }

  /** A transaction in which this process is the thread's only writer. */
  write<T>(work: () => T): T {
    if (this.#closed) throw invalidRequest(`The thread is being closed: ${this.id}`);
    return this.#running ? this.stored.write(work) : this.#shared.write(work);
  }

  /** The thread's next settings. A running turn that has its own heeds the change too. */
  #override(overrides: Overrides): ThreadSettings {
    const turn = this.#running?.turn;
    if (turn?.ownSettings) turn.ownSettings = overrideSettings(turn.ownSettings, overrides, this.services.config);
    return overrideSettings(this.settings, overrides, this.services.config);
  }

  #addTurn({ name }: Subscriber, outputSchema: object | undefined, ownSettings?: ThreadSettings): RunningTurn {
    const { stored: thread, audience, services } = this;
    const record = thread.addTurn(name);
    return new RunningTurn({ thread, audience, services, sessions: this.sessions }, record, outputSchema, ownSettings);
  }

  #launch(turn: RunningTurn, job: Job | undefined): void {
    const owner = { recoverChanges: () => this.recoverChanges(), ended: (view: Turn) => this.#ended(view) };
    this.#running = { turn, ended: runTurn(turn, job, owner) };
    this.#announceStatus();
    this.audience.notify({
      method: 'turn/started',
      params: { threadId: this.id, turn: turnView(turn.recorder.stored, 'notLoaded') },
    });
  }

  #ended(turn: Turn): void {
    this.#running = undefined;
    this.#shared.markShown();
    this.#announceStatus();
    this.audience.notify({ method: 'turn/completed', params: { threadId: this.id, turn } });
    this.onTurnEnd();
  }

  /** So that no client goes on showing a stricter mode than the one that holds. */
  #announceSettings(before: ThreadSettings): void {
    const threadSettings = settingsView(this.settings);
    if (JSON.stringify(threadSettings) !== JSON.stringify(settingsView(before)))
      this.audience.notify({ method: 'thread/settings/updated', params: { threadId: this.id, threadSettings } });
  }

  #announceStatus(): void {
    this.audience.notify({ method: 'thread/status/changed', params: { threadId: this.id, status: this.status } });
  }
}
