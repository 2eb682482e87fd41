// What the chat does when its host, or the server behind it, has news.
import type { Host, HostEvent, HostState } from '../server/client/host';
import type { Notification } from '../server/protocol/methods';
import type { Review } from './changes/review';
import { type ChatState, reduceChat, titleOf } from './chat-state';
import { asInput, type Drafts } from './drafts';
import type { Sender } from './sender';
import type { Store } from './store';

/** As much of the chat as events need. */
interface Chat {
  host: Host;
  store: Store<ChatState>;
  drafts: Drafts;
  sender: Sender;
  review: Review;
  open(threadId?: string): void;
  adopt(thread: undefined): void;
  show(screen: ChatState['screen']): void;
  resume(): Promise<void>;
  export(): Promise<void>;
  refreshSetup(): Promise<void>;
  announceView(): void;
}

const screens = { toggleThreads: 'threads', toggleSetup: 'setup', toggleSettings: 'settings' } as const;

export function receive(chat: Chat, event: HostEvent): unknown {
  switch (event.type) {
    case 'state':
      return enter(chat, event.state);
    case 'notification':
      return notice(chat, event.notification);
    case 'approvals':
      return chat.store.set({ approvals: event.waiting });
    case 'questions':
      return chat.store.set({ questions: event.waiting });
    case 'leftOut':
      return chat.store.set({ leftOut: event.parts });
    case 'editorFocus':
      return chat.store.set({ editorFocus: event.focus });
    case 'compose': {
      const message = { text: event.text ?? '', attachments: event.attachments.map(asInput) };
      chat.show('chat');
      return event.send ? chat.sender.send(message) : chat.drafts.restore(message);
    }
    case 'changesOutdated':
      return chat.review.refresh();
    case 'openThread':
      return chat.open(event.threadId);
    case 'newThread':
      return chat.open();
    case 'exportThread':
      return chat.export();
    case 'runDoctor':
      chat.store.set({ wantsDoctor: true });
      return chat.show('settings');
    case 'focusComposer':
      return chat.show('chat');
    case 'configSaved':
      return chat.refreshSetup();
    default:
      return chat.show(chat.store.state.screen === screens[event.type] ? 'chat' : screens[event.type]);
  }
}

async function enter(chat: Chat, host: HostState): Promise<void> {
  chat.store.set({ host, retry: undefined });
  if (host.type !== 'ready') return;
  chat.store.set({ isForeign: host.isForeign });
  void chat.refreshSetup();
  if (host.server !== (chat.host.saved.server ?? '')) await switchTo(chat, host.server);
  chat.sender.resume();
  await chat.resume();
  chat.sender.catchUpQueues();
}

/** If the new server lacks the open thread, the draft moves to a new one. */
async function switchTo(chat: Chat, server: string): Promise<void> {
  const { threadId } = chat.store.state;
  chat.host.save({ server });
  chat.store.set({ notices: [], effort: undefined, usesWorktree: false });
  const isKnown = !threadId || (await chat.host.request('thread/read', { threadId }).catch(() => false));
  if (isKnown || chat.store.state.threadId !== threadId) return;
  chat.drafts.restore(chat.drafts.take(), '');
  chat.open();
}

function notice(chat: Chat, notification: Notification): void {
  const { method, params } = notification;
  const title = titleOf(chat.store.state.thread);
  chat.store.setLazily(reduceChat(chat.store.state, notification));
  if (title !== titleOf(chat.store.state.thread)) chat.announceView();
  if (method === 'account/updated') void chat.refreshSetup();
  if (method === 'turn/completed' && params.turn.status === 'completed')
    chat.sender.sendNext(params.threadId, params.turn.id);
  if (!('threadId' in params) || params.threadId !== chat.store.state.threadId) return;
  if (method === 'reins/thread/outdated' || method === 'thread/reverted') void chat.resume();
  if (method === 'reins/changes/updated' || (method === 'turn/started' && chat.store.state.changes?.redo))
    void chat.review.refresh();
  if (method === 'thread/deleted' || method === 'thread/archived') chat.adopt(undefined);
}
