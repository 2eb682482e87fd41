import { type KeyboardEvent, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { triggerAt } from '../../server/client/composing';
import { useChat, useChatState } from '../context';
import { Icon, isSendKey } from '../controls';
import { runSlashCommand } from './slash-commands';
import { type Suggestion, useSuggestions } from './suggestions';
import { attachTransfer } from './transfers';

/** The text box, with its suggestions and its history. */
export function MessageInput({
  placeholder,
  onSend,
}: {
  placeholder: string;
  onSend(options: { queued: boolean }): void;
}) {
  const chat = useChat();
  const text = useChatState((state) => state.drafts[state.threadId ?? ''] ?? '');
  const focusRequests = useChatState((state) => state.focusRequests);
  const input = useRef<HTMLTextAreaElement>(null);
  /** Where the user last typed. Nothing once they have moved away or pressed Escape. */
  const [caret, setCaret] = useState<number>();
  const [chosen, setChosen] = useState(0);
  const nextCaret = useRef<number>(undefined);
  const trigger = caret === undefined ? undefined : triggerAt(text, caret);
  const { suggestions, isCurrent } = useSuggestions(chat, trigger);
  const active = Math.min(chosen, suggestions.length - 1);

  // Only while the view has the focus: the composer never takes it from an editor.
  // biome-ignore lint/correctness/useExhaustiveDependencies: the counter is the trigger
  useEffect(() => {
    const focusIfIdle = () => document.activeElement === document.body && input.current?.focus();
    if (document.hasFocus()) input.current?.focus();
    window.addEventListener('focus', focusIfIdle);
    return () => window.removeEventListener('focus', focusIfIdle);
  }, [focusRequests]);
  useLayoutEffect(() => {
    if (nextCaret.current !== undefined) input.current?.setSelectionRange(nextCaret.current, nextCaret.current);
    nextCaret.current = undefined;
  });
  useEffect(() => void document.getElementById(`suggestion-${active}`)?.scrollIntoView({ block: 'nearest' }), [active]);

  function replace(next: string, position: number) {
    nextCaret.current = position;
    setCaret(undefined);
    chat.drafts.setText(next);
  }

  function accept({ text: word, attachment }: Suggestion, { runs }: { runs: boolean }) {
    const start = trigger?.start ?? 0;
    replace(text.slice(0, start) + word + text.slice(caret), start + word.length);
    const key = chat.store.state.threadId ?? '';
    if (attachment) Promise.resolve(attachment()).then((part) => chat.drafts.attach([part], key), chat.report);
    else if (runs) runSlashCommand(chat);
  }

  /** The arrows go through what was sent before, as long as the draft is empty or one of those. */
  function recall(step: number, { selectionStart, selectionEnd }: HTMLTextAreaElement): boolean {
    const entries = [...chat.drafts.history, ''];
    const isAtEdge = !(step < 0 ? text.slice(0, selectionStart) : text.slice(selectionEnd)).includes('\n');
    const entry = isAtEdge && entries.includes(text) ? entries[entries.indexOf(text) + step] : undefined;
    if (entry !== undefined) replace(entry, step < 0 && entry.includes('\n') ? 0 : entry.length);
    return entry !== undefined;
  }

  function handles(event: KeyboardEvent<HTMLTextAreaElement>): boolean {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const suggestion = suggestions[active];
    if (event.nativeEvent.isComposing || event.shiftKey) return false;
    if (suggestion && step) setChosen((active + step + suggestions.length) % suggestions.length);
    else if (suggestion && event.key === 'Escape') setCaret(undefined);
    else if (suggestion && isCurrent && (event.key === 'Tab' || isSendKey(event)))
      accept(suggestion, { runs: event.key !== 'Tab' });
    // A name that is still being looked up is not sent half written.
    else if (isSendKey(event)) void ((trigger?.sign === '@' && suggestion) || onSend({ queued: event.altKey }));
    else return step !== undefined && recall(step, event.currentTarget);
    return true;
  }

  return (
    <>
      {suggestions.length > 0 && (
        <div id="suggestions" className="menu suggestions" role="listbox" aria-label="Suggestions">
          {suggestions.map((suggestion, index) => (
            <button
              // biome-ignore lint/suspicious/noArrayIndexKey: symbols may share a name and a file
              key={index}
              id={`suggestion-${index}`}
              type="button"
              role="option"
              aria-selected={index === active}
              tabIndex={-1}
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => accept(suggestion, { runs: true })}
            >
              <Icon name={suggestion.icon} />
              <span className="ellipsis">
                {suggestion.label} <span className="detail">{suggestion.detail}</span>
              </span>
            </button>
          ))}
        </div>
      )}
      <textarea
        ref={input}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={suggestions.length > 0 ? 'suggestions' : undefined}
        aria-activedescendant={suggestions.length > 0 ? `suggestion-${active}` : undefined}
        placeholder={placeholder}
        value={text}
        onChange={({ target }) => {
          setCaret(target.selectionStart);
          setChosen(0);
          chat.drafts.setText(target.value);
        }}
        onSelect={({ currentTarget }) =>
          setCaret((typedAt) => (typedAt === currentTarget.selectionStart ? typedAt : undefined))
        }
        onBlur={() => setCaret(undefined)}
        onKeyDown={(event) => handles(event) && event.preventDefault()}
        onPaste={(event) => attachTransfer(chat, event.clipboardData, { isPaste: true }) && event.preventDefault()}
      />
    </>
  );
}
