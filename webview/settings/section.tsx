import type { ReactNode } from 'react';
import { Icon, Notice } from '../controls';

interface SectionProps {
  title: string;
  action?: ReactNode;
  error?: string | undefined;
  children: ReactNode;
}

export function Section({ title, action, error, children }: SectionProps) {
  return (
    <section aria-label={title}>
      <div className="section-header">
        <h2>{title}</h2>
        {action}
      </div>
      {error && <Notice severity="error">{error}</Notice>}
      {children}
    </section>
  );
}

export function Entry({ icon, action, children }: { icon?: string; action?: ReactNode; children: ReactNode }) {
  return (
    <li className="entry">
      {icon && <Icon name={icon} spin={icon === 'loading'} />}
      <div className="entry-text">{children}</div>
      {action}
    </li>
  );
}
