import {
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { listenForRedirect, type Redirect } from '../auth/redirect';
import type { Secrets } from '../auth/secrets';
import { webFetch } from '../model/web-fetch';
import { withLock } from '../store/locks';

interface Grant {
  client?: StoredOAuthClientInformation | undefined;
  tokens?: StoredOAuthTokens | undefined;
  discovery?: OAuthDiscoveryState | undefined;
}

/** By address, so that a token never goes to another server that takes over the name. */
const secretName = (url: string) => `mcp ${url}`;

/** What the SDK's OAuth flow reads and writes, kept in `grant`. */
function providerFor(
  grant: Grant,
  redirect: Pick<Redirect, 'uri' | 'state'>,
  open: (url: URL) => void,
): OAuthClientProvider {
  let verifier = '';
  const keep = (changes: Grant) => void Object.assign(grant, changes);
  return {
    redirectUrl: redirect.uri,
    clientMetadata: {
      client_name: 'Reins',
      application_type: 'native',
      redirect_uris: [redirect.uri],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    state: () => redirect.state,
    clientInformation: () => grant.client,
    saveClientInformation: (client) => keep({ client }),
    tokens: () => grant.tokens,
    saveTokens: (tokens) => keep({ tokens }),
    discoveryState: () => grant.discovery,
    saveDiscoveryState: (discovery) => keep({ discovery }),
    invalidateCredentials: (scope) => keep(scope === 'all' || scope === 'tokens' ? { tokens: undefined } : {}),
    codeVerifier: () => verifier,
    saveCodeVerifier: (value) => {
      verifier = value;
    },
    redirectToAuthorization: open,
  };
}

/** A server's refusal may name where its metadata is, and the scopes that it needs. Both go before what can be guessed. */
async function challengeOf(serverUrl: string, signal: AbortSignal) {
  const response = await webFetch(serverUrl, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
    signal,
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** Returns the address for the browser, and a promise of the outcome. */
export async function beginMcpSignIn(
  secrets: Secrets,
  serverUrl: string,
  scopes: string[] | undefined,
  signal: AbortSignal,
) {
  const { resourceMetadataUrl, scope } = await challengeOf(serverUrl, signal);
  const redirect = await listenForRedirect('/callback', signal);
  const grant: Grant = {};
  let url = '';
  const provider = providerFor(grant, redirect, (address) => {
    url = address.href;
  });
  await auth(provider, { serverUrl, resourceMetadataUrl, scope: scopes?.join(' ') ?? scope, fetchFn: webFetch }).catch(
    (error) => {
      redirect.close();
      throw error;
    },
  );
  const done = redirect.complete(async ({ searchParams }) => {
    await auth(provider, {
      serverUrl,
      fetchFn: webFetch,
      authorizationCode: searchParams.get('code') ?? '',
      iss: searchParams.get('iss') ?? undefined,
    });
    await secrets.set(secretName(serverUrl), grant);
  });
  return { url, done };
}

export const isSignedIn = async (secrets: Secrets, serverUrl: string) =>
  (await secrets.get<Grant>(secretName(serverUrl)))?.tokens !== undefined;

/** Supplies the saved token, and renews it when the server refuses it. It never opens a browser. */
export function savedTokens(secrets: Secrets, serverUrl: string) {
  const read = () => secrets.get<Grant>(secretName(serverUrl));
  let sent: string | undefined;
  return {
    async token() {
      sent = (await read())?.tokens?.access_token;
      return sent;
    },
    // A refresh token may work only once, so one process renews it, and the others find its result.
    onUnauthorized: () =>
      withLock('mcp', async () => {
        const grant = { ...(await read()) };
        if (grant.tokens && grant.tokens.access_token !== sent) return;
        if (!grant.tokens?.refresh_token) throw new UnauthorizedError();
        const outcome = await auth(
          providerFor(grant, { uri: 'http://127.0.0.1/callback', state: '' }, () => {}),
          { serverUrl, fetchFn: webFetch },
        );
        await secrets.set(secretName(serverUrl), grant.tokens && grant);
        if (outcome !== 'AUTHORIZED') throw new UnauthorizedError();
      }),
  };
}
