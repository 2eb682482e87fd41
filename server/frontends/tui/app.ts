import { labelOf, wordsOf } from '../../client/attachments';
import type { Connection } from '../../client/connection';
import { version } from '../../installation';
import { messageOf } from '../../protocol/errors';
import type { UserInput } from '../../protocol/items';
import type { Notification, Result } from '../../protocol/methods';
import { approvalOffer } from './approvals';
import { slashCommands, submit } from './commands/commands';
import { openFirstThread, startThread } from './commands/thread-commands';
import { Completions } from './controls/completions';
import { Composer } from './controls/composer';
import { Cancelled, Dialogs } from './controls/dialogs';
import { Requests } from './controls/requests';
import { Keys } from './keys';
import type { Launch } from './launch';
import { Progress } from './progress';
import { answerQuestion } from './questions';
import { Session } from './session';
import { footerRow, reconnectingRows, spinnerMs } from './status';
import { Screen } from './terminal/screen';
import { bold, dim, magenta } from './terminal/style';
import { clip, oneLine, verbatim } from './terminal/text';
import { Transcript } from './timeline/transcript';
import type { Ui } from './ui';

/** The parts of the interface, wired to each other. */
export class App implements Ui {
  readonly screen = new Screen(() => this.#frame());
  readonly transcript = new Transcript(this.screen);
  readonly dialogs = new Dialogs(this.screen);
  readonly requests = new Requests(this.screen);
  readonly session: Session;
  readonly composer: Composer;
  attachments: UserInput[];
  readonly #progress = new Progress(this);
  readonly #keys = new Keys(this);
  readonly #completions: Completions;
  readonly #warnings = new Set<string>();
  #conversations = 0;
  #tick: NodeJS.Timeout | undefined;

  constructor(
    private readonly connection: Connection,
    readonly launch: Launch,
    readonly quit: () => void,
  ) {
    this.attachments = launch.images;
    this.session = new Session(
      connection,
      {
        approve: (request, signal) => this.requests.offer(approvalOffer(request, this.session), signal),
        ask: (request, signal) => answerQuestion(request, this, signal),
      },
      {
        notification: (notification) => this.#notice(notification),
        replaced: () => this.#rewound(),
        ended: (error) => this.session.isConnected && this.#lostThread(error),
      },
      launch.roots,
    );
    this.#completions = new Completions(this.session, slashCommands);
    this.composer = new Composer(this.screen, this.#completions, (text) => submit(this, text));
    connection.listen({
      lost: (cause) => (launch.remote ? this.screen.requestRender() : this.transcript.note(cause, 'error')),
      restored: () => this.screen.requestRender(),
    });
  }

  get isConversing(): boolean {
    return this.#conversations > 0;
  }

  async start(): Promise<void> {
    const { plans, prompt, resumes, resumesLast, threadId } = this.launch;
    await openFirstThread(this);
    this.connection.onSetupWarning((warning) => this.#warn(warning));
    this.screen.start();
    if (plans) await this.session.setPlanning(true);
    if (prompt) this.send(prompt);
    if (resumes && !resumesLast && !threadId) submit(this, '/resume');
  }

  open(opened: Result<'thread/start'>, isNew = false): void {
    this.session.follow(opened, isNew);
    this.#progress.reset();
    this.#warnings.clear();
    for (const { items } of opened.thread.turns.slice(-100))
      for (const item of items) if (item.type === 'userMessage') this.composer.remember(wordsOf(item));
    this.#printThread();
  }

  redraw(): void {
    this.screen.wipe();
    this.requests.layOutAnew();
    this.#printThread();
  }

  send(text: string): void {
    const message = { text, attachments: this.attachments.splice(0) };
    const named = async () => {
      if (/\$\w/.test(text)) await this.#completions.learnSkills();
      return this.#completions.attachmentsIn(text);
    };
    this.attempt(() =>
      this.session.send(message, named).catch((error) => {
        this.composer.restore(text);
        this.attachments.unshift(...message.attachments);
        throw error;
      }),
    );
  }

  attempt(work: () => unknown): void {
    void (async () => work())()
      .catch((error) => error instanceof Cancelled || this.transcript.note(messageOf(error), 'error'))
      .finally(() => this.screen.requestRender());
  }

  async converse<T>(work: () => Promise<T>): Promise<T> {
    this.#conversations++;
    try {
      return await work();
    } finally {
      this.#conversations--;
      this.requests.unsettle();
    }
  }

  #printThread(): void {
    const { thread, settings } = this.session;
    const name = oneLine(settings.thread.name ?? '');
    const { width } = this.screen;
    const title = clip(`  ${bold('Reins')} ${dim(version)}${name && ` · ${name}`}`, width);
    this.transcript.print(['', title, ...verbatim('  ', settings.cwd, width, dim)]);
    this.transcript.show(thread.turns, settings.cwd);
  }

  #notice(notification: Notification): void {
    this.#progress.take(notification);
    if (notification.method === 'warning') this.#warn(notification.params.message);
    this.screen.requestRender();
  }

  /** The server repeats a warning that still holds. */
  #warn(text: string): void {
    if (!this.#warnings.has(text)) this.transcript.note(text, 'warning');
    this.#warnings.add(text);
  }

  #rewound(): void {
    const { thread, settings } = this.session;
    this.#progress.reset();
    this.transcript.note(`The thread has gone back${thread.turns.length > 0 ? '. It now ends:' : ' to its start.'}`);
    this.transcript.show(thread.turns, settings.cwd, 4);
  }

  #lostThread(error: Error): void {
    this.transcript.note(error.message, 'error');
    this.attempt(() => startThread(this));
  }

  #frame(): string[] {
    const { screen, session, requests, dialogs, composer, transcript } = this;
    const { width, height } = screen;
    transcript.update(session.thread.turns);
    clearTimeout(this.#tick);
    if (!session.isConnected || (session.running && !requests.current))
      this.#tick = setTimeout(() => screen.requestRender(), spinnerMs);

    const bottom = ['', ...(dialogs.isOpen ? dialogs.render(width) : this.#composerRows(width))];
    const link = session.isConnected ? [] : reconnectingRows(this.launch.remote !== undefined, width);
    const unsent = session.isConnected ? [] : session.sending.map(({ text }) => dim(clip(`› ${oneLine(text)}`, width)));
    const asks = requests.current && !dialogs.isOpen;
    const room = height - bottom.length - link.length - unsent.length;
    const state = asks
      ? requests.render(width, room, !composer.isEmpty)
      : link.length > 0
        ? []
        : this.#progress.rows(width);
    return [...transcript.liveRows(requests.current?.itemId), ...state, ...link, ...unsent, ...bottom];
  }

  #composerRows(width: number): string[] {
    const { session, composer, attachments } = this;
    const placeholder = session.running ? 'Type to steer' : 'Ask anything · @ files · / commands';
    const notice =
      (this.#keys.isAboutToQuit && 'Ctrl+C again quits') ||
      (composer.awaitsFileName && 'Type a part of the name') ||
      (composer.isShellCommand && 'Runs in a shell, outside the sandbox');
    const labels = attachments.map((part) => `[${oneLine(labelOf(part) ?? '')}]`).join(' ');
    return [
      ...(labels ? [dim(clip(`  Attached: ${labels}`, width))] : []),
      ...composer.render(width, placeholder, !this.requests.hasKeys),
      notice ? `  ${magenta(notice)}` : footerRow(session, width),
    ];
  }
}
