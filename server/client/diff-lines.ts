import type { FileChange } from '../protocol/items';

export interface DiffLine {
  kind: 'added' | 'removed' | 'kept' | 'gap';
  /** In the new file. */
  number: number;
  text: string;
  /** Which of the change's hunks it is in. A gap belongs to the one that it leads to. */
  hunk: number;
}

export function diffLines({ kind, diff }: FileChange): DiffLine[] {
  const texts = diff ? diff.replace(/\r?\n$/, '').split(/\r?\n/) : [];
  if (kind.type !== 'update')
    return texts.map((text, index) => ({
      kind: kind.type === 'add' ? 'added' : 'removed',
      number: index + 1,
      text,
      hunk: 0,
    }));

  const lines: DiffLine[] = [];
  let [number, hunk] = [1, -1];
  for (const text of texts) {
    const start = /^@@ \S+ \+(\d+)/.exec(text)?.[1];
    if (start) {
      number = Number(start);
      lines.push({ kind: 'gap', number, text: '', hunk: ++hunk });
    } else if (text.startsWith('-')) {
      lines.push({ kind: 'removed', number, text: text.slice(1), hunk });
    } else {
      lines.push({ kind: text.startsWith('+') ? 'added' : 'kept', number: number++, text: text.slice(1), hunk });
    }
  }
  return lines;
}
