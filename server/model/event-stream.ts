import { StringDecoder } from 'node:string_decoder';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { messageOf } from '../protocol/errors';
import { failureOf } from './failures';
import type { HttpResponse } from './http';
import { ModelError, StreamFailure } from './model';

/**
 * Hands each server-sent event's JSON to `read`, until that gives a result or the stream ends.
 * `broken` makes the error for a stream that is cut or garbled.
 */
export async function readEvents<Result>(
  response: HttpResponse,
  read: (event: never) => Result | undefined,
  broken: (cause: string) => Error,
): Promise<Result | undefined> {
  let result: Result | undefined;
  let isDone = false;
  const onEvent = ({ event, data }: EventSourceMessage) => {
    isDone ||= data.startsWith('[DONE]');
    if (isDone || !data) return;
    let value: { error?: unknown } | null;
    try {
      value = JSON.parse(data);
    } catch {
      throw broken('an event was not valid JSON');
    }
    if (event === 'error' || value?.error) throw new StreamFailure(failureOf(value));
    result = read((value ?? {}) as never);
    isDone = result !== undefined;
  };

  const parser = createParser({ onEvent });
  const decoder = new StringDecoder();
  const chunks = response.body[Symbol.asyncIterator]();
  const failInTransit = (error: unknown) =>
    Promise.reject(error instanceof ModelError ? error : broken(messageOf(error)));
  try {
    while (!isDone) {
      const { done, value } = await chunks.next().catch(failInTransit);
      // Some servers leave out the empty line after the last event.
      parser.feed(done ? '\n\n' : decoder.write(value));
      isDone ||= done === true;
    }
  } catch (error) {
    response.cancel();
    throw error;
  }
  void drain(chunks);
  return result;
}

/** Reading to the end keeps the connection for the next request, without making the turn wait for it. */
async function drain(chunks: AsyncIterator<unknown>): Promise<void> {
  try {
    while (!(await chunks.next()).done);
  } catch {
    // The response was already whole.
  }
}
