import type {
  Elicitation,
  ElicitationAnswer,
  FileChange,
  Mode,
  Notification,
  Question,
  UserInputParam,
} from './protocol';
import type { Schema } from './schema';
import type { CallContext, Tool } from './tools';

interface ClientOptions {
  /** The name of your program, which its threads keep as their `originator`. */
  name?: string | undefined;
  /** Hears all that the server announces, also what belongs to no turn, such as `configWarning`. */
  onNotification?: ((notification: Notification) => void) | undefined;
}

export interface SpawnOptions extends ClientOptions {
  url?: never;
  /** Another Reins than this package's: a program, or a `.js` file for this Node to run. */
  executable?: string | undefined;
  /** Go after `app-server`, such as `['--profile', 'ci']`. */
  args?: readonly string[] | undefined;
  /** Changes to this process's environment, such as `REINS_HOME`. `undefined` removes a variable. */
  env?: Record<string, string | undefined> | undefined;
  /** Is given what the server writes to its standard error. */
  log?: ((text: string) => void) | undefined;
}

export interface RemoteOptions extends ClientOptions {
  /** `ws://HOST:PORT`, `wss://HOST:PORT` or `unix://PATH`. */
  url: string;
  token?: string | undefined;
  /** For how long to go on dialling after a cut. Five minutes by default. */
  reconnectMs?: number | undefined;
}

/** `image` is a file on this machine, its bytes, or an `http:`, `https:` or `data:` URL. */
export type InputPart = string | { image: string | URL | Uint8Array } | UserInputParam;
export type Input = string | readonly InputPart[];

export type Approval =
  | { type: 'command'; command: string; cwd: string; reason: string | null }
  | { type: 'fileChange'; changes: FileChange[]; reason: string | null };

/** `true` is `accept`, and `false` is `decline`. `cancel` declines, and also interrupts the turn. */
export type Decision = boolean | 'accept' | 'acceptForSession' | 'decline' | 'cancel';

type Callback<Subject, Answer> = (subject: Subject, context: CallContext) => Answer | Promise<Answer>;

/** If `approve`, `ask` or `elicit` throws, the turn stops, and its `run` rejects with what was thrown. */
export interface Callbacks {
  /** Without it, all that needs approval is declined. */
  approve?: Callback<Approval, Decision> | undefined;
  /** Answers one of the model's questions. Without an answer, the model is told that there was none. */
  ask?: Callback<Question, string | string[] | undefined> | undefined;
  /** Answers an MCP server's form. Without it, forms are declined. */
  elicit?: Callback<Elicitation, ElicitationAnswer> | undefined;
  /** By the names that the model sees. They run in this process, outside the sandbox, and are not asked about. */
  tools?: Record<string, Tool> | undefined;
}

/** What is left out comes from config.toml, or stays as the thread has it. */
export interface Settings {
  mode?: Mode | undefined;
  model?: string | undefined;
  modelProvider?: string | undefined;
  /** The model's reasoning effort, such as `low`. */
  effort?: string | undefined;
  /** Added to the agent's own instructions. */
  instructions?: string | undefined;
  /** Keys of config.toml, dotted or nested. */
  config?: Record<string, unknown> | undefined;
}

export interface ThreadOptions extends Settings, Callbacks {
  /** On the server's machine. A new thread has this process's directory by default, or else the remote server's. */
  cwd?: string | undefined;
  /** The other folders of the workspace. The thread keeps them from its next run on. */
  roots?: readonly string[] | undefined;
}

export interface StartOptions extends ThreadOptions {
  /** The thread is never written to disk. */
  ephemeral?: boolean | undefined;
  /** The thread works in a git worktree of its own. */
  worktree?: boolean | undefined;
}

export interface ForkOptions extends ThreadOptions {
  /** The last turn to copy. By default, all that have ended. */
  lastTurn?: { id: string } | undefined;
  ephemeral?: boolean | undefined;
}

export interface ListOptions {
  cwd?: string | undefined;
  /** Only threads whose name or first message has this text. */
  search?: string | undefined;
  archived?: boolean | undefined;
}

export interface RunOptions<Output extends Schema | undefined = undefined> {
  /** The shape of the final answer, which is checked and becomes the result's `output`. */
  output?: Output;
  /** Interrupts the turn. The run rejects with the signal's reason once the turn has stopped. */
  signal?: AbortSignal | undefined;
}

export interface UndoOptions {
  /** Only this file. */
  path?: string | undefined;
  /** Reports what would happen, and changes nothing. */
  preview?: boolean | undefined;
  /** Also discards what others have since edited within the agent's changes. */
  force?: boolean | undefined;
}
