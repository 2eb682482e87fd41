import type { TaskEvent } from '../../server/protocol/web';
import { type Api, Refused, sleep } from './api';

const retryMs = 1000;
/** The backend pings every 20 seconds. */
const silenceMs = 50_000;

const nextVisibilityChange = (signal: AbortSignal) =>
  new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true, signal }));

/**
 * Gives `receive` each of a task's events once, in order, through any cut. It throws if there is no such task.
 * A browser allows six connections to a host, so a hidden tab does without one. `EventSource` cannot send the token.
 */
export async function followEvents(api: Api, id: string, receive: (event: TaskEvent) => void, signal: AbortSignal) {
  let lastId = '';

  async function read(cut: AbortController) {
    const response = await api.fetch(`/tasks/${id}/events`, {
      headers: lastId ? { 'last-event-id': lastId } : {},
      signal: AbortSignal.any([signal, cut.signal]),
    });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let [partial, eventId] = ['', ''];
    for (;;) {
      const watchdog = setTimeout(() => cut.abort(), silenceMs);
      const { value } = (await reader?.read().finally(() => clearTimeout(watchdog))) ?? {};
      if (value === undefined) return;
      // Only the new text is searched, as a snapshot is one line of many chunks.
      const lines = value.split('\n');
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? '';
      for (const line of lines) {
        if (line.startsWith('id: ')) eventId = line.slice('id: '.length);
        if (!line.startsWith('data: ')) continue;
        receive(JSON.parse(line.slice('data: '.length)));
        lastId = eventId;
      }
    }
  }

  while (!signal.aborted) {
    while (document.hidden) await nextVisibilityChange(signal);
    const cut = new AbortController();
    void nextVisibilityChange(cut.signal).then(() => cut.abort());
    try {
      await read(cut);
    } catch (error) {
      if (error instanceof Refused && error.status === 404) throw error;
    } finally {
      cut.abort();
    }
    if (!document.hidden) await sleep(retryMs);
  }
}
