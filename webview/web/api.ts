import { Store } from '../store';

const tokenKey = 'reins.token';

export type Reach = 'reached' | 'lost' | 'refused';

/** No answer came, so the backend may or may not have done what was asked. */
export class Unreachable extends Error {
  constructor() {
    super('The backend cannot be reached.');
  }
}

export class Refused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

const bearer = (token: string | null) => ({ authorization: `Bearer ${encodeURIComponent(token ?? '')}` });

/** Returns whether the backend takes it. One that it refuses does not replace ours, so no link can sign the user out. */
export async function keepToken(token: string): Promise<boolean> {
  const { ok } = await fetch('/api/info', { headers: bearer(token) });
  if (ok) localStorage.setItem(tokenKey, token);
  return ok;
}

/** The backend's routes, and how the latest call to them went. */
export class Api {
  readonly status = new Store<{ reach: Reach }>({ reach: 'reached' });

  async fetch(path: string, init: RequestInit = {}): Promise<Response> {
    const headers = { ...init.headers, ...bearer(localStorage.getItem(tokenKey)) };
    const response = await fetch(`/api${path}`, { ...init, headers }).catch((error) => {
      if (init.signal?.aborted && error.name === 'AbortError') throw error;
    });
    const refusal = response?.ok ? undefined : await response?.json().catch(() => undefined);
    // A proxy answers in its own words for a backend that is not there.
    if (!response || (response.status >= 502 && !refusal?.error)) {
      this.#note('lost');
      throw new Unreachable();
    }
    // A stranger's requests are limited too, so this says nothing of the token.
    if (response.status !== 429) this.#note(response.status === 401 ? 'refused' : 'reached');
    if (response.ok) return response;
    throw new Refused(response.status, refusal?.error ?? `The request was refused with status ${response.status}.`);
  }

  async call<Result>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Result> {
    const response = await this.fetch(path, { method, body: body && JSON.stringify(body), signal });
    return response.json().catch(() => Promise.reject(new Unreachable()));
  }

  /** For what is safe to ask twice. It outlasts a short cut. */
  async postSurely<Result>(path: string, body?: object): Promise<Result> {
    for (let pauseMs = 250; ; pauseMs *= 2) {
      try {
        return await this.call('POST', path, body);
      } catch (error) {
        if (!(error instanceof Unreachable) || pauseMs > 4000) throw error;
        await sleep(pauseMs);
      }
    }
  }

  #note(reach: Reach): void {
    if (reach !== this.status.state.reach) this.status.set({ reach });
  }
}
