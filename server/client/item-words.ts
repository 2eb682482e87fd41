// How the clients that have only text speak of a turn's items.
import type { FileChange, Item } from '../protocol/items';
import type { Turn } from '../protocol/threads';

/** A path as someone in `cwd` would write it. */
export const pathFrom = (cwd: string, path: string) =>
  path.startsWith(cwd) && /[/\\]/.test(path.charAt(cwd.length)) ? path.slice(cwd.length + 1) : path;

export function describeChange({ path, kind }: FileChange, cwd: string): string {
  if (kind.type === 'update' && kind.move_path)
    return `Move ${pathFrom(cwd, path)} to ${pathFrom(cwd, kind.move_path)}`;
  return `${{ add: 'Add', delete: 'Delete', update: 'Edit' }[kind.type]} ${pathFrom(cwd, path)}`;
}

/** Each line starts with its sign, also for a file that is added or deleted whole. */
export const signedLines = ({ kind, diff }: FileChange) =>
  kind.type === 'update' ? diff : diff.replace(/\n$/, '').replace(/^/gm, kind.type === 'add' ? '+' : '-');

/** What an item does, in the model's own unchecked words. Messages and reasoning have no title. */
export function titleOf(item: Item, cwd: string): string | undefined {
  switch (item.type) {
    case 'commandExecution':
      return `$ ${item.command}`;
    case 'fileChange':
      return item.changes.map((change) => describeChange(change, cwd)).join(', ') || 'Edit files';
    case 'mcpToolCall':
      return `Call ${item.server}.${item.tool}`;
    case 'dynamicToolCall':
      return `Call ${item.tool}`;
    case 'webSearch':
      return `Search the web: ${item.query}`;
    case 'imageView':
      return `View ${pathFrom(cwd, item.path)}`;
    case 'enteredReviewMode':
      return `Review ${item.review}`;
    case 'contextCompaction':
      return 'Compact the context';
    default:
      return undefined;
  }
}

/** The agent's last word in a turn. A message that was taken back is empty, and does not count. */
export const answerOf = ({ items }: Turn) =>
  items.flatMap((item) => (item.type === 'agentMessage' && item.text ? item.text : [])).at(-1) ?? '';
