import { useEffect, useState } from 'react';
import { messageOf } from '../../server/protocol/errors';
import type { Params, Result } from '../../server/protocol/methods';
import { useChat, useChatState } from '../context';

type Page = Result<'reins/thread/search'>;
export type Hit = Page['data'][number];

const pageSize = 50;
const afterTypingMs = 80;
/** No notification tells of a thread that this client does not follow, or that another window runs. */
const refreshMs = 2000;

export interface Filter {
  query: string;
  cwd: string | undefined;
  archived: boolean;
}

/** The threads that pass a filter, kept up to date. Until a new filter's have come, those of the last one stay. */
export function useThreads({ query, cwd, archived }: Filter) {
  const { host } = useChat();
  const version = useChatState((state) => state.threadListVersion);
  const key = JSON.stringify([query, cwd, archived]);
  const [wanted, setWanted] = useState({ key, pages: 1 });
  const [found, setFound] = useState<Partial<Page> & { key?: string; error?: string }>({});
  const pages = wanted.key === key ? wanted.pages : 1;

  // biome-ignore lint/correctness/useExhaustiveDependencies: the version and each new `wanted` are triggers
  useEffect(() => {
    let isWanted = true;
    const load = async () => {
      try {
        const hits = new Map<string, Hit>();
        let cursor: string | null = null;
        for (let page = 0; isWanted && page < pages && (page === 0 || cursor); page++) {
          const params: Params<'reins/thread/search'> = { query, cwd, archived, cursor, limit: pageSize };
          const { data, nextCursor }: Page = await host.request('reins/thread/search', params);
          for (const hit of data) hits.set(hit.thread.id, hit);
          cursor = nextCursor;
        }
        if (isWanted) setFound({ key, data: [...hits.values()], nextCursor: cursor });
      } catch (error) {
        if (isWanted) setFound({ key, error: messageOf(error) });
      }
      if (isWanted) timer = setTimeout(loadIfSeen, refreshMs * pages);
    };
    const loadIfSeen = () => {
      if (document.hidden) timer = setTimeout(loadIfSeen, refreshMs);
      else void load();
    };
    let timer = setTimeout(load, query ? afterTypingMs : 0);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [host, key, wanted, version]);

  return {
    hits: found.data ?? [],
    error: found.error,
    isLoading: found.key !== key,
    hasMore: Boolean(found.nextCursor),
    showMore: () => setWanted({ key, pages: pages + 1 }),
    refresh: () => setWanted({ key, pages }),
  };
}
