import { useMemo } from 'react';
import { type DiffLine, diffLines } from '../../server/client/diff-lines';
import type { FileChange, ItemOf } from '../../server/protocol/items';
import { Counts } from '../changes/file-list';
import { useChat, useChatState, useHasEditor, useShownPath } from '../context';
import { Icon, IconButton } from '../controls';
import { ApprovalCard, useApproval } from './approval-card';
import { type Choice, Diff } from './diff';
import { useUnfolded } from './folding';

const unfoldedFiles = 3;

const outcomes = { inProgress: '', completed: 'Applied', failed: 'Not applied', declined: 'Rejected' };

const nothing: string[] = [];

export function FileChanges({ item }: { item: ItemOf<'fileChange'> }) {
  const approval = useApproval(item.id);
  const { host } = useChat();
  const leftOut = useChatState((state) => state.leftOut[item.id] ?? nothing);
  const isForeign = useChatState((state) => state.isForeign);
  const note = item['reins/note'];
  const choiceFor = (file: number): Choice => {
    const partOf = (hunk?: number) => (hunk === undefined ? `${file}` : `${file}.${hunk}`);
    const includes = (hunk?: number) => !leftOut.includes(partOf(hunk));
    const toggled = (hunk?: number) =>
      includes(hunk) ? [...leftOut, partOf(hunk)] : leftOut.filter((part) => part !== partOf(hunk));
    return {
      isAlone: item.changes.length === 1,
      includes,
      toggle: (hunk) => host.act({ type: 'leaveOut', itemId: item.id, parts: toggled(hunk) }),
    };
  };
  return (
    <article className={`card changes${approval ? ' waiting' : ''}`} aria-label="File changes">
      {item.changes.map((change, index) => (
        <FileDiff
          // biome-ignore lint/suspicious/noArrayIndexKey: the list never changes, and may name a file twice
          key={index}
          id={`${item.id}/${index}`}
          change={change}
          choice={approval && !isForeign ? choiceFor(index) : undefined}
          unfoldedAtFirst={item.changes.length <= unfoldedFiles}
        />
      ))}
      {item.status !== 'inProgress' && (
        <p className={item.status === 'completed' && !note ? 'unseen' : 'note'}>
          <span className={`outcome ${item.status}`}>
            {note && item.status === 'declined' ? outcomes.failed : outcomes[item.status]}
          </span>
          {note && `. ${note}`}
        </p>
      )}
      {approval && <ApprovalCard request={approval} isPartial={leftOut.length > 0} />}
    </article>
  );
}

function FileDiff({
  id,
  change,
  choice,
  unfoldedAtFirst,
}: {
  id: string;
  change: FileChange;
  choice: Choice | undefined;
  unfoldedAtFirst: boolean;
}) {
  const chat = useChat();
  const hasEditor = useHasEditor();
  const relative = useShownPath();
  const [unfolded, toggle] = useUnfolded(id, unfoldedAtFirst && change.kind.type !== 'delete');
  const lines = useMemo(() => diffLines(change), [change]);
  const count = (kind: DiffLine['kind']) => lines.filter((line) => line.kind === kind).length;
  const movedTo = change.kind.type === 'update' ? change.kind.move_path : null;
  const firstChanged = lines.find(({ kind }) => kind === 'added' || kind === 'removed')?.number ?? 1;

  return (
    <div className="file">
      <div className="file-header">
        {choice && !choice.isAlone && (
          <input
            type="checkbox"
            aria-label={`Apply to ${relative(change.path)}`}
            checked={choice.includes()}
            onChange={() => choice.toggle()}
          />
        )}
        <button type="button" className="card-header" aria-expanded={unfolded} onClick={toggle}>
          <Icon
            name={
              { add: 'diff-added', delete: 'diff-removed', update: movedTo ? 'diff-renamed' : 'edit' }[change.kind.type]
            }
          />
          <span className="path">{relative(change.path) + (movedTo ? ` → ${relative(movedTo)}` : '')}</span>
          <Counts of={[{ added: count('added'), removed: count('removed') }]} />
        </button>
        {hasEditor && change.kind.type !== 'delete' && (
          <IconButton
            icon="go-to-file"
            label="Open the file"
            onClick={() => chat.openLink(`${movedTo ?? change.path}:${firstChanged}`)}
          />
        )}
      </div>
      {unfolded && lines.length > 0 && (
        <Diff id={`${id}/all`} lines={lines} path={movedTo ?? change.path} choice={choice} />
      )}
    </div>
  );
}
