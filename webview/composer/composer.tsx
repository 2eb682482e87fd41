import { type KeyboardEvent, useEffect, useRef } from 'react';
import { runningTurn } from '../server/client/timeline';
import { currentModel } from './chat-state';
import { useChat, useChatState } from './context';
import { IconButton, isSendKey } from './controls';
import { ModePicker } from './mode-picker';

export function Composer() {
  const chat = useChat();
  const draft = useChatState((state) => state.drafts[state.threadId ?? ''] ?? '');
  const running = useChatState((state) => runningTurn(state.thread?.turns ?? []) !== undefined);
  const model = useChatState((state) =>
    state.setup?.key === 'missing' && !state.thread ? 'No model' : currentModel(state),
  );
  const onPlan = useChatState(
    ({ setup, thread }) => setup?.key === 'chatgpt' && (thread?.provider ?? 'openai') === 'openai',
  );
  const focusRequests = useChatState((state) => state.focusRequests);
  const input = useRef<HTMLTextAreaElement>(null);

  // Only while the view has the focus: the composer never takes it from an editor.
  // biome-ignore lint/correctness/useExhaustiveDependencies: the counter is the trigger
  useEffect(() => {
    const focusIfIdle = () => document.activeElement === document.body && input.current?.focus();
    if (document.hasFocus()) input.current?.focus();
    window.addEventListener('focus', focusIfIdle);
    return () => window.removeEventListener('focus', focusIfIdle);
  }, [focusRequests]);

  function sendOnEnter(event: KeyboardEvent) {
    if (!isSendKey(event)) return;
    event.preventDefault();
    chat.send();
  }

  const thenFocus = (action: () => void) => () => {
    action();
    input.current?.focus();
  };

  return (
    <footer className="composer">
      <textarea
        ref={input}
        aria-label="Message"
        placeholder={running ? 'Add to the running task' : 'Ask, or describe a change'}
        value={draft}
        onChange={({ target }) => chat.setDraft(target.value)}
        onKeyDown={sendOnEnter}
      />
      <div className="composer-bar">
        <ModePicker onPicked={() => input.current?.focus()} />
        <button type="button" className="chip model" title="Connect a model" onClick={() => chat.show('setup')}>
          {model}
          {onPlan && ' · Using ChatGPT plan'}
        </button>
        {running && <IconButton icon="debug-stop" label="Stop" onClick={thenFocus(() => chat.stop())} />}
        <IconButton icon="arrow-up" label="Send" disabled={!draft.trim()} onClick={thenFocus(() => chat.send())} />
      </div>
    </footer>
  );
}
