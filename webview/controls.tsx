import { type ComponentProps, type KeyboardEvent, type ReactNode, useState } from 'react';

/** What some browsers report for the Enter that ends an IME composition, after `isComposing` has turned false. */
const imeKeyCode = 229;

export const isSendKey = (event: KeyboardEvent) =>
  event.key === 'Enter' && !event.shiftKey && !event.nativeEvent.isComposing && event.keyCode !== imeKeyCode;

export function Icon({ name, spin }: { name: string; spin?: boolean }) {
  return <span className={`codicon codicon-${name}${spin ? ' codicon-modifier-spin' : ''}`} aria-hidden="true" />;
}

export function Button({ primary, ...props }: ComponentProps<'button'> & { primary?: boolean }) {
  return <button type="button" className={primary ? 'button primary' : 'button'} {...props} />;
}

export function IconButton({ icon, label, ...props }: ComponentProps<'button'> & { icon: string; label: string }) {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...props}>
      <Icon name={icon} />
    </button>
  );
}

export function CopyButton({ label, text }: { label: string; text: string }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return <IconButton icon={copied ? 'check' : 'copy'} label={label} onClick={copy} />;
}

export function Notice({
  severity,
  children,
  action,
}: {
  severity: 'info' | 'warning' | 'error';
  children: ReactNode;
  action?: ReactNode;
}) {
  return (
    <div className={`notice ${severity}`} role={severity === 'info' ? 'status' : 'alert'}>
      <Icon name={severity} />
      <div className="notice-text">{children}</div>
      {action}
    </div>
  );
}

export function Output({ children }: { children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <div className="output" tabIndex={0}>
      <pre>{children}</pre>
    </div>
  );
}
