// Which items a timeline shows, and how it sums them up.
import type { Item, ItemOf } from '../protocol/items';
import type { Turn } from '../protocol/threads';
import { counted } from './change-words';

type Command = ItemOf<'commandExecution'>;
export type CallItem = ItemOf<'mcpToolCall' | 'dynamicToolCall'>;

export function isShown(item: Item): boolean {
  if (item.type === 'agentMessage') return item.text !== '';
  // A message with the same text follows it.
  if (item.type === 'exitedReviewMode') return false;
  return item.type !== 'reasoning' || [...item.summary, ...item.content].some(Boolean);
}

export const hasAnswer = ({ items }: Turn) => items.some((item) => item.type !== 'userMessage' && isShown(item));

/** One that has failed, or may yet be asked about, stands by itself. */
export const isQuietRead = ({ status, commandActions }: Command) =>
  status === 'completed' && commandActions.every(({ type }) => type !== 'unknown');

/** A run of reads and searches, in one line. */
export function readsSummary(items: Command[]): string {
  const actions = items.flatMap(({ commandActions }) => commandActions);
  const files = [...new Set(actions.flatMap((action) => (action.type === 'read' ? action.name : [])))];
  const count = (type: string) => actions.filter((action) => action.type === type).length;
  const summary = [
    files.length > 0 && `read ${files.length > 2 ? counted(files.length, 'file') : files.join(', ')}`,
    count('search') > 0 && `searched ${count('search') === 1 ? 'once' : `${count('search')} times`}`,
    count('listFiles') > 0 && `listed ${counted(count('listFiles'), 'folder')}`,
  ];
  return summary
    .filter(Boolean)
    .join(', ')
    .replace(/^./, (first) => first.toUpperCase());
}

export function commandOutcome({ status, exitCode, durationMs, aggregatedOutput }: Command): string {
  const noExit = {
    inProgress: 'Running',
    declined: 'Not run',
    failed: aggregatedOutput === null ? 'Failed' : 'Stopped',
    completed: aggregatedOutput === null ? 'Sent' : 'In background',
  };
  const label = exitCode === null ? noExit[status] : `Exit ${exitCode}`;
  const duration =
    exitCode !== null && durationMs !== null && durationMs >= 1000 ? ` · ${(durationMs / 1000).toFixed(1)} s` : '';
  return label + duration;
}

export function thoughtOf(item: ItemOf<'reasoning'>) {
  const parts = item.summary.some(Boolean) ? item.summary : item.content;
  // Summaries open with a bold heading.
  const heading = /^\*\*(.+?)\*\*/.exec(parts.findLast(Boolean) ?? '')?.[1];
  return { text: parts.join('\n\n'), heading };
}

export function compactionSummary(item: ItemOf<'contextCompaction'>): string {
  if (item['reins/summary']) return 'Context compacted';
  return item.completedAtMs === null ? 'Compacting the context' : 'The context was not compacted';
}

export function callOf(item: CallItem): string {
  const name = [item.type === 'mcpToolCall' ? item.server : item.namespace, item.tool].filter(Boolean).join('.');
  return `${name} ${JSON.stringify(item.arguments)}`;
}

export const noteOf = (item: CallItem) => (item.type === 'mcpToolCall' && item.error?.message) || item['reins/note'];

const shownCharacters = 20_000;

export function resultOf(item: CallItem): string {
  const blocks = (item.type === 'mcpToolCall' ? item.result?.content : item.contentItems) ?? [];
  return (blocks as { type: string; text?: string }[])
    .map(({ type, text }) => text ?? `[${type}]`)
    .join('\n')
    .slice(0, shownCharacters);
}
