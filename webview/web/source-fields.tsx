import type { KeyboardEvent } from 'react';
import { useChat, useChatState } from '../context';
import { isSendKey } from '../controls';
import { usePage, usePageState } from './page-context';
import { type Source, worksInFolder } from './page-state';

const fields: [keyof Source, label: string, placeholder: string][] = [
  ['repository', 'Repository', 'A git URL or a path'],
  ['ref', 'Ref', 'Branch, tag or commit'],
  ['setup', 'Set-up command', 'Such as npm ci'],
];

/** Under the composer of a new task: what it starts from. */
export function SourceFields() {
  const page = usePage();
  const chat = useChat();
  const source = usePageState((state) => state.source);
  const folder = usePageState((state) => state.info?.folder);
  const isInFolder = usePageState(worksInFolder);
  const hasModel = useChatState((state) => state.setup?.key !== 'missing');
  if (!hasModel) return null;

  function backToComposer(event: KeyboardEvent) {
    if (!isSendKey(event)) return;
    event.preventDefault();
    chat.show('chat');
  }
  const place = isInFolder
    ? `Works directly in ${folder}. Give a repository or a ref for a checkout of its own.`
    : `Works in a checkout of its own, from what is committed in ${source.repository.trim() || folder}.`;
  return (
    <fieldset className="source" aria-label="What the task starts from, all optional">
      {fields.map(([name, label, placeholder]) => (
        <label key={name}>
          {label}
          <input
            className="text-box"
            placeholder={placeholder}
            spellCheck={false}
            autoCapitalize="off"
            value={source[name]}
            onChange={({ target }) => page.setSource({ [name]: target.value })}
            onKeyDown={backToComposer}
          />
        </label>
      ))}
      <p>{folder && place}</p>
    </fieldset>
  );
}
