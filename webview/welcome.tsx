import { useChat, useChatState } from './context';
import { ThreadSummary, titleOf } from './threads/thread-summary';
import { useRequest } from './use-request';

const recentThreads = 3;

/** A new thread before its first message. */
export function Welcome() {
  const { drafts } = useChat();
  const cwd = useChatState(({ host, inBrowser }) => (host.type === 'ready' && !inBrowser ? host.cwd : undefined));
  // Only a newcomer waits for the server, which may want a model first.
  const isWelcome = useChatState(({ setup }) => setup !== undefined) || drafts.history.length > 0;
  return (
    <main className="screen centered welcome">
      {isWelcome && (
        <div className="greeting">
          <h1>What shall we work on?</h1>
          <p className="muted">
            Ask about this project, or describe a change. Each command and each edit shows up here.
          </p>
        </div>
      )}
      {isWelcome && cwd && <RecentThreads cwd={cwd} />}
    </main>
  );
}

function RecentThreads({ cwd }: { cwd: string }) {
  const chat = useChat();
  const version = useChatState((state) => state.threadListVersion);
  const { data } = useRequest(
    'reins/thread/search',
    { query: '', cwd, archived: false, limit: recentThreads },
    version,
  );
  if (!data?.data.length) return null;
  return (
    <nav className="recent" aria-label="Recent threads">
      <div className="section-header muted">
        <h2>Recent threads</h2>
        <button type="button" className="chip" onClick={() => chat.show('threads')}>
          Show All
        </button>
      </div>
      {data.data.map((hit) => (
        <div key={hit.thread.id} className="thread-row">
          <button
            type="button"
            className="thread-open"
            title={titleOf(hit.thread)}
            onClick={() => chat.open(hit.thread.id)}
          >
            <ThreadSummary hit={hit} cwd={cwd} />
          </button>
        </div>
      ))}
    </nav>
  );
}
