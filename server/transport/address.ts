import { join, resolve } from 'node:path';

export type Address = { url: URL } | { socketPath: string };

/** Reads `ws://HOST:PORT`, `wss://…`, `unix://PATH`, or `unix://` for the socket in `home`. */
export function parseAddress(text: string, home: string): Address {
  if (text.startsWith('unix://')) {
    const path = text.slice('unix://'.length);
    const socketPath = path ? resolve(path) : join(home, 'server.sock');
    // The system would cut it short without a word, and so use another file.
    const longest = process.platform === 'darwin' ? 103 : 107;
    if (process.platform !== 'win32' && Buffer.byteLength(socketPath) > longest)
      throw new Error(`The path of a unix socket can have at most ${longest} bytes: ${socketPath}`);
    return { socketPath };
  }
  const url = URL.parse(text);
  if (url?.protocol !== 'ws:' && url?.protocol !== 'wss:')
    throw new Error(`"${text}" is not an address such as ws://127.0.0.1:4500 or unix://PATH.`);
  return { url };
}

export const describeAddress = (address: Address) =>
  'url' in address ? `${address.url.protocol}//${address.url.host}` : `unix://${address.socketPath}`;

export const isLoopback = ({ hostname }: URL) => /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
