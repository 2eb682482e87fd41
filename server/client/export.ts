import type { Item } from '../protocol/items';
import type { Thread, Turn } from '../protocol/threads';
import { attachmentsOf, labelOf, wordsOf } from './attachments';
import { fenced, plainOutput } from './display';
import { signedLines } from './item-words';

const inline = (text: string) => text.replace(/[\\`*_[\]<>]/g, '\\$&').replace(/\s+/g, ' ');

/** A thread as a Markdown document. */
export function threadAsMarkdown({ name, preview, turns }: Pick<Thread, 'name' | 'preview' | 'turns'>): string {
  const blocks = [
    `# ${inline(name ?? preview)}`,
    ...turns.flatMap((turn) => [...turn.items.flatMap(blocksOf), endingOf(turn)]),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

const endingOf = ({ status, error }: Turn) =>
  status === 'failed' ? `*Failed: ${inline(error?.message ?? '')}*` : status === 'interrupted' ? '*Stopped.*' : '';

function blocksOf(item: Item): string[] {
  switch (item.type) {
    case 'userMessage': {
      const attached = attachmentsOf(item).map((part) => inline(labelOf(part) ?? ''));
      return ['## You', wordsOf(item), attached.length > 0 ? `*With ${attached.join(', ')}*` : '', '## Reins'];
    }
    case 'agentMessage':
      return [item.text];
    case 'commandExecution': {
      const ending = item.status === 'declined' ? '[not run]' : item.exitCode ? `[exit ${item.exitCode}]` : '';
      const output = plainOutput(item.aggregatedOutput ?? '').trimEnd();
      return [fenced([`$ ${item.command}`, output, ending].filter(Boolean).join('\n'), 'console')];
    }
    case 'fileChange':
      return item.changes.flatMap((change) => [
        `${item.status === 'completed' ? 'Changed' : 'Proposed, and not applied:'} ${inline(change.path)}`,
        fenced(signedLines(change).trimEnd(), 'diff'),
      ]);
    case 'mcpToolCall':
    case 'dynamicToolCall':
      return [`Called ${inline(item.tool)}`, fenced(JSON.stringify(item.arguments, null, 2), 'json')];
    case 'webSearch':
      return [`*Searched the web: ${inline(item.query)}*`];
    case 'imageView':
      return [`*Viewed ${inline(item.path)}*`];
    case 'enteredReviewMode':
      return [`## Review: ${inline(item.review)}`];
    case 'contextCompaction':
      return ['*The context was compacted.*'];
    default:
      return [];
  }
}
