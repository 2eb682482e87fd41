// What the chat UI needs from whatever shows it. The extension is one such host.
import type { UserInput } from '../protocol/items';
import type { ApprovalRequest, Method, Notification, Params } from '../protocol/methods';
import type { Decision } from '../protocol/permissions';
import type { TextAttachment } from './attachments';
import type { Question, Request } from './client';

export type HostState =
  | { type: 'starting' }
  /** Sent again for each new link, which has none of the earlier subscriptions. */
  | {
      type: 'ready';
      cwd: string;
      /** They start with `cwd`. */
      roots: string[];
      /** Its address or program, or empty for the host's own. Another server may have other threads. */
      server: string;
      /** It is not Reins, so what needs our additions to the protocol is hidden. */
      isForeign: boolean;
    }
  /** These four are for a server that runs elsewhere, and goes on without us. */
  | { type: 'connecting' | 'reconnecting'; address: string }
  | { type: 'refused' | 'unreachable'; reason: string }
  | { type: 'failed'; reason: string }
  | { type: 'untrusted' }
  | { type: 'noFolder' };

/** A file or a folder, by its absolute path. */
export interface Mention {
  name: string;
  path: string;
}

/** What the user is looking at in an editor. */
export interface EditorFocus {
  file: Mention;
  selection?: TextAttachment | undefined;
}

export type HostEvent =
  | { type: 'state'; state: HostState }
  | { type: 'notification'; notification: Notification }
  | { type: 'approvals'; waiting: ApprovalRequest[] }
  | { type: 'questions'; waiting: Question[] }
  /** The parts that the user has unticked in each waiting change. The host keeps them, as it has Apply buttons too. */
  | { type: 'leftOut'; parts: Record<string, string[]> }
  | { type: 'editorFocus'; focus: EditorFocus | null }
  /** Adds to the draft, or with `send` sends a message of its own and leaves the draft alone. */
  | { type: 'compose'; text?: string | undefined; attachments: (TextAttachment | Mention)[]; send: boolean }
  | { type: 'openThread'; threadId: string }
  | { type: 'newThread' | 'toggleThreads' | 'toggleSetup' | 'toggleSettings' }
  | { type: 'exportThread' | 'runDoctor' | 'focusComposer' | 'configSaved' | 'changesOutdated' };

export type HostAction =
  /** `platform` is that of the user's screen, which may not be the server's. */
  | { type: 'loaded'; platform: string }
  | { type: 'viewing'; threadId: string | null; title?: string | undefined }
  /** `idle`: the view has the keyboard, and the user is not partway through writing anything in it. */
  | { type: 'keyboard'; idle: boolean }
  | { type: 'decide'; itemId: string; decision: Decision }
  | { type: 'answer'; key: string; answer: unknown }
  | { type: 'review' | 'alwaysAllow'; itemId: string }
  | { type: 'leaveOut'; itemId: string; parts: string[] }
  /** One file or all, of a turn or of the review. */
  | { type: 'showChanges'; threadId: string; turnId?: string; path?: string }
  /** A web address, or a file as `path` or `path:line`. */
  | { type: 'openLink'; target: string; cwd: string }
  | { type: 'openInEditor'; threadId: string }
  | { type: 'insertCode' | 'openMarkdown'; text: string }
  | { type: 'typing' | 'openConfig' | 'showLog' | 'restartServer' | 'manageTrust' | 'openFolder' }
  | { type: 'setToken' | 'openServerSettings' };

/** What only the host can look up, for the composer's `@`. */
export interface HostQueries {
  symbols(query: string): Promise<{ name: string; place: string; id: string }[]>;
  /** Fails with the reason if there is nothing to attach. */
  context(source: 'problems' | 'terminal' | 'diff' | { symbolId: string }): Promise<TextAttachment>;
  /** For the URIs of a drop. */
  mentions(uris: string[]): Promise<Mention[]>;
}

export interface Message {
  text: string;
  attachments: UserInput[];
}

/** What the UI keeps over a reload. Its records are by thread id, or the empty string for a new thread. */
export interface SavedView {
  threadId?: string | undefined;
  /** The one that has that thread. */
  server?: string;
  mode?: string | undefined;
  drafts?: Record<string, string>;
  attachments?: Record<string, UserInput[]>;
  queues?: Record<string, Message[]>;
  /** The threads that are in Plan mode. */
  planning?: string[];
  history?: string[];
}

export interface Host {
  /** There is no editor around the UI, so what needs one is hidden. */
  readonly inBrowser?: boolean;
  request: Request;
  /** For a host that outlives the UI. It keeps a queued message, and sends it when the turn has ended well. */
  enqueue?(message: Params<'turn/start'>): Promise<unknown>;
  query<Name extends keyof HostQueries>(
    name: Name,
    argument: Parameters<HostQueries[Name]>[0],
  ): ReturnType<HostQueries[Name]>;
  act(action: HostAction): void;
  listen(listener: (event: HostEvent) => void): void;
  readonly saved: SavedView;
  save(changes: SavedView): void;
}

/** The messages that carry `Host` between a webview and the extension. Those from the extension come in lists. */
export type Call =
  | { type: 'request'; id: number; method: Method; params: unknown }
  | { type: 'query'; id: number; method: keyof HostQueries; params: unknown };
export type ToHost = HostAction | Call;
export type FromHost = HostEvent | { type: 'response'; id: number; result?: unknown; error?: string };

/** More of an item's text, which may come a moment late. */
export const isDelta = (message: FromHost) =>
  message.type === 'notification' && /delta$/i.test(message.notification.method);
