// Items as ACP's tool calls. Editors render text as Markdown, so all that a command or a tool has said is fenced.
import { resolve } from 'node:path';
import type { ToolCall, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk/unstable';
import { fenced, printable, revealInvisible } from '../../client/display';
import { describeChange, signedLines, titleOf } from '../../client/item-words';
import type { FileChange, Item, ItemOf } from '../../protocol/items';
import { inertMarkdown } from './inert-markdown';

const kinds: Partial<Record<Item['type'], ToolKind>> = {
  webSearch: 'fetch',
  imageView: 'read',
  enteredReviewMode: 'think',
  contextCompaction: 'think',
};

export const block = (text: string, language = ''): ToolCallContent => ({
  type: 'content',
  content: { type: 'text', text: fenced(text, language) },
});

export const outputOf = (output: string | null | undefined) => (output ? [block(printable(output).trimEnd())] : []);

export const hunksOf = (change: FileChange) =>
  block(
    `${revealInvisible(describeChange(change, ''))}\n${signedLines({ ...change, diff: revealInvisible(change.diff) })}`,
    'diff',
  );

/** Nothing for messages and reasoning. */
export function toolCallOf(item: Item, cwd: string): ToolCall | undefined {
  const title = titleOf(item, cwd);
  if (title === undefined) return undefined;
  const call = { toolCallId: item.id, title: inertMarkdown(revealInvisible(title)), kind: kinds[item.type] ?? 'other' };
  switch (item.type) {
    case 'commandExecution':
      return { ...call, ...commandCall(item) };
    case 'fileChange':
      return { ...call, ...changeCall(item) };
    case 'mcpToolCall':
    case 'dynamicToolCall':
      return { ...call, rawInput: item.arguments };
    case 'imageView':
      return { ...call, locations: [{ path: item.path }] };
    default:
      return call;
  }
}

function commandCall({ command, cwd, commandActions: actions }: ItemOf<'commandExecution'>): Partial<ToolCall> {
  const types = actions.map(({ type }) => type);
  const kind = types.includes('unknown') ? 'execute' : types.every((type) => type === 'read') ? 'read' : 'search';
  return {
    // What the user may be asked to run gets no backslash that it does not have.
    title: kind === 'execute' ? revealInvisible(command) : inertMarkdown(revealInvisible(command)),
    kind,
    locations: actions.flatMap((action) => (action.type === 'read' ? { path: resolve(cwd, action.path) } : [])),
    rawInput: { command, cwd },
  };
}

function changeCall({ changes }: ItemOf<'fileChange'>): Partial<ToolCall> {
  const destinationOf = ({ kind }: FileChange) => (kind.type === 'update' ? kind.move_path : null);
  const isAll = (test: (change: FileChange) => unknown) => changes.length > 0 && changes.every(test);
  return {
    kind: isAll(({ kind }) => kind.type === 'delete') ? 'delete' : isAll(destinationOf) ? 'move' : 'edit',
    locations: changes.map((change) => ({
      path: destinationOf(change) ?? change.path,
      line: firstChangedLine(change),
    })),
  };
}

function firstChangedLine({ kind, diff }: FileChange): number | null {
  const [, start, context = ''] =
    (kind.type === 'update' && /^@@ \S+ \+(\d+)[^\n]*\n((?: [^\n]*\n)*)/.exec(diff)) || [];
  return start ? Math.max(1, Number(start) + context.split('\n').length - 1) : null;
}

/** What an ended item has to show, short of whole files. */
export function contentOf(item: Item): ToolCallContent[] {
  const note = outputOf('reins/note' in item ? item['reins/note'] : undefined);
  const declined = note.length === 0 && 'status' in item && item.status === 'declined' ? outputOf('Declined.') : note;
  switch (item.type) {
    case 'commandExecution':
      return [
        ...outputOf(item.aggregatedOutput),
        ...outputOf(item.exitCode ? `Exit code ${item.exitCode}` : ''),
        ...declined,
      ];
    case 'fileChange':
      return [...item.changes.filter(({ diff }) => diff).map(hunksOf), ...declined];
    case 'mcpToolCall':
      return [...(item.result?.content.flatMap(partOf) ?? []), ...(item.error ? outputOf(item.error.message) : note)];
    default:
      return note;
  }
}

function partOf(part: unknown): ToolCallContent[] {
  const { type, text, data, mimeType } = part as Record<string, string | undefined>;
  if (type === 'image' && data && mimeType) return [{ type: 'content', content: { type, data, mimeType } }];
  return outputOf(text ?? JSON.stringify(part));
}
