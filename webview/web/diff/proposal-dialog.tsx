import { useMemo } from 'react';
import { pathFrom, signedLines } from '../../../server/client/item-words';
import type { FileChange } from '../../../server/protocol/items';
import { useChat, useChatState } from '../../context';
import { Button } from '../../controls';
import { useApproval } from '../../timeline/approval-card';
import { Dialog } from '../dialog';
import { usePage } from '../page-context';
import { DiffList } from './diff-list';
import type { DiffFile } from './rows';

/** What Apply would write: the hunks that are still ticked. */
function diffOf(change: FileChange, isLeftOut: (hunk: number) => boolean): string {
  if (change.kind.type === 'update')
    return change.diff
      .split(/(?<=\n)(?=@@ )/)
      .filter((_, hunk) => !isLeftOut(hunk))
      .join('');
  if (!change.diff) return '';
  const count = change.diff.replace(/\n$/, '').split('\n').length;
  return `@@ ${change.kind.type === 'add' ? `-0,0 +1,${count}` : `-1,${count} +0,0`} @@\n${signedLines(change)}`;
}

/** A waiting change in full, however long it is. */
export function ProposalDialog({ itemId }: { itemId: string }) {
  const { watched } = usePage();
  const { host } = useChat();
  const isWaiting = useApproval(itemId) !== undefined;
  const leftOut = useChatState((state) => state.leftOut[itemId]);
  const item = watched?.turns.at(-1)?.items.findLast(({ id }) => id === itemId);
  const cwd = useChatState((state) => state.thread?.cwd ?? '');
  const files = useMemo(
    () =>
      (item?.type === 'fileChange' ? item.changes : []).flatMap((change, index): DiffFile[] => {
        if (leftOut?.includes(`${index}`)) return [];
        const { path, kind } = change;
        const diff = diffOf(change, (hunk) => leftOut?.includes(`${index}.${hunk}`) ?? false);
        const [added, removed] = [diff.split('\n+').length - 1, diff.split('\n-').length - 1];
        const detail = kind.type === 'update' && kind.move_path ? `moves to ${pathFrom(cwd, kind.move_path)}` : null;
        return [{ path, kind: kind.type, movedFrom: null, added, removed, detail, conflict: false, diff }];
      }),
    [item, leftOut, cwd],
  );
  if (!isWaiting) return null;
  const buttons = (
    <>
      <Button onClick={() => host.act({ type: 'decide', itemId, decision: 'decline' })}>Reject</Button>
      <Button primary onClick={() => host.act({ type: 'decide', itemId, decision: 'accept' })}>
        {leftOut?.length ? 'Apply Selected' : 'Apply'}
      </Button>
    </>
  );
  return (
    <Dialog title="Apply this change?" isWide closeLabel="Decide Later" buttons={buttons}>
      <DiffList files={files} />
    </Dialog>
  );
}
