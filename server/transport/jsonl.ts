// One JSON message a line. Call `listen` on a peer straight away.
import { isUtf8 } from 'node:buffer';
import type { Readable, Writable } from 'node:stream';
import { errorCodes } from '../protocol/errors';
import { limits } from '../protocol/limits';
import type { Peer } from '../protocol/peer';
import { Backlog } from './backlog';
import { LineSplitter } from './lines';
import { tooLong } from './message-limits';
import { RpcPeer } from './rpc-peer';

export type LineReceiver = Pick<RpcPeer, 'receive' | 'refuse' | 'refuseUnread' | 'end'>;

/** Reads until the input ends, or the output breaks. */
export function readLines(
  input: Readable,
  output: Writable,
  to: LineReceiver,
  maxBytes: number,
  onTooLong?: () => void,
) {
  const lines = new LineSplitter(maxBytes, {
    line(bytes) {
      if (!isUtf8(bytes)) return to.refuse(errorCodes.parseError, 'The message is not valid UTF-8');
      const json = bytes.toString().trim();
      if (json) to.receive(json);
    },
    tooLong: (start, end) => to.refuseUnread(tooLong, start, end),
    passesLimit: onTooLong,
  });
  const end = () => {
    lines.endLine();
    to.end();
  };
  input.on('data', (chunk: Buffer) => lines.push(chunk));
  input.on('end', end).on('error', end);
  output.on('error', end);
}

const linesOf = (messages: string[]) => `${messages.join('\n')}\n`;

/** With `onTooLong`, a client too limits what it reads. */
export function jsonlClient(input: Readable, output: Writable, onTooLong?: () => void): Peer {
  const peer = new RpcPeer((messages) => output.write(linesOf(messages)), 'client');
  readLines(input, output, peer, onTooLong ? limits.messageBytes : Number.POSITIVE_INFINITY, onTooLong);
  return peer;
}

/**
 * A client on a pipe cannot come back, and may only be busy. So while it is behind, it goes without the live output of
 * commands, which their ends make up for. `onStalled` is called if the rest piles up too, and nothing more is sent.
 */
export function jsonlServer(input: Readable, output: Writable, onStalled: () => void): Peer {
  const backlog = new Backlog(limits.pipeBacklogBytes);
  let hasStalled = false;
  const peer = new RpcPeer((messages) => {
    const text = linesOf(messages);
    hasStalled ||= backlog.isOver(output.writableLength, text.length);
    if (hasStalled) onStalled();
    else output.write(text);
  }, 'server');
  readLines(input, output, peer, limits.messageBytes);
  return {
    listen: (handlers) => peer.listen(handlers),
    request: (method, params) => peer.request(method, params),
    notify(method, params) {
      const isBehind = output.writableLength > limits.pipeLiveBytes;
      if (!isBehind || method !== 'item/commandExecution/outputDelta') peer.notify(method, params);
    },
  };
}
