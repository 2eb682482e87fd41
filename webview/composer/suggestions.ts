// What the composer offers for the word at the caret: `@` for context, `$` for skills, and `/` at the start for commands.

import { useEffect, useState } from 'react';
import { commandsStartingWith, type Trigger } from '../../server/client/composing';
import type { HostQueries } from '../../server/client/host';
import type { UserInput } from '../../server/protocol/items';
import type { Chat } from '../chat';
import { useChatState } from '../context';
import { asInput } from '../drafts';
import { offeredCommands } from './slash-commands';

export interface Suggestion {
  icon: string;
  label: string;
  detail: string;
  /** What takes the place of the word. */
  text: string;
  attachment?(): UserInput | Promise<UserInput>;
}

const mostFiles = 12;
const afterTypingMs = 40;

const sources = [
  { id: 'problems', icon: 'warning', label: 'Problems', detail: 'Errors and warnings' },
  { id: 'terminal', icon: 'terminal', label: 'Terminal', detail: 'The last command and its output' },
  { id: 'diff', icon: 'git-compare', label: 'Git diff', detail: 'Uncommitted changes' },
] as const;

/** Each list shows as soon as it is there, in this order. */
function listsFor({ host, store }: Chat, { sign, query }: Trigger): (Suggestion[] | Promise<Suggestion[]>)[] {
  const { host: state, thread, inBrowser } = store.state;
  if (state.type !== 'ready') return [];
  const cwd = thread?.cwd ?? state.cwd;
  const roots = state.roots.includes(cwd) ? state.roots : [cwd];
  const wanted = query.toLowerCase();
  const context = (source: Parameters<HostQueries['context']>[0]) => async () =>
    asInput(await host.query('context', source));

  const skills = async () => {
    const { data } = await host.request('skills/list', { cwds: [cwd] });
    return (data[0]?.skills ?? [])
      .filter(({ enabled, name }) => enabled && name.toLowerCase().includes(wanted))
      .map(({ name, description, path }) => ({
        icon: 'book',
        label: name,
        detail: description,
        text: `$${name} `,
        attachment: () => ({ type: 'skill' as const, name, path }),
      }));
  };
  if (sign === '$') return [skills()];
  if (sign === '/') {
    const commands = commandsStartingWith(wanted, offeredCommands(store.state));
    return [
      commands.map(({ name, description, icon }) => ({
        icon,
        label: `/${name}`,
        detail: description,
        text: `/${name} `,
      })),
      skills(),
    ];
  }

  const named = (inBrowser ? [] : sources).filter(
    ({ id, label }) => id.startsWith(wanted) || label.toLowerCase().startsWith(wanted),
  );
  const fixed = named.map(({ id, ...shown }) => ({ ...shown, text: `@${id} `, attachment: context(id) }));
  // With no query yet, the server only gets its list ready.
  const files = host.request('fuzzyFileSearch', { query, roots }).then((found) =>
    found.files.slice(0, mostFiles).map(({ root, path, file_name, match_type }) => {
      const name = root === cwd ? path : `${root.split(/[/\\]/).at(-1)}/${path}`;
      const icon = match_type === 'file' ? 'file' : 'folder';
      const attachment = () => asInput({ name, path: `${root}/${path}` });
      return { icon, label: file_name, detail: name.slice(0, -file_name.length - 1), text: `@${name} `, attachment };
    }),
  );
  const symbols = (query.length > 1 && !inBrowser ? host.query('symbols', query) : Promise.resolve([])).then((found) =>
    found.map(({ name, place, id }) => ({
      icon: 'symbol-method',
      label: name,
      detail: place,
      text: `@${name} `,
      attachment: context({ symbolId: id }),
    })),
  );
  return [fixed, files, symbols];
}

const none: Suggestion[] = [];

/** `isCurrent` is false while the list is still that of an earlier keystroke. */
export function useSuggestions(
  chat: Chat,
  trigger: Trigger | undefined,
): { suggestions: Suggestion[]; isCurrent: boolean } {
  const [found, setFound] = useState({ word: '', suggestions: none });
  const { sign = '', query = '' } = trigger ?? {};
  const isReady = useChatState(({ host }) => host.type === 'ready');
  // biome-ignore lint/correctness/useExhaustiveDependencies: the word may have been typed while the server started
  useEffect(() => {
    if (!sign) return setFound({ word: '', suggestions: none });
    let isWanted = true;
    const load = () => {
      const lists = listsFor(chat, { sign, query, start: 0 });
      const ready = lists.map((list) => (Array.isArray(list) ? list : undefined));
      const show = () => {
        const suggestions = ready.flatMap((list) => list ?? []);
        // A language server may take long, so symbols are not waited for.
        if (isWanted && (suggestions.length > 0 || ready.slice(0, 2).every(Boolean)))
          setFound({ word: sign + query, suggestions });
      };
      show();
      for (const [index, list] of lists.entries())
        void Promise.resolve(list)
          .catch(() => none)
          .then((each) => {
            ready[index] = each;
            show();
          });
    };
    const timer = setTimeout(load, sign === '@' && query ? afterTypingMs : 0);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [chat, sign, query, isReady]);
  return { suggestions: sign ? found.suggestions : none, isCurrent: found.word === sign + query };
}
