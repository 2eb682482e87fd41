// A file of its own in the bundle: the JSON-RPC and websocket libraries are read when a server is needed, and not at activation.
export { Attachment } from './servers/attachment';
export { sourceOf } from './servers/sources';
