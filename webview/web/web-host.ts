import type { Host, HostAction } from '../../server/client/host';
import { Refused } from './api';
import { download } from './download';
import type { Page } from './page';
import { Requests } from './requests';
import { storedView, storeView } from './storage';

const noEditor = () => Promise.reject(new Error('That needs an editor. Drop the file itself to attach it.'));

/** The host of the chat in a browser. */
export function webHost(page: Page): Host {
  const requests = new Requests(page);
  const saved = { ...storedView(), threadId: page.store.state.route.taskId };

  function answer(key: string, value: unknown) {
    page.api.postSurely(`/tasks/${page.watched?.id}/answers`, { key, answer: value }).catch((error) => {
      // Another tab has answered, or our own first try has.
      if (!(error instanceof Refused && error.status === 409)) page.chat.report(error);
    });
    // The button goes, and the keyboard with it.
    page.store.set({ dialog: undefined });
    page.chat.show('chat');
  }

  function act(action: HostAction): unknown {
    switch (action.type) {
      case 'decide': {
        const rejected = page.chat.store.state.leftOut[action.itemId];
        return answer(action.itemId, { decision: action.decision, 'reins/rejected': rejected });
      }
      case 'answer':
        return answer(action.key, action.answer);
      case 'leaveOut':
        return page.emit({
          type: 'leftOut',
          parts: { ...page.chat.store.state.leftOut, [action.itemId]: action.parts },
        });
      case 'review':
        return page.store.set({ dialog: { type: 'proposal', itemId: action.itemId } });
      case 'alwaysAllow':
        return page.store.set({ dialog: { type: 'rule', itemId: action.itemId } });
      case 'setToken':
        return page.store.set({ dialog: { type: 'token' } });
      case 'showChanges':
        return page.go({ taskId: action.threadId, showsDiff: true, path: action.path });
      case 'openLink':
        return /^(?:https?|mailto):/i.test(action.target) && window.open(action.target, '_blank', 'noreferrer');
      case 'openMarkdown':
        return download(new Blob([action.text], { type: 'text/markdown' }), page.watched?.id ?? '', 'md');
      default:
        return undefined;
    }
  }

  return {
    inBrowser: true,
    saved,
    save(changes) {
      storeView(saved, changes);
      Object.assign(saved, changes);
      if ('threadId' in changes) page.watch(changes.threadId);
    },
    act,
    request: (method, params) => requests.request(method, params as object) as never,
    enqueue: (params) => requests.send(params, { queued: true }),
    query: noEditor as never,
    listen: (listener) => page.listen(listener),
  };
}
