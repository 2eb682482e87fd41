import { type ReactNode, useId, useLayoutEffect, useRef } from 'react';
import { Button, Notice } from '../controls';
import { useAction } from '../use-request';
import { usePage } from './page-context';

interface DialogProps {
  title: string;
  isWide?: boolean;
  /** The button that Enter presses in a field. Its work's failure is shown in the dialog. */
  submit?: { label: string; work(fields: FormData): Promise<unknown> };
  buttons?: ReactNode;
  closeLabel?: string;
  children: ReactNode;
}

/** Only ever opened by the user. The keyboard starts in its first field, or else on the button that does nothing. */
export function Dialog({ title, isWide, submit, buttons, closeLabel = 'Cancel', children }: DialogProps) {
  const { store } = usePage();
  const dialog = useRef<HTMLDialogElement>(null);
  const { run, busy, error } = useAction();
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // This gives the keyboard back to where it was.
    return () => element?.close();
  }, []);
  const close = () => store.set({ dialog: undefined });

  return (
    <dialog ref={dialog} className={isWide ? 'wide' : ''} aria-labelledby={id} onCancel={close}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const fields = new FormData(event.currentTarget);
          if (submit && !busy) run(() => submit.work(fields));
        }}
      >
        <h2 id={id}>{title}</h2>
        {children}
        {error && <Notice severity="error">{error}</Notice>}
        <div className="actions">
          <Button onClick={close}>{closeLabel}</Button>
          {buttons}
          {submit && (
            <Button primary type="submit" aria-disabled={busy}>
              {submit.label}
            </Button>
          )}
        </div>
      </form>
    </dialog>
  );
}
