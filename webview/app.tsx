import { type ReactNode, useEffect } from 'react';
import { ChangesBar } from './changes/changes-bar';
import { isRunning } from './chat-state';
import { Composer } from './composer/composer';
import { Queue } from './composer/queue';
import { useChat, useChatState } from './context';
import { IconButton, Notice } from './controls';
import { HostProblem, isProblem } from './host-problem';
import { ServerNotice } from './server-notice';
import { SettingsScreen } from './settings/settings-screen';
import { OpenConfig, SetupScreen } from './setup-screen';
import { ThreadList } from './thread-list';
import { WorktreeBar } from './threads/worktree-bar';
import { Timeline } from './timeline/timeline';
import { Welcome } from './welcome';

/** What a host adds to the chat. */
interface AppProps {
  /** In place of the usual one. */
  conversation?: ReactNode;
  aboveComposer?: ReactNode;
  belowComposer?: ReactNode;
}

export function App({ conversation, aboveComposer, belowComposer }: AppProps) {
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
      {conversation || <Conversation />}
      <footer>
        {aboveComposer}
        <Notices />
        <Worktree />
        <ChangesBar />
        <Queue />
        <Composer />
        {belowComposer}
      </footer>
    </>
  );
}

function Conversation() {
  const threadId = useChatState((state) => state.threadId);
  const needsModel = useChatState((state) => state.setup?.key === 'missing');
  if (threadId) return <Timeline key={threadId} />;
  return needsModel ? <SetupScreen /> : <Welcome />;
}

function Worktree() {
  const id = useChatState((state) => state.thread?.id);
  const worktree = useChatState((state) => state.thread?.worktree);
  const running = useChatState(isRunning);
  return id && worktree && <WorktreeBar key={id} threadId={id} worktree={worktree} isRunning={running} />;
}

export function Notices() {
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
          <OpenConfig />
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
