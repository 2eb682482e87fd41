import { useMemo, useState } from 'react';
import { counted } from '../../../server/client/change-words';
import type { Untracked } from '../../../server/protocol/changes';
import { Notices } from '../../app';
import { LastUndo } from '../../changes/changes-bar';
import { Counts, FileList } from '../../changes/file-list';
import { useChat, useChatState, useShownPath } from '../../context';
import { Button, Icon, Notice } from '../../controls';
import { useAction, useRequest } from '../../use-request';
import { download } from '../download';
import { RouteLink, usePage, usePageState } from '../page-context';
import { DiffList } from './diff-list';
import { BlockActions, FileActions } from './review-actions';
import type { DiffFile } from './rows';

/** A task's result: exactly what its patch holds. */
export function DiffView({ taskId }: { taskId: string }) {
  const isWaiting = usePageState((state) => state.task?.status === 'waiting');
  const hasFiles = usePageState(({ task }) => task && (!task.repository || task.commit !== null));
  return (
    <>
      <main className="diff-view">
        <h1 className="unseen">Diff</h1>
        {hasFiles === undefined ? <Loading /> : hasFiles ? <Patch taskId={taskId} /> : <Nothing />}
      </main>
      <footer className="diff-footer">
        <Notices />
        <div className="changes-bar">
          {isWaiting && (
            <Notice severity="warning">
              The task waits for you in <RouteLink to={{ taskId }}>the chat</RouteLink>.
            </Notice>
          )}
          <LastUndo />
        </div>
      </footer>
    </>
  );
}

const Nothing = () => <p className="diff-status">There are no changes.</p>;

const Loading = () => (
  <p className="diff-status" role="status">
    <Icon name="loading" spin /> Reading the changes
  </p>
);

function Patch({ taskId }: { taskId: string }) {
  const page = usePage();
  const shown = useShownPath();
  const route = usePageState((state) => state.route);
  const changes = useChatState((state) => state.changes);
  const { data, error, reload } = useRequest('reins/changes/patch', { threadId: taskId }, changes);
  const [query, setQuery] = useState('');
  // biome-ignore lint/correctness/useExhaustiveDependencies: `shown` is a new function each time
  const files = useMemo(
    () => data?.files.filter(({ path }) => shown(path).toLowerCase().includes(query.trim().toLowerCase())) ?? [],
    [data, query],
  );
  if (error)
    return (
      <Notice severity="error" action={<Button onClick={reload}>Try Again</Button>}>
        {error}
      </Notice>
    );
  if (!data) return <Loading />;
  return (
    <>
      {data.files.length > 0 && <Toolbar taskId={taskId} files={data.files} />}
      <Missing missing={data.missing} />
      {data.files.length === 0 ? (
        <Nothing />
      ) : (
        <div className="diff-body">
          <DiffList
            files={files}
            target={route}
            fileActions={(file) => <FileActions file={file} />}
            blockActions={(file, block) => <BlockActions file={file} block={block} />}
          />
          <nav className="diff-files" aria-label="Changed files">
            <input
              type="search"
              className="text-box"
              aria-label="Filter files"
              placeholder="Filter files"
              value={query}
              onChange={({ target }) => setQuery(target.value)}
            />
            {files.length === 0 && <p className="note">No file matches.</p>}
            <FileList files={files} fileCount={files.length} onOpen={(path) => page.go({ ...route, path })} />
          </nav>
        </div>
      )}
    </>
  );
}

function Toolbar({ taskId, files }: { taskId: string; files: DiffFile[] }) {
  const page = usePage();
  const { review } = useChat();
  const task = usePageState((state) => state.task);
  const isUnderReview = useChatState((state) => Boolean(state.changes?.fileCount));
  const { run, error } = useAction();
  const save = async () => download(await (await page.api.fetch(`/tasks/${taskId}/patch`)).blob(), taskId, 'patch');
  return (
    <>
      <div className="diff-toolbar">
        <strong>{counted(files.length, 'file')}</strong>
        <Counts of={files} />
        <div className="actions">
          {isUnderReview && <Button onClick={() => review.keep()}>Keep All</Button>}
          <Button primary={!task?.repository} onClick={() => run(save)}>
            Download Patch
          </Button>
          {task?.repository && (
            <Button primary onClick={() => page.store.set({ dialog: { type: 'push', task } })}>
              Push Branch…
            </Button>
          )}
        </div>
      </div>
      {error && <Notice severity="error">{error}</Notice>}
    </>
  );
}

function Missing({ missing }: { missing: Untracked[] }) {
  const shown = useShownPath();
  if (missing.length === 0) return null;
  return (
    <Notice severity="warning">
      The patch lacks {counted(missing.length, 'path')} that the task has changed:
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <div className="missing" tabIndex={0}>
        {missing.map(({ path, reason }) => `${shown(path)}, as ${reason}`).join('\n')}
      </div>
    </Notice>
  );
}
