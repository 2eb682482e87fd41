import {
  type Call,
  type FromHost,
  type Host,
  type HostEvent,
  isDelta,
  type SavedView,
  type ToHost,
} from '../server/client/host';
import { paceAroundTyping } from './stream-pacing';

declare function acquireVsCodeApi(): {
  postMessage(message: ToHost): void;
  getState(): SavedView | undefined;
  setState(state: SavedView): void;
};

/** The host inside a VS Code webview: everything goes to the extension as a message. */
export function vscodeHost(): Host {
  const api = acquireVsCodeApi();
  const saved = { ...api.getState() };
  const pending = new Map<number, PromiseWithResolvers<unknown>>();
  // A response to the page from before a reload must not pass for one to this page.
  let nextId = Date.now();

  // The extension holds a dialog back while the user types, and distrusts a hasty answer from one who may be.
  const reportKeyboard = () => {
    const idle = document.hasFocus() && !(document.activeElement as HTMLInputElement | null)?.value;
    api.postMessage({ type: 'keyboard', idle });
  };
  for (const event of ['keydown', 'input'])
    window.addEventListener(event, () => api.postMessage({ type: 'typing' }), true);
  for (const event of ['focus', 'blur', 'input', 'keyup']) window.addEventListener(event, reportKeyboard, true);

  function call(type: Call['type'], method: string, params: unknown): never {
    const id = nextId++;
    const reply = Promise.withResolvers<unknown>();
    pending.set(id, reply);
    api.postMessage({ type, id, method, params } as Call);
    return reply.promise as never;
  }

  return {
    saved,
    save: (changes) => api.setState(Object.assign(saved, changes)),
    act: (action) => api.postMessage(action),
    request: (method, params) => call('request', method, params),
    query: (name, argument) => call('query', name, argument),
    listen(listener: (event: HostEvent) => void) {
      const receive = paceAroundTyping((message: FromHost) => {
        if (message.type !== 'response') return listener(message);
        if (message.error === undefined) pending.get(message.id)?.resolve(message.result);
        else pending.get(message.id)?.reject(new Error(message.error));
        pending.delete(message.id);
      }, isDelta);
      window.addEventListener('message', ({ data: messages, origin }: MessageEvent<FromHost[]>) => {
        if (origin === window.origin) for (const message of messages) receive(message);
      });
      api.postMessage({ type: 'loaded', platform: navigator.platform });
      reportKeyboard();
    },
  };
}
