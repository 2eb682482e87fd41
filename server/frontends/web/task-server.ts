import { randomUUID } from 'node:crypto';
import { FollowedThread } from '../../client/followed-thread';
import type { Responder } from '../../client/prompts';
import { runningTurn } from '../../client/timeline';
import { messageOf } from '../../protocol/errors';
import { untilAborted } from '../../until-aborted';
import { connect } from '../servers';
import { Repository } from './repository';
import type { Place, Runner } from './runners/runner';
import type { Holder, Slots } from './slots';
import type { TaskState } from './task-state';

const leaveLimitMs = 10_000;
/** Whoever scrolls back to the changes of an earlier turn brings the server back. */
const listedTurns = 10;

interface Run {
  thread: Promise<FollowedThread>;
  stop: AbortController;
}

/** Brings a task's app server up on demand, and lets it go again. */
export class TaskServer implements Holder {
  readonly place: Place;
  #run: Run | undefined;
  /** The end of the latest run, which the next must wait for. */
  #previous: Promise<void> = Promise.resolve();
  #users = 0;
  #usedMs = 0;

  constructor(
    private readonly state: TaskState,
    private readonly runner: Runner,
    private readonly slots: Slots,
    private readonly onTurnEndedWell: () => void,
  ) {
    this.place = { id: state.record.id, hasCheckout: state.record.repository !== null };
  }

  get isWanted(): boolean {
    return this.#run !== undefined;
  }

  get isLeaving(): boolean {
    return !this.#run;
  }

  get idleSinceMs(): number | undefined {
    return this.#run && this.#users === 0 && this.state.status === 'idle' ? this.#usedMs : undefined;
  }

  /** The server stays until the work is done. */
  async use<T>(work: (thread: FollowedThread) => Promise<T>): Promise<T> {
    this.#users++;
    try {
      this.#run ??= this.#begin();
      return await work(await this.#run.thread);
    } finally {
      this.#users--;
      this.#touch();
    }
  }

  /** Also calls off a start. A running turn is saved as interrupted. */
  rest(): Promise<void> {
    this.#run?.stop.abort(new Error('The task was stopped.'));
    this.#run = undefined;
    return this.#previous;
  }

  #touch(): void {
    this.#usedMs = Date.now();
    this.slots.review();
  }

  #begin(): Run {
    const stop = new AbortController();
    const { promise: thread, resolve, reject } = Promise.withResolvers<FollowedThread>();
    this.#previous = this.#previous.then(async () => {
      let [failure, wasUp]: [unknown, boolean] = [undefined, false];
      try {
        await this.#live(stop.signal, (followed) => {
          wasUp = true;
          resolve(followed);
        });
      } catch (error) {
        failure = stop.signal.aborted ? stop.signal.reason : error;
      }
      if (this.#run?.stop === stop) this.#run = undefined;
      const hasDied = wasUp && !stop.signal.aborted;
      const wasAtWork = hasDied && runningTurn(this.state.turns) !== undefined;
      this.state.abandonTurn();
      if (!wasUp && !stop.signal.aborted) this.state.note({ error: messageOf(failure) });
      if (hasDied) this.state.addToLog(`${messageOf(failure)}\n`);
      this.state.enter('stopped');
      this.slots.release(this);
      reject(failure);
      if (hasDied) console.error(`Task ${this.place.id}: ${messageOf(failure)}`);
      // Its store knows how far the turn got.
      if (wasAtWork) this.use(async () => {}).catch(() => {});
    });
    return { thread, stop };
  }

  /** Returns when the server has been stopped, and throws if it cannot start or dies. */
  async #live(signal: AbortSignal, onUp: (thread: FollowedThread) => void): Promise<void> {
    const { state, runner, place } = this;
    state.enter('queued');
    await this.slots.take(this, signal);
    if (!state.record.isPrepared) await this.#prepare(signal);
    state.enter('starting');
    state.save({ isAhead: true, error: null });
    const link = await runner.start(place, signal);
    const callOff = () => void link.close();
    signal.addEventListener('abort', callOff);
    try {
      signal.throwIfAborted();
      const connection = await connect('reins_web', { dial: () => link });
      connection.onSetupWarning((warning) => state.warn(warning));
      // A crash may have come between the making of the thread and its being noted here.
      const opened = await connection.request('thread/resume', { threadId: place.id }).catch((error) => {
        if (state.record.opened) throw error;
        return connection.request('thread/start', {
          'reins/id': place.id,
          cwd: state.cwd,
          ...state.record.permissions,
        });
      });
      const thread = this.#follow(new FollowedThread(connection, opened, this.#responder()));
      signal.removeEventListener('abort', callOff);
      signal.throwIfAborted();
      state.enter('up');
      this.#usedMs = Date.now();
      onUp(thread);
      await new Promise((resolve, reject) => {
        signal.addEventListener('abort', resolve);
        thread.listen({ ended: reject });
      });
      await this.#takeLeave(thread);
    } finally {
      await link.close();
    }
  }

  async #prepare(signal: AbortSignal): Promise<void> {
    const { state } = this;
    const { repository: origin, ref, setup } = state.record;
    state.note({ log: '', error: null });
    state.enter('preparing');
    const repository = new Repository(state.files.directory, origin as string);
    const commit = await repository.fetch(ref, signal);
    const log = (text: string) => state.addToLog(text);
    log(`Checking out ${commit}\n${setup ? `$ ${setup}\n` : ''}`);
    await repository.withBundle(signal, (bundle) => this.runner.prepare(this.place, { bundle, setup, log, signal }));
    state.save({ commit, isPrepared: true });
  }

  #responder(): Responder {
    const { state } = this;
    return {
      approve: (request, signal) => state.ask({ key: request.params.itemId, request }, signal),
      ask: (request, signal) => state.ask({ key: randomUUID(), request }, signal),
    };
  }

  #follow(thread: FollowedThread): FollowedThread {
    const { state } = this;
    state.adopt(thread.opened, thread.turns);
    thread.listen({
      notification: (notification) => {
        state.receive(notification, thread.opened);
        if (notification.method !== 'turn/completed') return;
        if (notification.params.turn.status === 'completed') this.onTurnEndedWell();
        this.#touch();
      },
      replaced: () => state.adopt(thread.opened, thread.turns),
    });
    return thread;
  }

  /** Keeps what a page needs, so that looking at the task does not bring its server back. */
  async #takeLeave(thread: FollowedThread): Promise<void> {
    const running = runningTurn(thread.turns);
    const leave = async () => {
      if (running) await thread.outcome(running.id, AbortSignal.abort());
      const list = (turnId?: string) =>
        thread.connection.request('reins/changes/list', { threadId: thread.id, turnId });
      const changes = await list();
      const ofTurns = changes.turnIds.slice(-listedTurns).map(async (id) => [id, await list(id)] as const);
      this.state.note({ changes, turnChanges: Object.fromEntries(await Promise.all(ofTurns)), isAhead: false });
    };
    await untilAborted(leave(), AbortSignal.timeout(leaveLimitMs));
  }
}
