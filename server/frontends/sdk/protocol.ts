// The protocol's part in the SDK's types. The build puts `generate/sdk-protocol.ts` in its place, which needs no zod.
import type { Answer, Params, ServerRequest } from '../../protocol/methods';

export type { Mode } from '../../client/modes';
export type { ChangedFile, UndoOutcome } from '../../protocol/changes';
export type { FileChange, Item } from '../../protocol/items';
export type { Method, Notification, Params, Result } from '../../protocol/methods';
export type { ErrorKind, Thread, TokenCounts, Turn } from '../../protocol/threads';

export type UserInputParam = Params<'turn/start'>['input'][number];
export type Question = ServerRequest<'item/tool/requestUserInput'>['params']['questions'][number];
export type Elicitation = ServerRequest<'mcpServer/elicitation/request'>['params'];
export type ElicitationAnswer = Answer<'mcpServer/elicitation/request'>;
