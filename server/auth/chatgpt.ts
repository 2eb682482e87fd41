// Sign in with ChatGPT, by OpenAI's route for open-source apps: developers.openai.com/siwc/token-sharing-open-source
import * as oidc from 'openid-client';
import { webFetch } from '../model/web-fetch';
import { listenForRedirect } from './redirect';

const resource = 'https://api.openai.com/v1';
const planScope = 'chatgpt.tokens.use.direct';
const scope = `openid profile email offline_access resource.invoke ${planScope}`;
const firstClientId = 'dynamic_agent_client';
const endedSession = [
  'invalid_grant',
  'invalid_refresh_token',
  'token_expired',
  'refresh_token_expired',
  'refresh_token_invalidated',
  'refresh_token_reused',
];

/** What outlasts a sign-out. A client id belongs to one account. */
export interface Registration {
  hostId: string;
  clientId?: string | undefined;
  subject?: string | undefined;
  /** The user declined the use of their plan last time, and must be asked again. */
  declined?: boolean | undefined;
}

export interface Session {
  issuer: string;
  clientId: string;
  email: string | null;
  accessToken: string;
  refreshToken: string;
  expiresMs: number;
}

function discover(issuer: string, clientId: string): Promise<oidc.Configuration> {
  const url = new URL(issuer);
  const execute = /^127(?:\.\d+){3}$/.test(url.hostname) ? [oidc.allowInsecureRequests] : [];
  return oidc.discovery(url, clientId, undefined, oidc.None(), {
    execute,
    timeout: 20,
    [oidc.customFetch]: webFetch as oidc.CustomFetch,
  });
}

/** OpenAI answers in OAuth's shape or in its API's, and the library reads only the first. */
async function errorCodeOf(error: unknown): Promise<string | undefined> {
  if (error instanceof oidc.ResponseBodyError) return error.error;
  const response = error instanceof oidc.WWWAuthenticateChallengeError ? error.response : (error as Error).cause;
  if (!(response instanceof Response)) return undefined;
  const body = (await response.json().catch(() => null)) as { error?: { code?: string } | string } | null;
  return typeof body?.error === 'string' ? body.error : body?.error?.code;
}

async function explainExchange(error: unknown): Promise<never> {
  const code = await errorCodeOf(error);
  if (!code) throw error;
  throw new Error(
    `OpenAI refused the sign-in (${code}). Check that the plan can be used in other apps, or use an API key.`,
  );
}

const expiry = (tokens: oidc.TokenEndpointResponse) => Date.now() + (tokens.expires_in ?? 3600) * 1000;

interface Keeper {
  register(registration: Registration): void;
  save(session: Session): Promise<void>;
}

/** Returns the address for the browser, and a promise of the outcome. */
export async function beginSignIn(issuer: string, registration: Registration, keeper: Keeper, signal: AbortSignal) {
  const configuration = await discover(issuer, registration.clientId ?? firstClientId);
  const [verifier, nonce] = [oidc.randomPKCECodeVerifier(), oidc.randomNonce()];
  const challenge = await oidc.calculatePKCECodeChallenge(verifier);
  const redirect = await listenForRedirect('/auth/callback', signal);
  const url = oidc.buildAuthorizationUrl(configuration, {
    redirect_uri: redirect.uri,
    scope,
    resource,
    state: redirect.state,
    nonce,
    code_challenge: challenge,
    code_challenge_method: 'S256',
    ext_agent_host_id: registration.hostId,
    ...(!registration.clientId && { agent_name_hint: 'Reins' }),
    ...(registration.declined && { prompt: 'consent' }),
  });

  const done = redirect.complete(async (callback) => {
    const clientId = callback.searchParams.get('client_id') ?? registration.clientId;
    if (!clientId || clientId === firstClientId) throw new Error('OpenAI did not register Reins. Try again.');
    if (registration.clientId && clientId !== registration.clientId)
      throw new Error('The answer was meant for another registration.');
    // Kept before the exchange, so that a failure there does not register Reins twice.
    keeper.register({ ...registration, clientId });

    const checks = { pkceCodeVerifier: verifier, expectedState: redirect.state, expectedNonce: nonce };
    const issued = await discover(issuer, clientId);
    // Verifies the ID token's signature. Not at a refresh, where a failure to fetch the keys would lose the new token.
    oidc.enableNonRepudiationChecks(issued);
    const tokens = await oidc.authorizationCodeGrant(issued, callback, checks, { resource }).catch(explainExchange);
    const { sub: subject, email } = tokens.claims() as oidc.IDToken;
    if (registration.subject && subject !== registration.subject) {
      keeper.register({ hostId: registration.hostId });
      throw new Error('That is another account than last time. Sign in once more, and Reins will register with it.');
    }
    const declined = !tokens.scope?.split(' ').includes(planScope);
    keeper.register({ hostId: registration.hostId, clientId, subject, declined });
    if (declined || !tokens.refresh_token)
      throw new Error('Reins was not allowed to use your ChatGPT plan. Sign in again and allow it, or use an API key.');
    await keeper.save({
      issuer,
      clientId,
      email: typeof email === 'string' ? email : null,
      accessToken: tokens.access_token,
      refreshToken: tokens.refresh_token,
      expiresMs: expiry(tokens),
    });
  });
  return { url: url.href, done };
}

/** Returns nothing if the session has ended. Throws on a passing failure, which must not cost the user their sign-in. */
export async function refreshSession(session: Session): Promise<Session | undefined> {
  try {
    const tokens = await oidc.refreshTokenGrant(
      await discover(session.issuer, session.clientId),
      session.refreshToken,
      { resource },
    );
    return {
      ...session,
      accessToken: tokens.access_token,
      refreshToken: tokens.refresh_token ?? session.refreshToken,
      expiresMs: expiry(tokens),
    };
  } catch (error) {
    if (endedSession.includes((await errorCodeOf(error)) ?? '')) return undefined;
    throw error;
  }
}

export async function revokeSession({ issuer, clientId, refreshToken }: Session): Promise<void> {
  await oidc.tokenRevocation(await discover(issuer, clientId), refreshToken, { token_type_hint: 'refresh_token' });
}
