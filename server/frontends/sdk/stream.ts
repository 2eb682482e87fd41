import { EventEmitter, on } from 'node:events';
import type { TurnResult, TurnStream } from './api';
import type { Notification } from './protocol';

type Start<Output> = (hear: (notification: Notification) => void) => {
  result: Promise<TurnResult<Output>>;
  stop(): void;
};

/** The turn does not wait for its reader: what has not been read yet is queued. */
export function streamOf<Output>(start: Start<Output>): TurnStream<Output> {
  const source = new EventEmitter();
  const queue = on(source, 'notification', { close: ['end'] });
  const { result, stop } = start((notification) => source.emit('notification', notification));
  const end = () => source.emit('end');
  const ended = result.then(end, end);

  async function* read(): AsyncGenerator<Notification> {
    try {
      for await (const [notification] of queue) yield notification;
      await result;
    } finally {
      stop();
      await ended;
    }
  }
  const reader = read();
  return { result, [Symbol.asyncIterator]: () => reader };
}
