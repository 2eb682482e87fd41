// The rows around the composer: what the turn is doing above it, and the settings below.
import { visibleWidth } from '@earendil-works/pi-tui';
import { contextUse } from '../../client/context-use';
import { thoughtOf } from '../../client/item-summaries';
import { modes } from '../../client/modes';
import { planMode } from '../../client/planning';
import type { Notification } from '../../protocol/methods';
import type { TurnError } from '../../protocol/threads';
import type { Session } from './session';
import { accent, bold, dim, green, magenta, plain, red } from './terminal/style';
import { clip, oneLine, paragraph } from './terminal/text';

export type Plan = Notification<'turn/plan/updated'>['params']['plan'];

export const spinnerMs = 120;
const spinner = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

const steps = {
  completed: [green('✓'), dim],
  inProgress: [accent('▸'), bold],
  pending: [dim('○'), plain],
} as const;

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** With `most`, only the steps around the present one. */
export function checklistRows(plan: Plan, width: number, most = plan.length): string[] {
  const present = plan.findIndex(({ status }) => status !== 'completed');
  const start = Math.max(0, Math.min(present < 0 ? plan.length : present - 1, plan.length - most));
  const rows = plan.slice(start, start + most).flatMap(({ step, status }) => {
    const [mark, style] = steps[status];
    return paragraph(`  ${mark} `, oneLine(step), width, style);
  });
  return rows.length > 0 ? ['', ...rows] : [];
}

const busyRow = (doing: string, detail: string, width: number) => {
  const mark = accent(spinner[Math.floor(Date.now() / spinnerMs) % spinner.length] as string);
  return `${mark} ${clip(oneLine(doing), width - 3 - visibleWidth(detail))} ${dim(detail)}`;
};

export const reconnectingRows = (isRemote: boolean, width: number) => [
  '',
  busyRow(isRemote ? 'Reconnecting…' : 'Restarting the server…', '', width),
];

export function workingRows(
  { running }: Session,
  retry: TurnError | undefined,
  since: number,
  width: number,
): string[] {
  if (!running) return [];
  const last = running.items.at(-1);
  const thought = last?.type === 'reasoning' && (thoughtOf(last).heading ?? 'Thinking');
  const detail = `· ${duration(Date.now() - since)} · Esc stops`;
  const cause = retry?.additionalDetails ? paragraph('  ', oneLine(retry.additionalDetails), width, dim) : [];
  return ['', busyRow(retry?.message ?? (thought || 'Working'), detail, width), ...cause.slice(0, 3)];
}

export const modeLabel = ({ isPlanning, mode }: Session) => (isPlanning ? planMode : modes[mode]).label;

export const modelLabel = ({ settings }: Session) => oneLine(`${settings.model} ${settings.reasoningEffort ?? ''}`);

/** The model's name gives way first: the mode is what matters to safety. */
export function footerRow(session: Session, width: number): string {
  const { usage } = session.thread;
  const use = usage && contextUse(usage);
  const context = use && (usage.modelContextWindow ? `${Math.round(use.share * 100)}% context` : use.value);
  const modeStyle = session.isPlanning ? accent : session.mode === 'fullAccess' ? red : dim;
  const rest = [modeStyle(modeLabel(session)), ...(context ? [(use.share > 0.8 ? magenta : dim)(context)] : [])]
    .map((part) => dim(' · ') + part)
    .join('');
  const left = `  ${dim(clip(modelLabel(session), width - 2 - visibleWidth(rest)))}${rest}`;
  const gap = width - visibleWidth(left) - '/help  '.length;
  return gap > 2 ? left + ' '.repeat(gap) + dim('/help') : left;
}
