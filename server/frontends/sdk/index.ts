import type { Reins } from './api';
import { Client } from './client';
import type { RemoteOptions, SpawnOptions } from './options';

export type * from './api';
export {
  ConnectionError,
  OutputError,
  ReinsError,
  RequestError,
  TurnFailedError,
  TurnInterruptedError,
} from './errors';
export type * from './options';
export type {
  ChangedFile,
  Elicitation,
  ElicitationAnswer,
  ErrorKind,
  FileChange,
  Item,
  Method,
  Mode,
  Notification,
  Params,
  Question,
  Result,
  Thread as ThreadInfo,
  TokenCounts,
  Turn,
  UndoOutcome,
} from './protocol';
export { type Infer, type Issue, jsonSchema, type Schema, type StandardSchema } from './schema';
export { type CallContext, type Tool, tool } from './tools';

/** Starts a server of your own, or with `url`, connects to one that listens. */
export function connect(options: SpawnOptions | RemoteOptions = {}): Promise<Reins> {
  return Client.open(options);
}
