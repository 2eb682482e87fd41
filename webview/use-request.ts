import { useCallback, useEffect, useState } from 'react';
import { messageOf } from '../server/protocol/errors';
import type { Method, Params, Result } from '../server/protocol/methods';
import { useChat, useChatState } from './context';

interface Outcome<M extends Method> {
  data?: Result<M> | undefined;
  error?: string;
}

/**
 * The answer to a request, asked for once the server is ready, and again at `reload` or when `trigger` changes.
 * The old answer stays until the new one is there.
 */
export function useRequest<M extends Method>(method: M, params: Params<M>, trigger?: unknown) {
  const { host } = useChat();
  const hostState = useChatState((state) => state.host);
  const [round, setRound] = useState(0);
  const [outcome, setOutcome] = useState<Outcome<M> & { round?: number }>({});
  const json = JSON.stringify(params);

  // biome-ignore lint/correctness/useExhaustiveDependencies: `trigger` is there only to ask again
  useEffect(() => {
    if (hostState.type !== 'ready') return;
    let isCurrent = true;
    host.request(method, JSON.parse(json)).then(
      (data) => isCurrent && setOutcome({ data, round }),
      (error) => isCurrent && setOutcome({ error: messageOf(error), round }),
    );
    return () => {
      isCurrent = false;
    };
  }, [host, hostState, method, json, round, trigger]);

  const reload = useCallback(() => setRound((last) => last + 1), []);
  return { data: outcome.data, error: outcome.error, loading: outcome.round !== round, reload };
}

/** Runs what a button does, and keeps its failure for the view to show. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  const run = useCallback((work: () => Promise<unknown>) => {
    setState({ busy: true });
    work().then(
      () => setState({}),
      (error) => setState({ error: messageOf(error) }),
    );
  }, []);
  return { ...state, run };
}
