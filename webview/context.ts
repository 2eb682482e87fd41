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

/** Turns a path into what is shown of it: within the thread's directory, the rest from there. */
export function useShownPath(): (path: string) => string {
  const cwd = useChatState((state) => state.thread?.cwd ?? '');
  return (path) => {
    const rest = path.slice(cwd.length);
    return revealInvisible(path.startsWith(cwd) && /^[/\\]/.test(rest) ? rest.slice(1) : path);
  };
}
