import type { FollowedThread } from '../../client/followed-thread';
import { answerOf } from '../../client/item-words';
import { runningTurn, turnIdIn } from '../../client/timeline';
import { messageOf } from '../../protocol/errors';
import { untilAborted } from '../../until-aborted';
import type { TurnResult } from './api';
import { OutputError, TurnFailedError, TurnInterruptedError } from './errors';
import { readInput } from './input';
import type { Input, RunOptions } from './options';
import type { Notification, TokenCounts, Turn } from './protocol';
import { readSchema, type Schema } from './schema';
import { StrictOutput } from './strict-output';

const noTokens = { totalTokens: 0, inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, reasoningOutputTokens: 0 };

function minus(whole: TokenCounts, part: TokenCounts): TokenCounts {
  const rest = { ...whole };
  for (const count of Object.keys(rest) as (keyof TokenCounts)[]) rest[count] -= part[count];
  return rest;
}

export async function untilIdle(thread: FollowedThread): Promise<void> {
  for (let turn = runningTurn(thread.turns); turn; turn = runningTurn(thread.turns))
    await thread.outcome(turn.id).catch((error) => {
      // A turn that was rewound is over too.
      if (thread.turns.some(({ id }) => id === turn?.id)) throw error;
    });
}

function formatOf(output: Schema) {
  const { json, parse } = readSchema(output);
  const strict = new StrictOutput(json);
  return { schema: strict.schema, read: async (text: string) => parse(strict.read(text)) };
}

/** One call of `run` or `stream`: its wait for the thread, its turn, and its result. */
export class Run {
  readonly #started = Promise.withResolvers<string | undefined>();
  /** Undefined if the run ends without a turn. */
  readonly turnId = this.#started.promise;
  /** Set once the thread's turn is this run's. */
  fail: ((error: unknown) => void) | undefined;
  readonly #stopped = new AbortController();
  /** What the run rejects with, whatever becomes of its turn. */
  #failure: { error: unknown } | undefined;
  readonly #warnings: string[] = [];
  #tokensBefore: TokenCounts | undefined;
  #usage: TokenCounts | undefined;

  constructor(
    private readonly thread: FollowedThread,
    private readonly options: RunOptions<Schema | undefined>,
    private readonly hear?: (notification: Notification) => void,
  ) {}

  stop(error?: Error): void {
    if (error) this.#fail(error);
    else this.#stopped.abort();
  }

  async perform(given: Input, roots: string[] | undefined, earlier: Promise<unknown>): Promise<TurnResult<unknown>> {
    const { output, signal } = this.options;
    const abort = () => this.#fail(signal?.reason);
    signal?.addEventListener('abort', abort);
    try {
      signal?.throwIfAborted();
      const format = output === undefined ? undefined : formatOf(output);
      const input = await readInput(given);
      // A message that is sent during a turn would steer it, and get neither an answer of its own nor its format.
      const isFree = earlier.then(() => untilIdle(this.thread));
      await untilAborted(isFree, this.#stopped.signal);
      const turn = await this.#follow(() =>
        this.thread.send({ input, outputSchema: format?.schema, 'reins/roots': roots }),
      );
      if (this.#failure) throw this.#failure.error;
      if (turn.status === 'failed') throw new TurnFailedError(turn);
      if (turn.status === 'interrupted') throw new TurnInterruptedError(turn);
      const text = answerOf(turn);
      const value = await format?.read(text).catch((error) => {
        throw new OutputError(messageOf(error), turn, text);
      });
      return { ...turn, text, output: value, usage: this.#usage ?? { ...noTokens }, warnings: this.#warnings };
    } finally {
      signal?.removeEventListener('abort', abort);
      this.#started.resolve(undefined);
    }
  }

  #fail(error: unknown): void {
    this.#failure ??= { error };
    this.#stopped.abort(error);
  }

  async #follow(send: () => Promise<string>): Promise<Turn> {
    this.#stopped.signal.throwIfAborted();
    this.#tokensBefore = this.thread.turns.length === 0 ? noTokens : this.thread.usage?.total;
    this.fail = (error) => this.#fail(error);
    // After a cut, the turn's notifications come before its id.
    const early: Notification[] = [];
    let take = (notification: Notification): unknown => early.push(notification);
    const stopListening = this.thread.listen({ notification: (notification) => take(notification) });
    try {
      const turnId = await send();
      this.#started.resolve(turnId);
      take = (notification) => this.#take(notification, turnId);
      early.splice(0).forEach(take);
      return await this.thread.outcome(turnId, this.#stopped.signal);
    } finally {
      this.fail = undefined;
      stopListening();
    }
  }

  #take(notification: Notification, turnId: string): void {
    const { method, params } = notification;
    const isOurs = (turnIdIn(notification) ?? turnId) === turnId;
    if (method === 'warning') this.#warnings.push(params.message);
    if (method === 'thread/tokenUsage/updated') this.#count(params.tokenUsage, isOurs);
    if (isOurs) this.hear?.(notification);
  }

  /** The difference of two totals, as the counts of single requests can be lost in a cut. */
  #count({ total, last }: Record<'total' | 'last', TokenCounts>, isOurs: boolean): void {
    // The count that follows a resume may arrive after the run has begun. After a compaction or a review, none does.
    if (!isOurs && !this.#usage) this.#tokensBefore = total;
    if (!isOurs) return;
    this.#tokensBefore ??= minus(total, last);
    this.#usage = minus(total, this.#tokensBefore);
  }
}
