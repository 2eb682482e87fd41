import { type Connection, MessageType, ShowMessageNotification } from 'vscode-languageserver';
import { counted } from '../../client/change-words';
import { revealInvisible, shorten } from '../../client/display';
import { answerOf } from '../../client/item-words';
import type { Task } from '../../client/language';
import type { Params } from '../../protocol/methods';
import type { Harness, Outcome } from './harness';

const longestReport = 600;

/** Some editors make a link that runs a command out of `[text](…)`. */
const line = (text: string, length: number) => shorten(revealInvisible(text), length).replaceAll('](', '] (');

export const tell = (connection: Connection, type: MessageType, text: string) =>
  connection.sendNotification(ShowMessageNotification.type, { type, message: line(text, longestReport) });

/** Each task has a new thread, and the server would repeat its warnings for every one. */
export function warningOnce(connection: Connection): (warning: string) => void {
  const told = new Set<string>();
  return (warning) => {
    if (!told.has(warning)) void tell(connection, MessageType.Warning, warning);
    told.add(warning);
  };
}

/** Tasks and reviews for an editor that has no sidebar: shown as progress, and reported in a message. */
export class OwnTurns {
  #isBusy = false;

  constructor(
    private readonly connection: Connection,
    private readonly harness: Harness,
  ) {}

  /** True if the turn finished, and changed files. */
  async perform(cwd: string, roots: string[], { text, attachments }: Task): Promise<boolean> {
    const input = [{ text }, ...attachments].map(({ text }) => ({ type: 'text' as const, text }));
    const { threadId, turn, declined } = await this.#run(cwd, text, (threadId) =>
      this.harness.request('turn/start', { threadId, input, 'reins/roots': roots }),
    );
    const { fileCount } = await this.harness.request('reins/changes/list', { threadId, turnId: turn.id });
    const sentences = [
      turn.status === 'interrupted' && 'Stopped.',
      `Reins changed ${counted(fileCount, 'file')}.`,
      declined > 0 && `It was refused ${counted(declined, 'action')} that would need your approval.`,
      turn.error?.message ?? answerOf(turn),
    ];
    const type = turn.error ? MessageType.Error : declined > 0 ? MessageType.Warning : MessageType.Info;
    await tell(this.connection, type, sentences.filter(Boolean).join(' '));
    return turn.status === 'completed' && fileCount > 0;
  }

  async review(cwd: string, target: Params<'review/start'>['target']): Promise<void> {
    const { turn } = await this.#run(cwd, 'Reviewing', (threadId) =>
      this.harness.request('review/start', { threadId, target }),
    );
    if (turn.error) throw new Error(turn.error.message);
    const report = turn.items.findLast((item) => item.type === 'exitedReviewMode');
    const count = counted(report?.['reins/findings'].length ?? 0, 'finding');
    const text =
      turn.status === 'completed' ? `${count}. ${report?.review.split('\n\n')[0]}` : 'The review was stopped.';
    await tell(this.connection, MessageType.Info, text);
  }

  /** One at a time, so that a second click does not set two agents on the same lines. */
  async #run(cwd: string, title: string, begin: Parameters<Harness['run']>[2]): Promise<Outcome> {
    if (this.#isBusy) throw new Error('Reins is still at work on the last task.');
    this.#isBusy = true;
    let progress: { done(): void } | undefined;
    try {
      const reporter = await this.connection.window.createWorkDoneProgress();
      progress = reporter;
      const stop = new AbortController();
      reporter.token.onCancellationRequested(() => stop.abort());
      reporter.begin('Reins', undefined, line(title, 100), true);
      const report = (activity: string) => reporter.report(line(activity, 200));
      return await this.harness.run(cwd, { signal: stop.signal, report }, begin);
    } finally {
      this.#isBusy = false;
      progress?.done();
    }
  }
}
