/// <reference lib="esnext.disposable" preserve="true" />
/// <reference lib="es2018" preserve="true" />
import type {
  ForkOptions,
  Input,
  ListOptions,
  RunOptions,
  Settings,
  StartOptions,
  ThreadOptions,
  UndoOptions,
} from './options';
import type {
  Method,
  Mode,
  Notification,
  Params,
  Result,
  Thread as ThreadInfo,
  TokenCounts,
  Turn,
  UndoOutcome,
} from './protocol';
import type { Infer, Schema } from './schema';

/** A connection to a server. It keeps the process alive only while one of its calls is under way. */
export interface Reins extends AsyncDisposable {
  startThread(options?: StartOptions): Promise<Thread>;
  /** Callbacks are not stored with a thread, so give them again. A thread that is open already is returned itself. */
  resumeThread(id: string, options?: ThreadOptions): Promise<Thread>;
  /** Copies the conversation into a new thread. Both work on the same files, unless `cwd` says otherwise. */
  forkThread(id: string, options?: ForkOptions): Promise<Thread>;
  /** The stored threads, the newest first, without their turns. */
  listThreads(options?: ListOptions): AsyncIterable<ThreadInfo>;
  /** Any method of the protocol. It is not sent again after a cut. */
  request<M extends Method>(method: M, params: Params<M>): Promise<Result<M>>;
  /** A spawned server interrupts its turns and has ended when this resolves. A remote one goes on with them. */
  close(): Promise<void>;
}

export interface Thread extends AsyncDisposable {
  readonly id: string;
  readonly cwd: string;
  readonly model: string;
  /** The nearest mode to the thread's permissions. */
  readonly mode: Mode;
  /** The whole timeline, kept up to date. */
  readonly turns: readonly Turn[];
  /** Runs one turn. If another is running, it waits for that, so runs take their turns in the order of the calls. */
  run<Output extends Schema | undefined = undefined>(
    input: Input,
    options?: RunOptions<Output>,
  ): Promise<TurnResult<Infer<Output>>>;
  /** Like `run`, with the turn's notifications as they come. */
  stream<Output extends Schema | undefined = undefined>(
    input: Input,
    options?: RunOptions<Output>,
  ): TurnStream<Infer<Output>>;
  /** Adds a message to the running turn. Gives false, and sends nothing, if no turn is running any more. */
  steer(input: Input): Promise<boolean>;
  /** Stops the running turn, whoever started it, and waits until it has stopped. Waiting runs then go ahead. */
  interrupt(): Promise<void>;
  /** Waits until no turn is running, as one may be in a thread that was just resumed. */
  idle(): Promise<void>;
  /** Changes settings for good. A running turn gets a new mode from its next action on. */
  configure(settings: Settings): Promise<void>;
  /** What a turn has changed, by patch, command or tool. With `all`, what has been neither kept nor undone. */
  changes(turn: { id: string } | 'all'): Promise<Changes>;
  /** A turn's net change, as a git diff. */
  diff(turn: { id: string }): Promise<string>;
  /** Takes back only the agent's lines. Those that were edited since stay, and their files are marked `conflict`. */
  undo(turn: { id: string } | 'all', options?: UndoOptions): Promise<UndoOutcome>;
  /** Takes back the latest undo. Rejects, and changes nothing, if that would overwrite a later edit. */
  redo(): Promise<Result<'reins/changes/redo'>>;
  /** Ends this object's runs, and stops following the thread, which stays stored. */
  close(): Promise<void>;
}

export interface TurnResult<Output = undefined> extends Turn {
  /** The agent's last message. */
  text: string;
  output: Output;
  /** The tokens of this turn alone. */
  usage: TokenCounts;
  /** What a user should know, such as that there is no sandbox. */
  warnings: string[];
}

/** It can be iterated once. The loop throws what `run` would, and leaving it early interrupts the turn. */
export interface TurnStream<Output = undefined> extends AsyncIterable<Notification> {
  readonly result: Promise<TurnResult<Output>>;
}

export type Changes = Pick<Result<'reins/changes/list'>, 'files' | 'fileCount' | 'untracked'>;
