import type { ReactNode } from 'react';
import { useChat, useChatState } from './context';
import { IconButton } from './controls';

interface ScreenHeaderProps {
  title: string;
  /** For a screen that has nothing better to give the keyboard to. */
  autoFocus?: boolean;
  action?: ReactNode;
}

export function ScreenHeader({ title, autoFocus, action }: ScreenHeaderProps) {
  const chat = useChat();
  const coversChat = useChatState((state) => state.screen !== 'chat');
  return (
    <header className="screen-header">
      {coversChat && (
        <IconButton
          autoFocus={autoFocus}
          icon="arrow-left"
          label="Back to the chat"
          onClick={() => chat.show('chat')}
        />
      )}
      <h1>{title}</h1>
      {action}
    </header>
  );
}
