// The method table: the only source of the protocol's types, validation, schemas and reference page.
import * as z from 'zod/mini';
import { maybeText, request, text } from './define';
import { serverNotifications } from './notifications';
import { accountRequests } from './requests/account';
import { changeRequests } from './requests/changes';
import { configRequests } from './requests/config';
import { diagnosticRequests } from './requests/diagnostics';
import { extensionRequests } from './requests/extensions';
import { findingRequests } from './requests/findings';
import { forwardRequests } from './requests/relay';
import { settingsRequests } from './requests/settings';
import { threadRequests } from './requests/threads';
import { turnRequests } from './requests/turns';
import { utilityRequests } from './requests/utilities';
import { serverRequests } from './server-requests';

/** The version of the Codex App Server whose protocol this is. */
export const protocolLevel = '0.177.4';

export const clientRequests = {
  initialize: request(
    'The handshake, which comes first and once.',
    () => ({
      clientInfo: z.object({ name: text, title: maybeText, version: maybeText }),
      capabilities: z.nullish(z.object({ optOutNotificationMethods: z.nullish(z.array(text)) })),
    }),
    () => ({ userAgent: text, codexHome: text, platformFamily: text, platformOs: text }),
  ),
  ...threadRequests,
  ...turnRequests,
  ...changeRequests,
  ...diagnosticRequests,
  ...findingRequests,
  ...configRequests,
  ...accountRequests,
  ...forwardRequests,
  ...extensionRequests,
  ...settingsRequests,
  ...utilityRequests,
};

export { serverNotifications, serverRequests };

export type Method = keyof typeof clientRequests;
/** Params as a client may write them. */
export type Params<M extends Method> = z.input<(typeof clientRequests)[M]['params']>;
/** Params as a handler receives them, with the defaults filled in. */
export type ParsedParams<M extends Method> = z.output<(typeof clientRequests)[M]['params']>;
export type Result<M extends Method> = z.output<(typeof clientRequests)[M]['result']>;

export type NotificationMethod = keyof typeof serverNotifications;
export type Notification<M extends NotificationMethod = NotificationMethod> = {
  [K in M]: { method: K; params: z.output<(typeof serverNotifications)[K]['params']> };
}[M];

export type ServerMethod = keyof typeof serverRequests;
/** The requests for which a turn waits. */
export type TurnMethod = Exclude<ServerMethod, `reins/${string}`>;
export type ServerRequest<M extends ServerMethod = ServerMethod> = {
  [K in M]: { method: K; params: z.output<(typeof serverRequests)[K]['params']> };
}[M];
export type Answer<M extends ServerMethod> = z.output<(typeof serverRequests)[M]['result']>;

export type CommandApproval = ServerRequest<'item/commandExecution/requestApproval'>;
export type FileChangeApproval = ServerRequest<'item/fileChange/requestApproval'>;
export type ApprovalRequest = CommandApproval | FileChangeApproval;
