import { type KeyboardEvent, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { useChat, useChatState } from '../context';
import { IconButton } from '../controls';
import { DeleteQuestion, NameBox } from './row-editors';
import { ThreadSummary, titleOf } from './thread-summary';
import type { Hit } from './use-threads';

interface ThreadRowProps {
  hit: Hit;
  cwd: string;
  isArchived: boolean;
  /** Tab reaches one row and its actions, and the arrow keys reach the rest. */
  isTabStop: boolean;
  onFocus(): void;
  perform(action: () => Promise<unknown>, leaving?: HTMLElement | null): Promise<void>;
}

export function ThreadRow({ hit, cwd, isArchived, isTabStop, onFocus, perform }: ThreadRowProps) {
  const chat = useChat();
  const { host } = chat;
  const { thread } = hit;
  const { id: threadId } = thread;
  const isOpen = useChatState((state) => state.threadId === threadId);
  const [editor, setEditor] = useState<'name' | 'delete'>();
  const row = useRef<HTMLLIElement>(null);
  const opener = useRef<HTMLButtonElement>(null);
  const tabIndex = isTabStop ? 0 : -1;

  function closeEditor(takesFocus = true) {
    if (!takesFocus) return setEditor(undefined);
    flushSync(() => setEditor(undefined));
    opener.current?.focus();
  }

  const open = () =>
    perform(async () => {
      if (isArchived) await host.request('thread/unarchive', { threadId });
      chat.open(threadId);
    });

  const takeOffList = (method: 'thread/archive' | 'thread/unarchive' | 'thread/delete') =>
    perform(async () => {
      await host.request(method, { threadId });
      if (!isOpen) return;
      chat.open();
      chat.show('threads');
    }, row.current);

  function onKey(event: KeyboardEvent) {
    if (event.key === 'F2') setEditor('name');
    else if (event.key === 'Delete' || (event.key === 'Backspace' && event.metaKey)) setEditor('delete');
    else return;
    event.preventDefault();
    // The editor has commands on these keys too.
    event.stopPropagation();
  }

  const action = (icon: string, label: string, onClick: () => void) => (
    <IconButton icon={icon} label={label} tabIndex={tabIndex} onClick={onClick} />
  );
  const archiveLabel = thread.status.type === 'active' ? 'Stop and Archive' : 'Archive';
  return (
    <li ref={row} className="thread-row" onFocus={onFocus}>
      {editor === 'name' ? (
        <NameBox
          title={titleOf(thread)}
          onName={(name) => perform(() => host.request('thread/name/set', { threadId, name }))}
          onClose={closeEditor}
        />
      ) : (
        <button
          ref={opener}
          type="button"
          className="thread-open"
          tabIndex={tabIndex}
          aria-current={isOpen}
          aria-keyshortcuts="F2 Delete"
          title={isArchived ? 'Unarchive and open' : titleOf(thread)}
          onClick={open}
          onKeyDown={onKey}
        >
          <ThreadSummary hit={hit} cwd={cwd} />
        </button>
      )}
      {!editor && (
        <fieldset className="thread-actions" aria-label={titleOf(thread)}>
          {!isArchived &&
            action('go-to-file', 'Open as Editor Tab', () => host.act({ type: 'openInEditor', threadId }))}
          {action('edit', 'Rename', () => setEditor('name'))}
          {action('repo-forked', 'Fork', () => perform(() => chat.fork(threadId, thread.name)))}
          {isArchived
            ? action('inbox', 'Unarchive', () => takeOffList('thread/unarchive'))
            : action('archive', archiveLabel, () => takeOffList('thread/archive'))}
          {action('trash', 'Delete', () => setEditor('delete'))}
        </fieldset>
      )}
      {editor === 'delete' && (
        <DeleteQuestion thread={thread} onDelete={() => takeOffList('thread/delete')} onCancel={() => closeEditor()} />
      )}
    </li>
  );
}
