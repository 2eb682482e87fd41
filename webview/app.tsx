import { useEffect } from 'react';
import { runningTurn } from '../server/client/timeline';
import { ChangesBar } from './changes/changes-bar';
import { Composer } from './composer/composer';
import { Queue } from './composer/queue';
import { useChat, useChatState } from './context';
import { Button, IconButton, Notice } from './controls';
import { HostProblem, isProblem } from './host-problem';
import { ServerNotice } from './server-notice';
import { SettingsScreen } from './settings/settings-screen';
import { SetupScreen } from './setup-screen';
import { ThreadList } from './thread-list';
import { WorktreeBar } from './threads/worktree-bar';
import { Timeline } from './timeline/timeline';

export function App() {
  const chat = useChat();
  const host = useChatState((state) => state.host);
  const screen = useChatState((state) => state.screen);
  const isForeign = useChatState((state) => state.isForeign);

  // config.toml and the changed files may have been edited in another program.
  useEffect(() => {
    const refresh = () => void Promise.all([chat.refreshSetup(), chat.review.refresh()]);
    window.addEventListener('focus', refresh);
    return () => window.removeEventListener('focus', refresh);
  }, [chat]);

  if (isProblem(host)) return <HostProblem state={host} />;
  if (screen === 'threads' && host.type === 'ready') return <ThreadList cwd={host.cwd} />;
  // Only the chat tells of a remote server that is out of reach.
  const isInReach = host.type === 'ready' || host.type === 'starting';
  if (screen === 'setup' && isInReach) return <SetupScreen />;
  if (screen === 'settings' && isInReach) return isForeign ? <SetupScreen /> : <SettingsScreen />;
  return (
    <>
      <Conversation />
      <footer>
        <Notices />
        <Worktree />
        <ChangesBar />
        <Queue />
        <Composer />
      </footer>
    </>
  );
}

function Conversation() {
  const threadId = useChatState((state) => state.threadId);
  const setup = useChatState((state) => state.setup);
  if (threadId) return <Timeline key={threadId} />;
  if (setup?.key === 'missing') return <SetupScreen />;
  return (
    <main className="screen centered">
      {setup && (
        <>
          <h1>What shall we work on?</h1>
          <p className="muted">
            Ask about this project, or describe a change. Each command and each edit shows up here.
          </p>
        </>
      )}
    </main>
  );
}

function Worktree() {
  const id = useChatState((state) => state.thread?.id);
  const worktree = useChatState((state) => state.thread?.worktree);
  const isRunning = useChatState((state) => runningTurn(state.thread?.turns ?? []) !== undefined);
  return id && worktree && <WorktreeBar key={id} threadId={id} worktree={worktree} isRunning={isRunning} />;
}

function Notices() {
  const chat = useChat();
  const notices = useChatState((state) => state.notices);
  const threadId = useChatState((state) => state.threadId);
  const setupError = useChatState((state) => state.setupError);
  const elsewhere = useChatState((state) => state.approvals.find(({ params }) => params.threadId !== state.threadId));
  return (
    <div className="notices">
      <ServerNotice />
      {setupError && (
        <Notice severity="error">
          {setupError}
          <div className="actions">
            <Button onClick={() => chat.host.act({ type: 'openConfig' })}>Open config.toml</Button>
          </div>
        </Notice>
      )}
      {notices
        .filter((notice) => (notice.everywhere || notice.threadId === threadId) && notice.text !== setupError)
        .map((notice) => (
          <Notice
            key={notice.text}
            severity={notice.severity}
            action={<IconButton icon="close" label="Dismiss" onClick={() => chat.dismiss(notice)} />}
          >
            {notice.text}
          </Notice>
        ))}
      {elsewhere && (
        <Notice
          severity="warning"
          action={
            <IconButton
              icon="arrow-right"
              label="Open that thread"
              onClick={() => chat.open(elsewhere.params.threadId)}
            />
          }
        >
          Another thread waits for your approval.
        </Notice>
      )}
    </div>
  );
}
