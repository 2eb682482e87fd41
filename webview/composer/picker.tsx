import { type FocusEvent, type KeyboardEvent, type ReactNode, useEffect, useRef } from 'react';
import type { ChatState } from '../chat-state';
import { useChat, useChatState } from '../context';
import { Icon } from '../controls';

export interface Option {
  label: string;
  description?: string | undefined;
  icon?: string;
  /** Missing for an option that is an action. */
  isChosen?: boolean;
  pick(): void;
}

interface PickerProps {
  id: NonNullable<ChatState['picker']>;
  name: string;
  value: string;
  className?: string;
  options: Option[];
  children: ReactNode;
}

/** A menu and not a `select`, in which one stray letter would choose Full Access. */
export function Picker({ id, name, value, className = '', options, children }: PickerProps) {
  const chat = useChat();
  const open = useChatState((state) => state.picker === id);
  const setOpen = (isOpen: boolean) => chat.store.set({ picker: isOpen ? id : undefined });
  const button = useRef<HTMLButtonElement>(null);
  const menu = useRef<HTMLDivElement>(null);

  // biome-ignore lint/correctness/useExhaustiveDependencies: the options may arrive after it has opened
  useEffect(() => {
    if (open)
      (
        menu.current?.querySelector<HTMLElement>('[aria-checked=true]') ?? menu.current?.querySelector('button')
      )?.focus();
  }, [open, options.length]);

  function navigate(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const buttons = [...(menu.current?.querySelectorAll('button') ?? [])];
    if (step) buttons.at((buttons.indexOf(event.target as HTMLButtonElement) + step) % buttons.length)?.focus();
    else if (event.key === 'Escape') {
      button.current?.focus();
      setOpen(false);
    } else return;
    event.preventDefault();
  }

  function closeOnLeave({ relatedTarget }: FocusEvent) {
    if (relatedTarget !== button.current && !menu.current?.contains(relatedTarget)) setOpen(false);
  }

  return (
    <>
      <button
        ref={button}
        type="button"
        className={`chip ${className}`}
        aria-label={`${name}: ${value}`}
        aria-haspopup="menu"
        aria-expanded={open}
        title={`${name}: ${value}`}
        onClick={() => setOpen(!open)}
      >
        {children}
      </button>
      {open && (
        <div ref={menu} className="menu" role="menu" aria-label={name} onKeyDown={navigate} onBlur={closeOnLeave}>
          {options.map(({ label, description, icon, isChosen, pick }) => (
            <button
              key={label}
              type="button"
              {...(isChosen === undefined ? { role: 'menuitem' } : { role: 'menuitemradio', 'aria-checked': isChosen })}
              tabIndex={-1}
              onClick={() => {
                chat.store.set({ picker: undefined, focusRequests: chat.store.state.focusRequests + 1 });
                pick();
              }}
            >
              {icon && <Icon name={icon} />}
              <span className="menu-text">
                {label}
                {description && <span className="muted">{description}</span>}
              </span>
              {isChosen && <Icon name="check" />}
            </button>
          ))}
        </div>
      )}
    </>
  );
}
