import type { Host, Message } from '../server/client/host';
import type { ChatState } from './chat-state';
import { withEntry, worthSaving } from './drafts';
import type { Store } from './store';

/** The messages that wait for a thread's turn to end. One is sent each time that a turn ends well. */
export class Queues {
  constructor(
    private readonly host: Host,
    private readonly store: Store<ChatState>,
  ) {}

  add(threadId: string, message: Message): void {
    this.#set(threadId, [...(this.store.state.queues[threadId] ?? []), message]);
  }

  take(threadId: string, index = 0): Message | undefined {
    const queue = this.store.state.queues[threadId] ?? [];
    if (queue[index]) this.#set(threadId, queue.toSpliced(index, 1));
    return queue[index];
  }

  #set(threadId: string, queue: Message[]): void {
    this.store.set({ queues: withEntry(this.store.state.queues, threadId, queue) });
    const saved = queue.map((message) => ({ ...message, attachments: worthSaving(message.attachments) }));
    this.host.save({ queues: withEntry(this.host.saved.queues ?? {}, threadId, saved) });
  }
}
