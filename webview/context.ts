import { createContext, use, useSyncExternalStore } from 'react';
import { revealInvisible } from '../server/client/display';
import type { Chat } from './chat';
import type { ChatState } from './chat-state';

export const ChatContext = createContext<Chat | undefined>(undefined);

export const useChat = () => use(ChatContext) as Chat;

/** A view renders again only when the part that it selects has changed. */
export function useChatState<Part>(select: (state: ChatState) => Part): Part {
  const { store } = useChat();
  return useSyncExternalStore(store.subscribe, () => select(store.state));
}

export const useHasEditor = () => useChatState((state) => !state.inBrowser);

/** Turns a path into what is shown of it: from the thread's directory, or else from the name of its folder of the workspace. */
export function useShownPath(): (path: string) => string {
  const cwd = useChatState((state) => state.thread?.cwd ?? '');
  const host = useChatState((state) => state.host);
  return (path) => {
    const holds = (directory: string) => path.startsWith(directory) && /^[/\\]/.test(path.slice(directory.length));
    const root = host.type === 'ready' ? host.roots.find(holds) : undefined;
    return revealInvisible(holds(cwd) ? path.slice(cwd.length + 1) : path.slice(root?.search(/[^/\\]*$/)));
  };
}
