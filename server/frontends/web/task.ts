import { randomUUID } from 'node:crypto';
import { wordsOf } from '../../client/attachments';
import { shorten } from '../../client/display';
import { pathFrom } from '../../client/item-words';
import { runningTurn } from '../../client/timeline';
import { ConnectionClosed, invalidRequest, messageOf } from '../../protocol/errors';
import { limits } from '../../protocol/limits';
import { type Result, serverRequests } from '../../protocol/methods';
import { validate } from '../../protocol/validate';
import { NewTask, type PendingMessage, type TaskMessage, type taskMethods } from '../../protocol/web';
import { Refusal } from './refusal';
import { checkRefName, Repository } from './repository';
import type { Runner } from './runners/runner';
import type { Slots } from './slots';
import { TaskServer } from './task-server';
import { isDue, type TaskState } from './task-state';

const noChanges: Result<'reins/changes/list'> = {
  files: [],
  fileCount: 0,
  untracked: [],
  isUndone: false,
  turnIds: [],
  waitingTurnIds: [],
  redo: null,
};

/** How often a message is tried on a server that dies under it. */
const mostTries = 3;

/** What the user can do with a task. */
export class Task {
  readonly server: TaskServer;
  #delivering: Promise<void> = Promise.resolve();
  #isClosed = false;

