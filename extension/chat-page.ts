import * as vscode from 'vscode';
import { type Call, type FromHost, type HostAction, type HostEvent, isDelta, type ToHost } from '../server/client/host';
import { messageOf } from '../server/protocol/errors';
import { pageHtml } from './page';

const deltaBatchMs = { usual: 40, whileTyping: 2000 };
/** A longer gap between keys is a pause. */
const typingMs = 350;

export interface PageOwner {
  call(call: Call): Promise<unknown>;
  act(action: HostAction, page: ChatPage): void;
  /** What a page must know when it has loaded. */
  greeting(): HostEvent[];
}

/** One webview with the chat in it: the sidebar's, or an editor tab's. */
export class ChatPage {
  /** The page has the keyboard, and nothing half written. */
  keyboardIsIdle = false;
  /** The thread that it has open, even if it is hidden. */
  threadId: string | null = null;
  /** What to tell the page once it has loaded. Undefined from then on. */
  #backlog: HostEvent[] | undefined = [];
  readonly #outgoing: FromHost[] = [];
  #resting: NodeJS.Timeout | undefined;
  #typedMs = 0;

  constructor(
    readonly frame: vscode.WebviewView | vscode.WebviewPanel,
    extensionUri: vscode.Uri,
    private readonly owner: PageOwner,
  ) {
    const assets = vscode.Uri.joinPath(extensionUri, 'dist', 'webview');
    frame.webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [assets] };
    frame.webview.html = pageHtml(frame.webview, assets);
    frame.webview.onDidReceiveMessage((message: ToHost) => this.#receive(message));
    frame.onDidDispose(() => {
      this.#backlog = [];
    });
  }

  /** Dropped if the page has not loaded. */
  post(message: FromHost): void {
    if (this.#backlog) return;
    this.#outgoing.push(message);
    if (!isDelta(message) || !this.#resting) this.#flush();
  }

  /** Waits for the page to load. */
  tell(event: HostEvent): void {
    if (this.#backlog) this.#backlog.push(event);
    else this.post(event);
  }

  /** Each message costs the editor's own thread something, so the deltas that follow one go together. */
  #flush(): void {
    const messages = this.#outgoing.splice(0);
    clearTimeout(this.#resting);
    this.#resting = messages.some(isDelta) ? this.#rest(Date.now() + deltaBatchMs.whileTyping) : undefined;
    if (messages.length > 0 && !this.#backlog) void this.frame.webview.postMessage(messages);
  }

  #rest(latestMs: number): NodeJS.Timeout {
    return setTimeout(() => {
      if (Date.now() < Math.min(this.#typedMs + typingMs, latestMs)) this.#resting = this.#rest(latestMs);
      else this.#flush();
    }, deltaBatchMs.usual);
  }

  #receive(message: ToHost): void {
    if (message.type === 'request' || message.type === 'query') {
      void this.#answer(message);
      return;
    }
    if (message.type === 'loaded') {
      const events = [...this.owner.greeting(), ...(this.#backlog ?? [])];
      this.#backlog = undefined;
      for (const event of events) this.post(event);
    }
    if (message.type === 'typing') this.#typedMs = Date.now();
    if (message.type === 'keyboard') this.keyboardIsIdle = message.idle;
    if (message.type === 'viewing') {
      this.threadId = message.threadId;
      if ('reveal' in this.frame) this.frame.title = message.title || 'Reins';
      else this.frame.title = message.title ?? '';
    }
    this.owner.act(message, this);
  }

  /** The response is posted before the next notification is read, so the page sees the server's order. */
  async #answer(call: Call): Promise<void> {
    try {
      this.post({ type: 'response', id: call.id, result: await this.owner.call(call) });
    } catch (error) {
      this.post({ type: 'response', id: call.id, error: messageOf(error) });
    }
  }
}
