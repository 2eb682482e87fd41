import { randomUUID } from 'node:crypto';
import { setImmediate as nextEvent } from 'node:timers/promises';
import type { SessionUpdate } from '@agentclientprotocol/sdk/unstable';
import { printable, withoutControls } from '../../client/display';
import type { Editor } from './editor';
import { InertMarkdown } from './inert-markdown';

type TextKind = 'agent_message_chunk' | 'agent_thought_chunk';
interface Text {
  kind: TextKind;
  messageId: string;
  text: string;
  /** The message ends with it. */
  isLast: boolean;
}
/** A function is an update that must first ask the server for something. */
type Entry = SessionUpdate | Text | (() => Promise<SessionUpdate | undefined>);

/** One session's updates, in order. Text that piles up while the editor reads goes out as one chunk. */
export class Updates {
  #queue: Entry[] = [];
  #sending: Promise<void> | undefined;
  #lastText: Text | undefined;
  /** By the id of each message that has not ended. */
  readonly #markdown = new Map<string, InertMarkdown>();
  /** The messages since the last break as one text, in which a fence that one leaves open turns the next inside out. */
  #joined = new InertMarkdown();

  constructor(
    private readonly editor: Editor,
    private readonly sessionId: string,
  ) {}

  send(entry: Entry): void {
    this.#queue.push(entry);
    this.#sending ??= this.#drain();
  }

  text(kind: TextKind, messageId: string, text: string, isLast = false): void {
    const last = this.#queue.at(-1);
    if (last && 'text' in last && last.messageId === messageId) Object.assign(last, { text: last.text + text, isLast });
    else this.send({ kind, messageId, text, isLast });
  }

  /** Words of Reins's own. */
  say(text: string): void {
    this.text('agent_message_chunk', randomUUID(), text, true);
  }

  warn(message: string): void {
    const title = printable(message);
    if (this.editor.capabilities.session?.notices) this.send({ sessionUpdate: 'notice', severity: 'warning', title });
    else this.say(`> ${title.replaceAll('\n', '\n> ')}`);
  }

  /** The editor has just shown the user's own message, so what follows needs no gap before it. */
  notePrompt(): void {
    this.#lastText = undefined;
  }

  async flush(): Promise<void> {
    await this.#sending;
  }

  async #drain(): Promise<void> {
    do {
      await nextEvent();
      for (const entry of this.#queue.splice(0)) {
        const update = typeof entry === 'function' ? await entry().catch(console.error) : this.#updateOf(entry);
        // It fails only once the editor has gone.
        if (update)
          await this.editor.client.notify('session/update', { sessionId: this.sessionId, update }).catch(() => {});
      }
    } while (this.#queue.length > 0);
    this.#sending = undefined;
  }

  #updateOf(entry: SessionUpdate | Text): SessionUpdate | undefined {
    if ('sessionUpdate' in entry) {
      if (entry.sessionUpdate === 'tool_call' || entry.sessionUpdate === 'user_message_chunk')
        this.#lastText = undefined;
      return entry;
    }
    const { kind, messageId, isLast } = entry;
    const markdown = this.#markdown.get(messageId) ?? new InertMarkdown();
    if (isLast) this.#markdown.delete(messageId);
    else this.#markdown.set(messageId, markdown);
    const text = markdown.push(withoutControls(entry.text), isLast);
    if (!text) return undefined;
    if (this.#lastText?.kind !== kind) this.#joined = new InertMarkdown();
    // Editors that do not read `messageId` join neighbouring messages.
    const gap = this.#lastText?.kind === kind && this.#lastText.messageId !== messageId ? '\n\n' : '';
    this.#lastText = entry;
    return { sessionUpdate: kind, messageId, content: { type: 'text', text: this.#joined.push(gap + text, true) } };
  }
}
