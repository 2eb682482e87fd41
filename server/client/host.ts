// What the chat UI needs from whatever shows it. The extension is one such host.
import type { ApprovalRequest, Method, Notification } from '../protocol/methods';
import type { Decision } from '../protocol/permissions';
import type { Request } from './client';

export type HostState =
  | { type: 'starting' }
  /** Sent again for each new server process, which knows nothing of earlier subscriptions. */
  | { type: 'ready'; cwd: string }
  | { type: 'failed'; reason: string }
  | { type: 'untrusted' }
  | { type: 'noFolder' };

export type HostEvent =
  | { type: 'state'; state: HostState }
  | { type: 'notification'; notification: Notification }
  | { type: 'approvals'; waiting: ApprovalRequest[] }
  /** The parts that the user has unticked in each waiting change. The host keeps them, as it has Apply buttons too. */
  | { type: 'leftOut'; parts: Record<string, string[]> }
  | { type: 'openThread'; threadId: string }
  | { type: 'newThread' | 'toggleThreads' | 'toggleSetup' | 'focusComposer' | 'configSaved' | 'changesOutdated' };

export type HostAction =
  /** `platform` is that of the user's screen, which may not be the server's. */
  | { type: 'loaded'; platform: string }
  | { type: 'viewing'; threadId: string | null }
  /** `idle`: the view has the keyboard, and the user is not partway through writing anything in it. */
  | { type: 'keyboard'; idle: boolean }
  | { type: 'decide'; itemId: string; decision: Decision }
  | { type: 'review' | 'alwaysAllow'; itemId: string }
  | { type: 'leaveOut'; itemId: string; parts: string[] }
  /** One file or all, of a turn or of the review. */
  | { type: 'showChanges'; threadId: string; turnId?: string; path?: string }
  /** A web address, or a file as `path` or `path:line`. */
  | { type: 'openLink'; target: string; cwd: string }
  | { type: 'typing' | 'openConfig' | 'showLog' | 'restartServer' | 'manageTrust' | 'openFolder' };

/** What the UI keeps over a reload. */
export interface SavedView {
  threadId?: string | undefined;
  mode?: string | undefined;
  /** By thread id, or the empty string for a new thread. */
  drafts?: Record<string, string>;
}

export interface Host {
  request: Request;
  act(action: HostAction): void;
  listen(listener: (event: HostEvent) => void): void;
  readonly saved: SavedView;
  save(changes: SavedView): void;
}

/** The messages that carry `Host` between a webview and the extension. */
export type ToHost = HostAction | { type: 'request'; id: number; method: Method; params: unknown };
export type FromHost = HostEvent | { type: 'response'; id: number; result?: unknown; error?: string };
