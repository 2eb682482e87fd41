import { attachedText, type TextAttachment } from '../server/client/attachments';
import type { Host, Mention, Message } from '../server/client/host';
import type { UserInput } from '../server/protocol/items';
import type { ChatState } from './chat-state';
import type { Store } from './store';

const historyLength = 100;
/** The saved state is written whole at each keystroke, so it stays small. */
const savedChars = 200_000;

export const asInput = (attachment: TextAttachment | Mention): UserInput =>
  'path' in attachment ? { type: 'mention', ...attachment } : attachedText(attachment);

export const withEntry = <Value extends { length: number }>(
  record: Record<string, Value>,
  key: string,
  value: Value,
) => {
  const { [key]: _, ...others } = record;
  return value.length > 0 ? { ...others, [key]: value } : others;
};

/** The latest parts that fit. Pasted images seldom do. */
export function worthSaving(parts: UserInput[]): UserInput[] {
  let room = savedChars;
  return parts.filter((part) => {
    const size = 'url' in part ? part.url.length : 'text' in part ? part.text.length : 0;
    if (size <= room) room -= size;
    else return false;
    return true;
  });
}

/** What is being written in each thread. */
export class Drafts {
  constructor(
    private readonly host: Host,
    private readonly store: Store<ChatState>,
  ) {}

  get #key(): string {
    return this.store.state.threadId ?? '';
  }

  get(key = this.#key): Message {
    const { drafts, attachments } = this.store.state;
    return { text: drafts[key] ?? '', attachments: attachments[key] ?? [] };
  }

  setText(text: string, key = this.#key): void {
    const drafts = withEntry(this.store.state.drafts, key, text);
    this.store.set({ drafts });
    this.host.save({ drafts });
  }

  setAttachments(parts: UserInput[], key = this.#key): void {
    const attachments = withEntry(this.store.state.attachments, key, parts);
    this.store.set({ attachments });
    this.host.save({ attachments: withEntry(this.host.saved.attachments ?? {}, key, worthSaving(parts)) });
  }

  attach(parts: UserInput[], key = this.#key): void {
    const all = [...this.get(key).attachments, ...parts];
    this.setAttachments([...new Map(all.map((part) => [JSON.stringify(part), part])).values()], key);
  }

  /** Empties the draft, and returns what it held. */
  take(key = this.#key): Message {
    const message = this.get(key);
    this.setText('', key);
    this.setAttachments([], key);
    return message;
  }

  /** Puts a message back, ahead of whatever has been written since. */
  restore({ text, attachments }: Message, key = this.#key): void {
    this.setText([text, this.get(key).text].filter(Boolean).join('\n\n'), key);
    this.attach(attachments, key);
  }

  /** What has been sent, the oldest first. */
  get history(): string[] {
    return this.host.saved.history ?? [];
  }

  remember(text: string): void {
    if (text.trim() && text.length < savedChars / historyLength)
      this.host.save({ history: [...this.history.filter((each) => each !== text), text].slice(-historyLength) });
  }
}
