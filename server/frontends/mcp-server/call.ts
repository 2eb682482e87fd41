import type { Connection } from '../../client/connection';
import { printable, revealInvisible, shorten } from '../../client/display';
import { FollowedThread } from '../../client/followed-thread';
import { answerOf, titleOf } from '../../client/item-words';
import { retryOf } from '../../client/notices';
import { latestItem } from '../../client/timeline';
import { messageOf } from '../../protocol/errors';
import type { ApprovalRequest, Notification, Result } from '../../protocol/methods';
import type { Decision } from '../../protocol/permissions';
import type { Turn } from '../../protocol/threads';
import { questionOf } from './question';

const longestQuestion = 100_000;

export interface Outcome {
  /** Missing if no thread was started. */
  threadId: string | undefined;
  content: string;
  isError: boolean;
}

export interface Question {
  text: string;
  allow(): void;
  /** `why` completes "Declined, because". */
  decline(why: string): void;
}

const brief = (text: string) => shorten(revealInvisible(text), 200);

/** One prompt, from its arrival to its result. In the newer protocol that takes several requests, one for each question. */
export class Call {
  /** What it is doing, in words. */
  activity = 'Starting';
  onActivity: (() => void) | undefined;
  questionCount = 0;
  readonly #stop = new AbortController();
  readonly #notes: string[] = [];
  readonly #questions = new Set<Question>();
  #outcome: Outcome | undefined;
  #wake = () => {};

  constructor(public threadId?: string) {}

  stop(): void {
    this.#stop.abort(new Error('The call was cancelled.'));
    // A refusal could get there before the interrupt, and the turn would go on.
    this.#questions.clear();
  }

  /** The oldest question that waits, or the end. */
  async next(): Promise<Question | Outcome> {
    for (;;) {
      const step = this.#outcome ?? this.#questions.values().next().value;
      if (step) return step;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  /** Runs the turn. Never throws, and has left the thread by the time that the outcome is known. */
  async run(connection: Connection, prompt: string, open: () => Promise<Result<'thread/start'>>): Promise<void> {
    let thread: FollowedThread | undefined;
    const stopListening = connection.onSetupWarning((warning) => this.#notes.push(`Warning: ${warning}`));
    const ending = await open()
      .then((opened) => {
        const followed: FollowedThread = new FollowedThread(connection, opened, {
          approve: (request, signal) => this.#approve(followed, request, signal),
        });
        thread = followed;
        this.threadId = followed.id;
        this.report(`Working in thread ${followed.id}`);
        followed.listen({ notification: (notification) => this.#hear(notification, opened.cwd) });
        return followed.run({ input: [{ type: 'text', text: prompt }] }, this.#stop.signal);
      })
      .then(endingOf, (error) => ({ texts: [messageOf(error)], isError: true }));
    stopListening();
    await thread?.leave();
    const content = printable([...ending.texts, ...this.#notes].filter(Boolean).join('\n\n'));
    this.#outcome = { threadId: this.threadId, content, isError: ending.isError };
    this.#wake();
  }

  report(activity: string): void {
    this.activity = brief(activity);
    this.onActivity?.();
  }

  #hear({ method, params }: Notification, cwd: string): void {
    if (method === 'item/started' && params.item.type !== 'userMessage')
      this.report(titleOf(params.item, cwd) ?? (params.item.type === 'reasoning' ? 'Thinking' : 'Writing'));
    if (method === 'error' && params.willRetry) this.report(retryOf(params));
    if (method === 'warning') this.#notes.push(`Warning: ${params.message}`);
  }

  #approve({ turns, opened: { cwd } }: FollowedThread, request: ApprovalRequest, signal: AbortSignal) {
    const item = latestItem(turns, request.params.itemId);
    if (!item || this.#stop.signal.aborted) return 'cancel';
    return new Promise<Decision>((resolve) => {
      const question: Question = {
        text: questionOf(request, item.type === 'fileChange' ? item.changes : [], cwd),
        allow: () => this.#questions.delete(question) && resolve('accept'),
        decline: (why) => {
          if (!this.#questions.delete(question)) return;
          this.#notes.push(`Declined, because ${why}: ${brief(titleOf(item, cwd) ?? '')}`);
          resolve('decline');
        },
      };
      this.#questions.add(question);
      signal.addEventListener('abort', () => this.#questions.delete(question));
      if (question.text.length > longestQuestion) question.decline('it is too long to show the user whole');
      this.#wake();
    });
  }
}

function endingOf(turn: Turn) {
  if (turn.status === 'completed')
    return { texts: [answerOf(turn) || 'The turn ended with no message.'], isError: false };
  const cause = turn.error ? `The turn failed. ${turn.error.message}` : 'The turn was interrupted.';
  return { texts: [cause, answerOf(turn)], isError: true };
}
