import * as z from 'zod/mini';
import type { ProposedFile } from '../protocol/items';
import { type Notification, type ServerRequest, serverRequests, type TurnMethod } from '../protocol/methods';
import type { RequestId } from '../protocol/peer';
import type { Subscriber } from './subscriber';

interface Waiting {
  request: ServerRequest<TurnMethod>;
  files: ((rejected: string[]) => ProposedFile[]) | undefined;
  sentTo: Map<Subscriber, RequestId>;
  settle(answer: unknown): void;
}

const flags = {
  'item/commandExecution/requestApproval': 'waitingOnApproval',
  'item/fileChange/requestApproval': 'waitingOnApproval',
  'item/tool/requestUserInput': 'waitingOnUserInput',
  'mcpServer/elicitation/request': 'waitingOnUserInput',
  'item/tool/call': undefined,
} as const;

/** The clients that follow one thread, and the requests that wait for any of them. */
export class Audience {
  readonly #subscribers = new Set<Subscriber>();
  readonly #waiting = new Set<Waiting>();

  constructor(
    private readonly threadId: string,
    private readonly onWaitingChanged: () => void,
  ) {}

  get isEmpty(): boolean {
    return this.#subscribers.size === 0;
  }

  get waitingFlags() {
    return [...new Set([...this.#waiting].flatMap(({ request }) => flags[request.method] ?? []))];
  }

  proposedFiles(itemId: string, rejected: string[]): ProposedFile[] | undefined {
    return [...this.#waiting]
      .find(({ request: { params } }) => 'itemId' in params && params.itemId === itemId)
      ?.files?.(rejected);
  }

  join(subscriber: Subscriber): void {
    if (this.#subscribers.has(subscriber)) return;
    this.#subscribers.add(subscriber);
    for (const waiting of this.#waiting) this.#send(waiting, subscriber);
  }

  /** For a client that has lost its view of the thread. Calls of its own tools are not repeated, as they would run twice. */
  rejoin(subscriber: Subscriber): void {
    for (const waiting of this.#waiting) {
      const outdated = waiting.sentTo.get(subscriber);
      if (outdated === undefined || !flags[waiting.request.method]) continue;
      // The new copy goes first, so that the request never looks settled.
      this.#send(waiting, subscriber);
      this.#resolve(outdated, subscriber);
    }
    this.join(subscriber);
  }

  /** Its copies of the waiting requests are withdrawn. Returns whether it had joined. */
  leave(subscriber: Subscriber): boolean {
    for (const waiting of this.#waiting) this.#withdraw(waiting, subscriber);
    return this.#subscribers.delete(subscriber);
  }

  notify(notification: Notification): void {
    for (const subscriber of this.#subscribers) subscriber.notify(notification);
  }

  /** The first answer wins. It gives nothing at the signal, or once every client has sent an error or a malformed answer. */
  async ask(request: ServerRequest<TurnMethod>, files: Waiting['files'], signal: AbortSignal): Promise<unknown> {
    if (signal.aborted) return undefined;
    const { promise, resolve } = Promise.withResolvers<unknown>();
    const announce = () => flags[request.method] && this.onWaitingChanged();
    const giveUp = () => waiting.settle(undefined);
    const waiting: Waiting = {
      request,
      files,
      sentTo: new Map(),
      settle: (answer) => {
        if (!this.#waiting.delete(waiting)) return;
        signal.removeEventListener('abort', giveUp);
        for (const subscriber of waiting.sentTo.keys()) this.#withdraw(waiting, subscriber);
        announce();
        resolve(answer);
      },
    };
    signal.addEventListener('abort', giveUp);
    this.#waiting.add(waiting);
    announce();
    for (const subscriber of this.#subscribers) this.#send(waiting, subscriber);
    return promise;
  }

  #send(waiting: Waiting, subscriber: Subscriber): void {
    const { id, reply } = subscriber.request(waiting.request);
    waiting.sentTo.set(subscriber, id);
    // A client that has left, or whose copy was withdrawn, has given no answer.
    const settle = (result: unknown) => {
      if (waiting.sentTo.get(subscriber) !== id) return;
      const answer = z.safeParse(serverRequests[waiting.request.method].result, result).data;
      if (answer || waiting.sentTo.size === 1) waiting.settle(answer);
      else this.#withdraw(waiting, subscriber);
    };
    reply.then(settle, () => settle(undefined));
  }

  #withdraw({ sentTo, request }: Waiting, subscriber: Subscriber): void {
    const requestId = sentTo.get(subscriber);
    sentTo.delete(subscriber);
    if (requestId !== undefined && flags[request.method]) this.#resolve(requestId, subscriber);
  }

  #resolve(requestId: RequestId, subscriber: Subscriber): void {
    subscriber.notify({ method: 'serverRequest/resolved', params: { threadId: this.threadId, requestId } });
  }
}
