import { type FocusEvent, type KeyboardEvent, useEffect, useRef, useState } from 'react';
import { type Mode, modes } from '../server/client/modes';
import { currentMode } from './chat-state';
import { useChat, useChatState } from './context';
import { Icon } from './controls';

const icons: Record<Mode, string> = { ask: 'question', auto: 'shield', readOnly: 'eye', fullAccess: 'unlock' };

/** A menu and not a `select`, in which one stray letter would choose Full Access. */
export function ModePicker({ onPicked }: { onPicked(): void }) {
  const chat = useChat();
  const mode = useChatState(currentMode);
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const menu = useRef<HTMLDivElement>(null);

  useEffect(() => {
    if (open) menu.current?.querySelector<HTMLElement>('[aria-checked=true]')?.focus();
  }, [open]);

  function navigate(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const options = [...(menu.current?.querySelectorAll('button') ?? [])];
    if (step) options.at((options.indexOf(event.target as HTMLButtonElement) + step) % options.length)?.focus();
    else if (event.key === 'Escape') {
      button.current?.focus();
      setOpen(false);
    } else return;
    event.preventDefault();
  }

  function closeOnLeave({ relatedTarget }: FocusEvent) {
    if (relatedTarget !== button.current && !menu.current?.contains(relatedTarget)) setOpen(false);
  }

  function pick(picked: Mode) {
    chat.setMode(picked);
    setOpen(false);
    onPicked();
  }

  return (
    <>
      <button
        ref={button}
        type="button"
        className={`chip mode-${mode}`}
        aria-label={`Mode: ${modes[mode].label}`}
        aria-haspopup="menu"
        aria-expanded={open}
        title={modes[mode].description}
        onClick={() => setOpen(!open)}
      >
        <Icon name={icons[mode]} />
        {modes[mode].label}
        <Icon name="chevron-down" />
      </button>
      {open && (
        <div ref={menu} className="menu" role="menu" aria-label="Mode" onKeyDown={navigate} onBlur={closeOnLeave}>
          {(Object.keys(modes) as Mode[]).map((option) => (
            <button
              key={option}
              type="button"
              role="menuitemradio"
              aria-checked={option === mode}
              tabIndex={-1}
              onClick={() => pick(option)}
            >
              <Icon name={icons[option]} />
              <span className="menu-text">
                {modes[option].label}
                <span className="muted">{modes[option].description}</span>
              </span>
              {option === mode && <Icon name="check" />}
            </button>
          ))}
        </div>
      )}
    </>
  );
}
