import type { Connection } from '../../client/connection';
import { FollowedThread } from '../../client/followed-thread';
import { modeOf } from '../../client/modes';
import { runningTurn } from '../../client/timeline';
import type { Changes, Thread, TurnResult, TurnStream } from './api';
import { busy } from './busy';
import { ReinsError } from './errors';
import { readInput } from './input';
import type { Input, RunOptions, Settings, UndoOptions } from './options';
import type { Notification, Result } from './protocol';
import { type Handlers, responderOf } from './responder';
import { Run, untilIdle } from './run';
import type { Infer, Schema } from './schema';
import { overridesOf } from './settings';
import { streamOf } from './stream';

type Scope = { id: string } | 'all';

/** A missing id must not be taken for all turns. */
function turnIdOf(turn: { id: string }): string {
  if (!turn?.id) throw new ReinsError('Name a turn, by the result of its run or by { id }.');
  return turn.id;
}

export class OpenThread implements Thread {
  readonly id: string;
  roots: string[] | undefined;
  readonly #followed: FollowedThread;
  readonly #connection: Connection;
  #handlers: Handlers = {};
  /** In the order of the calls. Only the first can have a turn. */
  readonly #runs = new Set<Run>();
  #lastRun: Promise<unknown> = Promise.resolve();
  #lastSteer: Promise<unknown> = Promise.resolve();
  #ending: Error | undefined;

  constructor(connection: Connection, opened: Result<'thread/start'>, onEnded: () => void) {
    this.id = opened.thread.id;
    this.#connection = connection;
    const asked = () => ({ handlers: this.#handlers, turns: this.turns, fail: this.#firstRun?.fail });
    this.#followed = new FollowedThread(connection, opened, responderOf(asked));
    this.#followed.listen({
      ended: (error) => {
        this.#ending ??= error;
        onEnded();
      },
    });
  }

  get cwd() {
    return this.#followed.opened.cwd;
  }

  get model() {
    return this.#followed.opened.model;
  }

  get mode() {
    return modeOf(this.#followed.opened);
  }

  get turns() {
    return this.#followed.turns;
  }

  get #firstRun(): Run | undefined {
    return this.#runs.values().next().value;
  }

  /** Handlers that are left out stay as they are. */
  update(opened: Result<'thread/start'>, handlers: Handlers = {}): void {
    this.#followed.opened = opened;
    Object.assign(this.#handlers, Object.fromEntries(Object.entries(handlers).filter(([, handler]) => handler)));
  }

  run<Output extends Schema | undefined>(input: Input, options: RunOptions<Output> = {}) {
    return this.#start(input, options).result;
  }

  stream<Output extends Schema | undefined>(input: Input, options: RunOptions<Output> = {}): TurnStream<Infer<Output>> {
    return streamOf((hear) => this.#start(input, options, hear));
  }

  steer(given: Input): Promise<boolean> {
    // One at a time: the server knows only its latest message again, when that comes twice after a cut.
    const [earlier, running] = [this.#lastSteer, this.#runningTurnId()];
    const steered = this.#call(async () => {
      const [input, expectedTurnId] = await Promise.all([readInput(given), running, earlier]);
      if (!expectedTurnId) return false;
      const params = { threadId: this.id, input, expectedTurnId, clientUserMessageId: crypto.randomUUID() };
      return this.#connection.requestSurely('turn/steer', params).then(
        () => true,
        (error) => (error.message.startsWith('No active turn') ? false : Promise.reject(error)),
      );
    });
    this.#lastSteer = Promise.allSettled([earlier, steered]).then(() => {});
    return steered;
  }

  interrupt(): Promise<void> {
    return this.#call(async () => {
      const turnId = await this.#runningTurnId();
      if (!turnId) return;
      await this.#followed.interrupt(turnId);
      await this.#followed.outcome(turnId);
    });
  }

  idle(): Promise<void> {
    return this.#call(async () => {
      await this.#lastRun;
      await untilIdle(this.#followed);
    });
  }

  configure(settings: Settings): Promise<void> {
    return this.#call(async () => {
      const params = { ...overridesOf(settings), threadId: this.id, excludeTurns: true };
      this.update(await this.#connection.requestSurely('thread/resume', params));
    });
  }

  changes(turn: Scope): Promise<Changes> {
    return this.#call(async () => {
      const { files, fileCount, untracked } = await this.#connection.requestSurely(
        'reins/changes/list',
        this.#in(turn),
      );
      return { files, fileCount, untracked };
    });
  }

  diff(turn: { id: string }): Promise<string> {
    return this.#call(async () => {
      const params = { threadId: this.id, turnId: turnIdOf(turn) };
      return (await this.#connection.requestSurely('reins/changes/diff', params)).diff;
    });
  }

  undo(turn: Scope, { path, preview, force }: UndoOptions = {}) {
    return this.#call(async () => {
      const params = { ...this.#in(turn), path, preview, force };
      return (await this.#connection.request('reins/changes/undo', params)).outcome;
    });
  }

  redo() {
    return this.#call(() => this.#connection.request('reins/changes/redo', { threadId: this.id }));
  }

  close(): Promise<void> {
    return busy(async () => {
      this.#ending ??= new ReinsError('The thread has been closed.');
      for (const run of this.#runs) run.stop(this.#ending);
      await this.#lastRun;
      await this.#followed.leave();
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #in(turn: Scope) {
    return { threadId: this.id, turnId: turn === 'all' ? undefined : turnIdOf(turn) };
  }

  #call<T>(work: () => Promise<T>): Promise<T> {
    return busy(() => (this.#ending ? Promise.reject(this.#ending) : work()));
  }

  /** A run that has just been asked for counts as running. */
  async #runningTurnId(): Promise<string | undefined> {
    return runningTurn(this.turns)?.id ?? this.#firstRun?.turnId;
  }

  #start<Output extends Schema | undefined>(
    input: Input,
    options: RunOptions<Output>,
    hear?: (notification: Notification) => void,
  ) {
    const run = new Run(this.#followed, options, hear);
    const earlier = this.#lastRun;
    this.#runs.add(run);
    const result = this.#call(() => run.perform(input, this.roots, earlier)).finally(() => this.#runs.delete(run));
    // The caller gets a promise of its own, so that a failure that nobody handles is still reported.
    this.#lastRun = Promise.allSettled([earlier, result]).then(() => {});
    return { result: result.then((value) => value as TurnResult<Infer<Output>>), stop: () => run.stop() };
  }
}
