import type { ReactNode } from 'react';
import { Virtualizer } from 'virtua';
import { counted } from '../../server/client/change-words';
import type { ChangedFile, Untracked } from '../../server/protocol/changes';
import { useShownPath } from '../context';
import { Icon } from '../controls';

const icons = { add: 'diff-added', delete: 'diff-removed', update: 'edit' };
const kinds = { add: 'added', delete: 'deleted', update: 'changed' };
const untrackedNamed = 5;

export function Counts({ of: files }: { of: Pick<ChangedFile, 'added' | 'removed'>[] }) {
  const total = (side: 'added' | 'removed') => files.reduce((sum, file) => sum + file[side], 0);
  return (
    <>
      {total('added') > 0 && <span className="count added">+{total('added')}</span>}
      {total('removed') > 0 && <span className="count removed">−{total('removed')}</span>}
    </>
  );
}

interface FileListProps {
  files: ChangedFile[];
  fileCount: number;
  onOpen?(path: string): void;
  actions?(file: ChangedFile, name: string): ReactNode;
}

export function FileList({ files, fileCount, onOpen, actions }: FileListProps) {
  const shown = useShownPath();
  const row = (file: ChangedFile) => {
    const path = shown(file.path);
    const cut = Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\'));
    const remark = file.movedFrom ? `from ${shown(file.movedFrom)}` : file.detail;
    const content = (
      <>
        <Icon name={file.conflict ? 'warning' : file.movedFrom ? 'diff-renamed' : icons[file.kind]} />
        <span className="ellipsis">
          <span className="name">{path.slice(cut + 1)}</span>{' '}
          <span className="muted">
            {[path.slice(0, Math.max(0, cut)), remark, file.conflict && 'edited since'].filter(Boolean).join(' · ')}
          </span>
        </span>
        <Counts of={[file]} />
      </>
    );
    const title = `${path}, ${kinds[file.kind]}${file.conflict ? ', and edited since' : ''}`;
    return (
      <div key={file.path} className={`changed-file ${file.kind}`}>
        {onOpen ? (
          <button type="button" className="file-label" title={title} onClick={() => onOpen(file.path)}>
            {content}
          </button>
        ) : (
          <span className="file-label" title={title}>
            {content}
          </span>
        )}
        {actions?.(file, path)}
      </div>
    );
  };
  if (files.length === 0) return null;
  return (
    <div className="file-list">
      {files.length > 100 ? <Virtualizer data={files}>{row}</Virtualizer> : files.map(row)}
      {fileCount > files.length && <p className="note">And {counted(fileCount - files.length, 'more path')}.</p>}
    </div>
  );
}

export function UntrackedList({ untracked }: { untracked: Untracked[] }) {
  const shown = useShownPath();
  if (untracked.length === 0) return null;
  const named = untracked.slice(0, untrackedNamed).map(({ path, reason }) => `${shown(path)} (${reason})`);
  const more = untracked.length > named.length ? `, and ${untracked.length - named.length} more` : '';
  return (
    <p className="note">
      Cannot be undone: {named.join(', ')}
      {more}.
    </p>
  );
}
