import { modes } from '../../client/modes';
import { typescriptSource } from './typescript';

/** The built typings of `sdk/protocol.ts`: the same names, without zod. */
export const sdkProtocolSource = () => `${typescriptSource()}
export type Method = keyof ClientRequestResults;
export type Params<M extends Method> = Extract<ClientRequest, { method: M }>['params'];
export type Result<M extends Method> = ClientRequestResults[M];
export type Notification<M extends ServerNotification['method'] = ServerNotification['method']> = Extract<ServerNotification, { method: M }>;
export type Question = ItemToolRequestUserInputParams['questions'][number];
export type Elicitation = McpServerElicitationRequestParams;
export type ElicitationAnswer = McpServerElicitationRequestResponse;
export type UndoOutcome = ReinsChangesUndoResponse['outcome'];
export type ChangedFile = UndoOutcome['files'][number];
export type Mode = ${Object.keys(modes)
  .map((mode) => `'${mode}'`)
  .join(' | ')};
`;
