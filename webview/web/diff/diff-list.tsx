import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import { revealInvisible } from '../../../server/client/display';
import { Counts } from '../../changes/file-list';
import { useShownPath } from '../../context';
import { Icon } from '../../controls';
import { type Block, type DiffFile, type DiffRow, type LineRow, rowsOf } from './rows';

/** A minified file is one line, which would take seconds to lay out. */
const shownChars = 2000;
const signs = { added: '+', removed: '−', kept: '' };
const kinds = { add: 'new', delete: 'deleted', update: '' };

interface DiffListProps {
  files: DiffFile[];
  /** Each new object scrolls to its file. */
  target?: { path?: string | undefined };
  fileActions?(file: DiffFile): ReactNode;
  blockActions?(file: DiffFile, block: Block): ReactNode;
}

export function DiffList({ files, target, fileActions, blockActions }: DiffListProps) {
  const shown = useShownPath();
  const list = useRef<VirtualizerHandle>(null);
  const scroller = useRef<HTMLElement>(null);
  const [folded, setFolded] = useState<string[]>([]);
  const [top, setTop] = useState(0);
  const parsed = useMemo(() => files.map((file) => ({ file, rows: rowsOf(file) })), [files]);
  const rows = useMemo(
    () =>
      parsed.flatMap(({ file, rows }): DiffRow[] => [
        { type: 'file', file, text: '' },
        ...(folded.includes(file.path) ? [] : rows),
      ]),
    [parsed, folded],
  );

  // biome-ignore lint/correctness/useExhaustiveDependencies: a change of the rows must not scroll
  useEffect(() => {
    const index = rows.findIndex(({ file }) => file.path === target?.path);
    if (index >= 0) list.current?.scrollToIndex(index);
  }, [target]);

  // The button that led here may have gone, and left the keyboard nowhere.
  useEffect(() => void (document.activeElement === document.body && scroller.current?.focus()), []);

  function fileRow(file: DiffFile) {
    const isFolded = folded.includes(file.path);
    const toggle = () => setFolded(isFolded ? folded.filter((path) => path !== file.path) : [...folded, file.path]);
    return (
      <div className="patch-file">
        <button type="button" className="file-label" aria-expanded={!isFolded} onClick={toggle}>
          <Icon name={isFolded ? 'chevron-right' : 'chevron-down'} />
          <strong>{shown(file.path)}</strong>
          <span className="muted">{revealInvisible([kinds[file.kind], file.detail].filter(Boolean).join(', '))}</span>
          <Counts of={[file]} />
        </button>
        {fileActions?.(file)}
      </div>
    );
  }

  function view(row: DiffRow) {
    if (row.type === 'file') return fileRow(row.file);
    if (row.type === 'added' || row.type === 'removed' || row.type === 'kept')
      return <Line row={row}>{row.block && blockActions?.(row.file, row.block)}</Line>;
    return <div className={`patch-${row.type}`}>{row.text}</div>;
  }

  const topRow = rows[top];
  return (
    <div className="patch-frame">
      {topRow && topRow.type !== 'file' && (
        <div className="patch-place ellipsis" aria-hidden="true">
          {shown(topRow.file.path)}
        </div>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <section ref={scroller} className="patch" aria-label="Diff" tabIndex={0}>
        <Virtualizer
          ref={list}
          data={rows}
          bufferSize={600}
          onScroll={(offset) => setTop(list.current?.findItemIndex(offset + 1) ?? 0)}
        >
          {(row, index) => <div key={`${row.file.path} ${index}`}>{view(row)}</div>}
        </Virtualizer>
      </section>
    </div>
  );
}

function Line({ row: { type, oldNumber, newNumber, text }, children }: { row: LineRow; children: ReactNode }) {
  const [showsAll, setShowsAll] = useState(false);
  const content = text.replace(/\r$/, '');
  const hidden = showsAll ? 0 : Math.max(0, content.length - shownChars);
  return (
    <div className={`diff-line ${type}`}>
      <span className="line-number">{oldNumber}</span>
      <span className="line-number">{newNumber}</span>
      <span className="sign">{signs[type]}</span>
      <span className={content === text ? 'line-text' : 'line-text crlf'}>
        {revealInvisible(content.slice(0, content.length - hidden))}
        {hidden > 0 && (
          <button type="button" className="button" onClick={() => setShowsAll(true)}>
            Show {hidden} more characters
          </button>
        )}
      </span>
      {children}
    </div>
  );
}
