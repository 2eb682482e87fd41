import {
  type AgentRequestContext,
  type AuthenticateRequest,
  type AuthMethod,
  type CreateElicitationRequest,
  RequestError,
} from '@agentclientprotocol/sdk/unstable';
import type { Connection } from '../../client/connection';
import { saveKey } from '../cli/sign-in';
import { openBrowser } from '../cli/terminal';
import type { Editor } from './editor';

export async function requireSignIn(connection: Connection, cwd?: string): Promise<void> {
  const { key, provider, configPath } = await connection.request('reins/setup/read', { cwd });
  if (key !== 'missing') return;
  const cure = `Sign in, set ${provider.envKey} for the agent, or choose another provider in ${configPath}.`;
  throw RequestError.authRequired(undefined, `There is no API key for ${provider.name}. ${cure}`);
}

export async function authMethods(connection: Connection, { capabilities }: Editor): Promise<AuthMethod[]> {
  const { provider } = await connection.request('reins/setup/read', {});
  if (!provider.envKey) return [];
  const methods: (AuthMethod | false)[] = [
    provider.id === 'openai' && { id: 'chatgpt', name: 'Sign in with ChatGPT', description: 'Opens your browser.' },
    capabilities.auth?.terminal === true && {
      type: 'terminal',
      id: 'ask-key',
      name: `Enter an API key for ${provider.name}`,
      args: ['--ask-key'],
    },
    {
      id: 'api-key',
      name: `Use ${provider.envKey}`,
      description: `Set ${provider.envKey} for the agent, or save a key with: reins acp --ask-key`,
    },
  ];
  return methods.filter((method) => method !== false);
}

export async function authenticate(
  connection: Connection,
  { client, capabilities }: Editor,
  { params: { methodId }, requestId, signal }: AgentRequestContext<AuthenticateRequest>,
): Promise<void> {
  if (methodId === 'api-key') return requireSignIn(connection);
  if (methodId !== 'chatgpt')
    throw RequestError.invalidParams(undefined, `There is no way to sign in named "${methodId}".`);

  const { loginId = '', authUrl: url = '' } = await connection.request('account/login/start', { type: 'chatgpt' });
  const { promise: done, resolve, reject } = Promise.withResolvers<void>();
  const fail = (why: string) => reject(RequestError.authRequired(undefined, why));
  const stopListening = connection.listen({
    notification({ method, params }) {
      if (method !== 'account/login/completed' || params.loginId !== loginId) return;
      if (params.error === null) resolve();
      else fail(params.error);
    },
  });
  signal.addEventListener('abort', () => fail('The sign-in was cancelled.'));
  const isShownByEditor = Boolean(capabilities.elicitation?.url);
  if (isShownByEditor) {
    const form: CreateElicitationRequest = {
      mode: 'url',
      requestId,
      elicitationId: loginId,
      url,
      message: 'Sign in with ChatGPT.',
    };
    client
      .request('elicitation/create', form)
      .then(({ action }) => action === 'accept' || fail('The sign-in was cancelled.'), reject);
  } else {
    openBrowser(url, (program) => fail(`${program} could not open a browser. Use an API key instead.`));
  }
  try {
    await done;
    if (isShownByEditor) await client.notify('elicitation/complete', { elicitationId: loginId });
  } finally {
    stopListening();
    await connection.request('account/login/cancel', { loginId });
  }
}

/** Returns the exit code. */
export async function askForKey(connection: Connection): Promise<number> {
  await saveKey(connection, (await connection.request('reins/setup/read', {})).provider);
  return 0;
}
