import { type KeyboardEvent, useEffect, useRef, useState } from 'react';
import { counted } from '../server/client/change-words';
import { messageOf } from '../server/protocol/errors';
import { limits } from '../server/protocol/limits';
import { useChat, useChatState } from './context';
import { Button, Notice } from './controls';
import { ScreenHeader } from './screen-header';
import { ThreadRow } from './threads/thread-row';
import { useThreads } from './threads/use-threads';
import './threads/threads.css';

/** This project's threads, the latest first, with a search and a way to the others. */
export function ThreadList({ cwd }: { cwd: string }) {
  const chat = useChat();
  const isForeign = useChatState((state) => state.isForeign);
  const [query, setQuery] = useState('');
  const [everywhere, setEverywhere] = useState(false);
  const [archived, setArchived] = useState(false);
  const [failure, setFailure] = useState<string>();
  const [focusedId, setFocusedId] = useState<string>();
  const { hits, error, isLoading, hasMore, showMore, refresh } = useThreads({
    query: query.trim(),
    cwd: everywhere ? undefined : cwd,
    archived,
  });
  const search = useRef<HTMLInputElement>(null);
  const list = useRef<HTMLUListElement>(null);
  const tabStopId = hits.some(({ thread }) => thread.id === focusedId) ? focusedId : hits[0]?.thread.id;
  const rows = () => [...(list.current?.querySelectorAll<HTMLElement>('.thread-open') ?? [])];

  // Only while the view has the focus: it is never taken from an editor.
  useEffect(() => {
    const focusIfIdle = () => document.activeElement === document.body && search.current?.focus();
    if (document.hasFocus()) search.current?.focus();
    window.addEventListener('focus', focusIfIdle);
    return () => window.removeEventListener('focus', focusIfIdle);
  }, []);

  /** If the row is going to leave the list, the focus moves to its neighbour. */
  async function perform(action: () => Promise<unknown>, leaving?: HTMLElement | null) {
    setFailure(undefined);
    try {
      await action();
      const neighbour = leaving?.nextElementSibling ?? leaving?.previousElementSibling;
      if (leaving?.contains(document.activeElement))
        (neighbour?.querySelector<HTMLElement>('.thread-open') ?? search.current)?.focus();
    } catch (problem) {
      setFailure(messageOf(problem));
    }
    refresh();
  }

  function onSearchKey(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === 'ArrowDown') rows()[0]?.focus();
    else if (event.key !== 'Escape') return;
    else if (query) setQuery('');
    else chat.show('chat');
    event.preventDefault();
  }

  function onListKey(event: KeyboardEvent) {
    if (event.target instanceof HTMLInputElement) return;
    const all = rows();
    const at = all.findIndex((row) => row.closest('li')?.contains(event.target as Node));
    const up = all[at - 1] ?? search.current;
    const target = { ArrowDown: all[at + 1], ArrowUp: up, Home: all[0], End: all.at(-1), Escape: search.current }[
      event.key
    ];
    if (!target) return;
    event.preventDefault();
    target.focus();
  }

  const kind = archived ? 'archived thread' : 'thread';
  const nothing = query.trim()
    ? `No ${kind} ${everywhere ? '' : 'in this project '}matches.`
    : `There are no ${kind}s${everywhere ? '' : ' in this project'}.`;
  const summary = hits.length === 0 ? nothing : `${hasMore ? 'Over ' : ''}${counted(hits.length, kind)}`;
  return (
    <main className="screen thread-screen">
      <ScreenHeader title="Threads" />
      <input
        ref={search}
        type="search"
        aria-label="Search threads"
        placeholder={isForeign ? 'Search titles' : 'Search messages, commands, files'}
        maxLength={limits.searchChars}
        value={query}
        onChange={({ target }) => setQuery(target.value)}
        onKeyDown={onSearchKey}
      />
      <div className="thread-filters">
        <button type="button" aria-pressed={everywhere} onClick={() => setEverywhere(!everywhere)}>
          All projects
        </button>
        <button type="button" aria-pressed={archived} onClick={() => setArchived(!archived)}>
          Archived
        </button>
      </div>
      {(failure ?? error) && <Notice severity="error">{failure ?? error}</Notice>}
      <div className="thread-scroller">
        <ul ref={list} aria-label="Threads" aria-busy={isLoading} onKeyDown={onListKey}>
          {hits.map((hit) => (
            <ThreadRow
              key={hit.thread.id}
              hit={hit}
              cwd={cwd}
              isArchived={archived}
              isTabStop={hit.thread.id === tabStopId}
              onFocus={() => setFocusedId(hit.thread.id)}
              perform={perform}
            />
          ))}
        </ul>
        <p className="muted thread-count" role="status">
          {isLoading ? query.trim() && 'Searching…' : !error && summary}
        </p>
        {hasMore && <Button onClick={showMore}>Show More</Button>}
      </div>
    </main>
  );
}