  constructor(
    readonly state: TaskState,
    runner: Runner,
    private readonly slots: Slots,
  ) {
    this.server = new TaskServer(state, runner, slots, () => this.#sendQueued());
  }

  /** Takes up what was under way when the backend last ended. */
  recover(): void {
    if (this.state.record.isAhead) this.server.use(async () => {}).catch(() => {});
    this.#deliver();
  }

  /** The message is on the disk when this returns, and reaches the thread once. A `queued` one does not steer a turn. */
  send(message: TaskMessage, id: string = randomUUID(), queued = false): void {
    const { pending, title } = this.state.record;
    const isNew = !pending.some((other) => other.id === id);
    if (isNew && pending.length >= limits.web.pendingMessages)
      throw new Refusal(429, `${pending.length} messages are already waiting for this task.`);
    const isQueued = queued && (runningTurn(this.state.turns) !== undefined || pending.some(isDue));
    const entry = { id, message, error: null, isQueued };
    this.state.save({
      pending: isNew ? [...pending, entry] : pending.map((other) => (other.id === id ? entry : other)),
      title: title || shorten(wordsOf({ content: message.input }), 200),
      updatedMs: Date.now(),
    });
    this.#deliver();
  }

  discard(id: string): void {
    this.state.save({ pending: this.state.record.pending.filter((other) => other.id !== id) });
  }

  answer(key: string, answer: unknown): void {
    const prompt = this.state.prompt(key);
    if (!prompt) throw new Refusal(409, 'That no longer waits for an answer.');
    prompt.settle(validate(serverRequests[prompt.request.method].result, answer, invalidRequest));
  }

  /** Ends the turn, or takes the task out of the queue. Unsent messages are kept. */
  async stop(): Promise<void> {
    this.#holdBack('The task was stopped before this was sent.');
    const { status } = this.state;
    if (status === 'working' || status === 'waiting') await this.server.use((thread) => thread.interrupt());
    else if (status !== 'idle') await this.server.rest();
  }

  async call(method: (typeof taskMethods)[number], params: object): Promise<unknown> {
    const { record, status, cwd } = this.state;
    const isUp = status === 'idle' || status === 'working' || status === 'waiting';
    if (!isUp && method === 'reins/changes/list') {
      const ofTurn = 'turnId' in params && params.turnId;
      const known = ofTurn ? record.turnChanges[String(ofTurn)] : record.opened ? record.changes : noChanges;
      if (known) return known;
    }
    if (!record.opened && method === 'reins/thread/permissions/set') {
      const { approvalPolicy, sandbox } = validate(NewTask, params, invalidRequest);
      this.state.save({ permissions: { approvalPolicy, sandbox } });
      // A server that is starting may have been given the earlier ones.
      if (status !== 'starting') return {};
    }
    if (method === 'review/start') this.state.save({ title: record.title || 'Review' });
    else if (!record.isPrepared) throw new Refusal(409, 'The task has no checkout yet.');
    if (status === 'queued' && this.slots.isFull) throw new Refusal(503, 'The task is waiting for its turn to run.');
    if (!this.server.isWanted && this.slots.isFull)
      throw new Refusal(503, `${this.slots.size} tasks are at work, which is the limit. Try again when one has ended.`);
    const own = { ...params, threadId: record.id, roots: [cwd], cwds: [cwd] };
    return this.server.use((thread) => thread.connection.request(method, own as never));
  }

  /** `lacks` names what the patch cannot hold, in lines that git passes over. */
  async patch(): Promise<{ diff: string; lacks: string }> {
    const { files, missing } = (await this.call('reins/changes/patch', {})) as Result<'reins/changes/patch'>;
    const lacks = missing
      .map(({ path, reason }) => `Not included: ${JSON.stringify(pathFrom(this.state.cwd, path))}, as ${reason}.\n`)
      .join('');
    if (files.length === 0) throw new Refusal(409, `The task has no changes to hand over. ${lacks}`.trim());
    return { diff: files.map(({ diff }) => diff).join(''), lacks };
  }

  async pushBranch(wanted: string | null | undefined, message: string | null | undefined) {
    const { id, repository, title, branch: last } = this.state.record;
    if (!repository) throw new Refusal(409, 'This task works in the folder itself, so its changes are there already.');
    const branch = checkRefName(wanted || last || `reins/${id.slice(0, 8)}`);
    const { diff, lacks } = await this.patch();
    const { pushed } = this.state.record;
    const previous = Object.hasOwn(pushed, branch) ? pushed[branch] : undefined;
    const words = message?.trim() || shorten(title, 72) || branch;
    const copy = new Repository(this.state.files.directory, repository);
    const commit = await copy.pushBranch(branch, diff, `${words}\n\n${lacks}`.trim(), previous);
    this.state.note({ branch, pushed: { ...this.state.record.pushed, [branch]: commit } });
    return { branch, commit };
  }

  /** Unsent messages stay as they are, for the next run of the backend. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.server.rest();
    await this.#delivering;
  }

  #sendQueued(): void {
    const { pending } = this.state.record;
    const first = pending.find(({ isQueued }) => isQueued);
    if (!first) return;
    this.state.note({ pending: pending.map((each) => (each === first ? { ...each, isQueued: false } : each)) });
    this.#deliver();
  }

  #deliver(): void {
    const next = () => (this.#isClosed ? undefined : this.state.record.pending.find(isDue));
    const deliverAll = async () => {
      for (let tries = 1; next(); ) {
        let sent: ReturnType<typeof next>;
        try {
          await this.server.use(async (thread) => {
            // The list may have changed while the server came up.
            sent = next();
            if (!sent) return;
            await thread.send(sent.message, sent.id);
            this.state.note({ pending: this.state.record.pending.filter(({ id }) => id !== sent?.id) });
          });
        } catch (error) {
          const hasDied = sent && error instanceof ConnectionClosed;
          if (hasDied && tries++ < mostTries) await this.server.rest();
          else if (!this.#isClosed) this.#holdBack(sent ? messageOf(error) : 'The task did not start.', sent?.id);
        }
      }
    };
    this.#delivering = this.#delivering.then(deliverAll);
  }

  /** Marks one waiting message, or all, as not to be sent until the user says so. */
  #holdBack(reason: string, only?: string): void {
    const { pending } = this.state.record;
    const isMeant = (each: PendingMessage) => isDue(each) && (only ?? each.id) === each.id;
    if (pending.some(isMeant))
      this.state.note({ pending: pending.map((each) => (isMeant(each) ? { ...each, error: reason } : each)) });
  }
}
