import { expect, test, vi } from 'vitest';
import { Chat } from '../../webview/chat';

vi.stubGlobal('cancelAnimationFrame', () => {});

/** The moment before the server answers is too short to hit in a real editor. */
function chatWhileStarting() {
  let tell: (event: object) => void;
  const request = vi.fn(() => new Promise(() => {}));
  const chat = new Chat({ saved: {}, save() {}, act() {}, request, listen: (listener) => (tell = listener) } as never);
  const becomeReady = () => {
    tell({
      type: 'state',
      state: { type: 'ready', cwd: '/project', roots: ['/project'], server: '', isForeign: false },
    });
    return request.mock.calls.map(([method]) => method);
  };
  return { chat, becomeReady };
}

test('a message that is sent while the server starts goes out once it is ready', () => {
  const { chat, becomeReady } = chatWhileStarting();
  chat.drafts.setText('Hello');
  chat.sender.sendDraft();
  expect(becomeReady()).toContain('thread/start');
  expect(chat.store.state.drafts).toEqual({});
});

test('it stays in the composer if the user has gone on typing', () => {
  const { chat, becomeReady } = chatWhileStarting();
  chat.drafts.setText('Hello');
  chat.sender.sendDraft();
  chat.drafts.setText('Hello, and');
  expect(becomeReady()).not.toContain('thread/start');
  expect(chat.store.state.drafts).toEqual({ '': 'Hello, and' });
});
