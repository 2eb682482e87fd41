import { isUtf8 } from 'node:buffer';
import type { Readable, Writable } from 'node:stream';
import { errorCodes } from '../protocol/errors';
import { limits } from '../protocol/limits';
import type { Peer } from '../protocol/peer';
import { LineSplitter } from './lines';
import { tooLong } from './message-limits';
import { RpcPeer, type Side } from './rpc-peer';

/** One JSON message a line. Call `listen` on the peer straight away. With `onTooLong`, a client too limits what it reads. */
export function jsonlPeer(input: Readable, output: Writable, side: Side = 'client', onTooLong?: () => void): Peer {
  const peer = new RpcPeer((messages) => output.write(`${messages.join('\n')}\n`), side);
  const lines = new LineSplitter(side === 'server' || onTooLong ? limits.messageBytes : Number.POSITIVE_INFINITY, {
    line(bytes) {
      if (!isUtf8(bytes)) return peer.refuse(errorCodes.parseError, 'The message is not valid UTF-8');
      const json = bytes.toString().trim();
      if (json) peer.receive(json);
    },
    tooLong: (start, end) => peer.refuseUnread(tooLong, start, end),
    passesLimit: onTooLong,
  });
  const end = () => {
    lines.endLine();
    peer.end();
  };
  input.on('data', (chunk: Buffer) => lines.push(chunk));
  input.on('end', end).on('error', end);
  output.on('error', end);
  return peer;
}
