import { invalidRequest } from '../protocol/errors';
import type { TurnRecord } from '../store/records';
import type { Store } from '../store/store';

/** The moment before one of the user's messages. */
export class RewindPoint {
  /** The first of the ledger's entries after it. */
  readonly fromSeq: number;
  /** The message and all the user's later ones. */
  readonly messageCount: number;
  readonly #turn: TurnRecord;
  /** For a message that steered a turn: what that turn had before it. */
  readonly #earlier: { items: number; messages: number } | undefined;

  constructor(
    private readonly store: Store,
    private readonly threadId: string,
    itemId: string,
  ) {
    const messages = store.items.userMessages(threadId);
    const index = messages.findIndex(({ id }) => id === itemId);
    const message = messages[index];
    if (!message) throw invalidRequest(`The thread has no user message with id ${itemId}`);
    const later = store.turns.list(threadId, { start: message.turnKey });
    this.#turn = later[0] as TurnRecord;
    this.messageCount = messages.length - index;
    const items = store.items.list(threadId, { turnKey: message.turnKey }).findIndex(({ item }) => item.id === itemId);
    const before = messages.slice(0, index).filter(({ turnKey }) => turnKey === message.turnKey);
    this.#earlier = items > 0 ? { items, messages: before.length } : undefined;

    // The time finds the changes of turns that have left the chat, and the turns hold even if the clock was set back.
    const firsts = store.changes.turns(threadId);
    this.fromSeq = later
      .slice(this.#earlier ? 1 : 0)
      .reduce(
        (least, { id }) => Math.min(least, firsts.get(id) ?? least),
        store.changes.firstSince(threadId, message.startedAtMs) ?? Number.MAX_SAFE_INTEGER,
      );
  }

  get isMidTurn(): boolean {
    return this.#earlier !== undefined;
  }

  /** Call it inside a transaction. */
  cutChat(undoId: number): void {
    const { store, threadId } = this;
    store.undos.setTurnsAside(threadId, undoId, this.#turn.key, this.messageCount, () => {
      if (!this.#earlier) return null;
      const history = store.history.ofTurn(this.#turn.key);
      const inputs = [...history.entries()].filter(([, item]) => item.type === 'message' && item.kind === 'input');
      const counts = { items: this.#earlier.items, history: inputs[this.#earlier.messages]?.[0] ?? history.length };
      return store.copyTurn(store, { ...this.#turn, status: 'interrupted', error: null }, threadId, counts);
    });
  }
}
