import type { Writable } from 'node:stream';
import { plainOutput } from '../client/display';
import type { Observation } from '../ledger/turn-changes';
import { currentMask } from '../masking/known-secrets';
import { MaskStream } from '../masking/mask';
import { foldersNamedIn, learnFolders } from '../masking/sources';
import { messageOf } from '../protocol/errors';
import { limits } from '../protocol/limits';
import { type Launch, runProcess } from '../sandbox/process';
import type { Profile } from '../sandbox/profile';
import { ProtectedPathWatch } from '../sandbox/take-back';
import type { CommandItem } from './command-item';
import { Gathering } from './gathering';
import { HeadAndTail } from './head-and-tail';
import { LiveOutput } from './live-output';
import type { ToolContext } from './tool';

export interface SessionOptions {
  command: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  launch: Launch;
  /** What confines it. */
  profile: Profile | null;
  terminal: boolean;
  /** Reaches the user also after the turn has ended. */
  warn(message: string): void;
}

interface View {
  context: ToolContext;
  item: CommandItem;
  live: LiveOutput;
  started: number;
  observation: Observation | undefined;
}

/** A running command. It can outlive a tool call, and a turn; each turn that attends to it shows it in an item of its own. */
export class CommandSession {
  /** Random, so that an id from before a restart finds nothing. */
  readonly id = 10_000 + Math.floor(Math.random() * 90_000);
  readonly ended: Promise<void>;
  /** Undefined while it runs, and null if it was stopped. */
  exitCode: number | null | undefined;
  /** The turn that last had an item for it. */
  shownTo: ToolContext | undefined;
  readonly #stop = new AbortController();
  /** What the model has not been sent. */
  readonly #unread = new HeadAndTail(limits.keptOutputBytes);
  /** Before anything is cut or batched, which could part a secret. */
  readonly #mask = new MaskStream(currentMask);
  readonly #output: Gathering;
  readonly #watch: ProtectedPathWatch | undefined;
  #input: Writable | undefined;
  #view: View | undefined;
  #attended = false;
  #notes: string[] = [];

  constructor(readonly options: SessionOptions) {
    const { launch, cwd, env, profile, terminal } = options;
    this.#watch = profile?.workspace.length
      ? new ProtectedPathWatch(profile, (report) => this.#report(report))
      : undefined;
    const folders = foldersNamedIn(options.command, cwd);
    this.#output = new Gathering((chunk) => {
      learnFolders(folders);
      this.#take(this.#mask.pushBytes(chunk));
    });
    const keepInput = (input: Writable) => {
      this.#input = input;
    };
    this.ended = runProcess(launch, {
      cwd,
      env,
      signal: this.#stop.signal,
      onOutput: (chunk) => this.#output.push(chunk),
      ...(terminal && { onInput: keepInput }),
    }).then(
      ({ exitCode }) => this.#exited(exitCode, exitCode === null ? 'Stopped before it finished.' : undefined),
      (error) => this.#exited(null, messageOf(error)),
    );
  }

  get itemId(): string | undefined {
    return this.#view?.item.id;
  }

  show(context: ToolContext, item: CommandItem, observation?: Observation): void {
    const live = new LiveOutput((text) => context.stream(item.id, 'item/commandExecution/outputDelta', text));
    this.shownTo = context;
    this.#view = { context, item, live, started: performance.now(), observation };
    if (!this.#unread.isEmpty) live.push(this.#unread.bytes());
  }

  type(text: string): void {
    this.#input?.write(text);
  }

  stop(): Promise<void> {
    this.#stop.abort();
    return this.ended;
  }

  /** Waits until it ends or the time is up, and returns the news for the model. If it has ended, its item comes too. */
  async attend(
    context: ToolContext,
    waitMs: number,
    outputBytes: number,
  ): Promise<{ item: CommandItem | undefined; output: string }> {
    this.#attended = true;
    const stop = () => this.#stop.abort();
    const { promise: timeUp, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, waitMs);
    context.signal.addEventListener('abort', stop);
    if (context.signal.aborted) stop();
    const wait = () => Promise.race([this.ended, timeUp]);
    await (this.options.profile ? wait() : ProtectedPathWatch.during(wait));
    clearTimeout(timer);
    context.signal.removeEventListener('abort', stop);
    this.#output.flush();
    const observation = this.#view?.observation;
    if (this.exitCode === undefined) await observation?.look();
    if (this.exitCode !== undefined) await observation?.end();
    this.#attended = false;

    const item = this.exitCode === undefined ? undefined : this.#closeView();
    // The wording that models are trained on.
    const state =
      this.exitCode === undefined
        ? `running with session ID ${this.id}`
        : `exited with code ${this.exitCode ?? 'none'}`;
    const text = plainOutput(this.#unread.bytes(outputBytes).toString());
    this.#unread.clear();
    return { item, output: [`Process ${state}\nOutput:\n${text}`, ...this.#notes.splice(0)].join('\n') };
  }

  /** Completes its item, for the turn is ending or the command has. */
  release(): void {
    const context = this.#view?.context;
    try {
      context?.record(this.#closeView());
    } catch (error) {
      // The store is failing, which ends the turn at its next write.
      console.error(messageOf(error));
    }
  }

  #take(output: Buffer): void {
    if (output.length === 0) return;
    this.#unread.push(output);
    this.#view?.live.push(output);
  }

  #exited(exitCode: number | null, note: string | undefined): void {
    this.#output.flush();
    this.#take(Buffer.from(this.#mask.end(), 'latin1'));
    this.exitCode = exitCode;
    this.#watch?.end();
    if (note) this.#notes.push(note);
    void this.#view?.observation?.end();
    if (!this.#attended) this.release();
  }

  #report(report: string): void {
    this.options.warn(report);
    this.#notes.push(report);
    // If the user made the path, their second try must not be taken back as well.
    if (!this.#attended) this.#stop.abort();
  }

  #closeView(): CommandItem | undefined {
    if (!this.#view) return undefined;
    const { item, live, started } = this.#view;
    this.#view = undefined;
    live.end();
    const running = this.exitCode === undefined;
    const note = [...this.#notes, ...(running ? ['It was still running when the turn ended.'] : [])].join('\n');
    return {
      ...item,
      status: running || this.exitCode === 0 ? 'completed' : 'failed',
      processId: running ? String(this.id) : item.processId,
      aggregatedOutput: live.kept.bytes().toString(),
      exitCode: this.exitCode ?? null,
      durationMs: Math.round(performance.now() - started),
      ...(note && { 'reins/note': note }),
    };
  }
}
