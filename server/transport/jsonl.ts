import { isUtf8 } from 'node:buffer';
import type { Readable, Writable } from 'node:stream';
import { errorCodes } from '../protocol/errors';
import type { Peer } from '../protocol/peer';
import { LineSplitter } from './lines';
import { RpcPeer } from './rpc-peer';

/** One JSON message a line. Call `listen` on the peer straight away. */
export function jsonlPeer(
  input: Readable,
  output: Writable,
  maxMessageBytes = Number.POSITIVE_INFINITY,
  onTooLong?: () => void,
): Peer {
  const peer = new RpcPeer((messages) => output.write(`${messages.join('\n')}\n`));
  const lines = new LineSplitter(maxMessageBytes, {
    line(bytes) {
      if (!isUtf8(bytes)) return peer.refuse(errorCodes.parseError, 'The message is not valid UTF-8');
      const json = bytes.toString().trim();
      if (json) peer.receive(json);
    },
    tooLong:
      onTooLong ??
      (() => peer.refuse(errorCodes.invalidRequest, `The message is over the limit of ${maxMessageBytes} bytes`)),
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
