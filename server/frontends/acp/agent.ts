import {
  type AgentApp,
  type AgentRequestHandlersByMethod,
  type AgentRequestMethod,
  agent,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk/unstable';
import type { Connection } from '../../client/connection';
import { printable } from '../../client/display';
import { version } from '../../installation';
import { errorCodes, messageOf, RpcError } from '../../protocol/errors';
import type { Editor } from './editor';
import { Sessions } from './sessions';
import { authenticate, authMethods, requireSignIn } from './sign-in';

const agentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true },
  sessionCapabilities: { list: {}, resume: {}, fork: {}, close: {}, delete: {}, title: {}, additionalDirectories: {} },
};

/** The SDK would call any other error "Internal error", and that is all that editors show. */
function withCause(error: unknown): RequestError {
  if (error instanceof RequestError) return error;
  const isMisuse = error instanceof RpcError && error.code !== errorCodes.internalError;
  return new RequestError(isMisuse ? errorCodes.invalidParams : errorCodes.internalError, printable(messageOf(error)));
}

export function reinsAgent(connection: Connection): AgentApp {
  const editor = { capabilities: {} } as Editor;
  const sessions = new Sessions(connection, editor);

  const handlers: Partial<AgentRequestHandlersByMethod> = {
    async initialize({ params }) {
      editor.capabilities = params.clientCapabilities ?? {};
      return {
        protocolVersion: PROTOCOL_VERSION,
        agentInfo: { name: 'reins', title: 'Reins', version },
        agentCapabilities,
        // A broken config.toml is reported by the first session, where the user gets to see it.
        authMethods: await authMethods(connection, editor).catch(() => []),
      };
    },
    authenticate: (request) => authenticate(connection, editor, request),

    async 'session/new'({ params }) {
      await requireSignIn(connection, params.cwd);
      return sessions.start(params);
    },
    'session/load': ({ params }) => sessions.resume(params, { replays: true }),
    'session/resume': ({ params }) => sessions.resume(params, { replays: false }),
    'session/fork': ({ params }) => sessions.fork(params),
    'session/list': ({ params }) => sessions.list(params),
    'session/close': ({ params }) => sessions.close(params.sessionId),
    async 'session/delete'({ params }) {
      await sessions.close(params.sessionId);
      await connection.request('thread/delete', { threadId: params.sessionId });
    },
    async 'session/set_title'({ params: { sessionId, title } }) {
      await connection.request('thread/name/set', { threadId: sessionId, name: title });
      return { title: title.trim() };
    },

    'session/prompt': ({ params, signal }) => sessions.get(params.sessionId).prompt(params.prompt, signal),
    async 'session/set_mode'({ params }) {
      await sessions.get(params.sessionId).settings.choose('mode', params.modeId);
    },
    async 'session/set_config_option'({ params }) {
      const { settings } = sessions.get(params.sessionId);
      await settings.choose(params.configId, String(params.value));
      return { configOptions: settings.state.configOptions };
    },
  };

  const app = agent({ name: 'reins' })
    .onConnect(({ client }) => {
      editor.client = client;
    })
    .onNotification('session/cancel', ({ params }) => sessions.cancel(params.sessionId));
  for (const [method, handle] of Object.entries(handlers)) {
    const explained = async (request: never) => {
      try {
        return await handle(request);
      } catch (error) {
        throw withCause(error);
      }
    };
    app.onRequest(method as AgentRequestMethod, explained as never);
  }
  return app;
}
