import { useMemo } from 'react';
import { type DiffLine, diffLines } from '../../server/client/diff-lines';
import type { FileChange, ItemOf } from '../../server/protocol/items';
import { Counts } from '../changes/file-list';
import { useChat, useChatState, useHasEditor, useShownPath } from '../context';
import { Icon, IconButton } from '../controls';
import { ApprovalCard, useApproval } from './approval-card';
import { useUnfolded } from './folding';

const shownAtFirst = 24;
/** Every line is an element. A waiting change of any size can be read in the diff editor. */
const shownAtMost = 2000;
const unfoldedFiles = 3;

const outcomes = { inProgress: '', completed: 'Applied', failed: 'Not applied', declined: 'Rejected' };

const nothing: string[] = [];

/** The tick boxes of one file in a waiting change. A part is the whole file, or with a number one of its hunks. */
interface Choice {
  /** The only file needs no box of its own. */
  isAlone: boolean;
  includes(hunk?: number): boolean;
  toggle(hunk?: number): void;
}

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
    <section className={`card changes${approval ? ' waiting' : ''}`} aria-label="File changes">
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
        <p className="note">
          <span className={`outcome ${item.status}`}>
            {note && item.status === 'declined' ? outcomes.failed : outcomes[item.status]}
          </span>
          {note && `. ${note}`}
        </p>
      )}
      {approval && <ApprovalCard request={approval} isPartial={leftOut.length > 0} />}
    </section>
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
      {unfolded && lines.length > 0 && <Diff id={`${id}/all`} lines={lines} choice={choice} />}
    </div>
  );
}

function Diff({ id, lines, choice }: { id: string; lines: DiffLine[]; choice: Choice | undefined }) {
  const hunkCount = (lines.at(-1)?.hunk ?? 0) + 1;
  const hunkChoice = hunkCount > 1 ? choice : undefined;
  // No tick box is hidden.
  const [all, toggle] = useUnfolded(id, hunkChoice !== undefined);
  const shown = lines.slice(0, all ? shownAtMost : shownAtFirst);
  const lineView = ({ kind, number, text, hunk }: DiffLine, key: number) => {
    if (kind === 'gap' && hunkChoice)
      return (
        <label key={key} className="hunk-choice">
          <input
            type="checkbox"
            disabled={!hunkChoice.includes()}
            checked={hunkChoice.includes() && hunkChoice.includes(hunk)}
            onChange={() => hunkChoice.toggle(hunk)}
          />
          Hunk {hunk + 1} of {hunkCount}
        </label>
      );
    if (kind === 'gap' && hunk === 0) return null;
    const isLeftOut = choice && !(choice.includes() && choice.includes(hunk));
    return (
      <div key={key} className={`diff-line ${kind}${isLeftOut ? ' left-out' : ''}`}>
        <span className="line-number">{kind === 'removed' || kind === 'gap' ? '' : number}</span>
        <span className="sign">{{ added: '+', removed: '−', kept: '', gap: '⋯' }[kind]}</span>
        {text}
      </div>
    );
  };
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <div className="diff" tabIndex={0}>
        <div className="diff-lines">{shown.map(lineView)}</div>
      </div>
      {lines.length > shownAtFirst && (
        <button type="button" className="fold more" aria-expanded={all} onClick={toggle}>
          {all
            ? `Show less${lines.length > shown.length ? ` (${lines.length - shown.length} lines are left out)` : ''}`
            : `Show ${lines.length - shown.length} more lines`}
        </button>
      )}
    </>
  );
}
