// A file of its own in the bundle: the JSON-RPC library is read when the server starts, and not at activation.
export { jsonlPeer } from '../server/transport/jsonl';
