import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';
import { onTestFinished } from 'vitest';

export const issuedClientId = 'oaiapp_test';
const planScopes = ['resource.invoke', 'chatgpt.tokens.use.direct'];

/** A real OpenID provider on loopback. It adds only what is OpenAI's own: a first sign-in issues the client id. */
export async function startIdentityProvider(host = '127.0.0.1') {
  const server = createServer();
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const issuer = `http://${host.includes(':') ? `[${host}]` : host}:${server.address().port}`;
  const state = {
    account: 'someone',
    grantsPlan: true,
    tokenSeconds: 3600,
    down: false,
    silent: false,
    ignored: 0,
    refreshes: 0,
    revocations: 0,
    wrongKeys: false,
    /** What the token endpoint answers in place of tokens. */
    refusal: undefined as { status: number; headers: object; body: string } | undefined,
  };
  const newKey = () => ({
    ...generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' }),
    kid: 'one',
  });
  const lifetimes = ['Interaction', 'Session', 'Grant', 'IdToken', 'RefreshToken'].map((name) => [name, 3600]);

  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: issuedClientId,
        application_type: 'native',
        token_endpoint_auth_method: 'none',
        grant_types: ['authorization_code', 'refresh_token'],
        redirect_uris: ['http://127.0.0.1/auth/callback'],
      },
    ],
    jwks: { keys: [newKey()] },
    cookies: { keys: ['dummy'] },
    claims: { email: ['email'], profile: ['name'] },
    scopes: ['openid', 'offline_access', 'tools'],
    conformIdTokenClaims: false,
    findAccount: (_, accountId) => ({
      accountId,
      claims: () => ({ sub: accountId, email: `${accountId}@example.com` }),
    }),
    issueRefreshToken: () => true,
    expiresWithSession: () => false,
    rotateRefreshToken: true,
    clientBasedCORS: () => false,
    ttl: { ...Object.fromEntries(lifetimes), AccessToken: () => state.tokenSeconds },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      revocation: { enabled: true, allowedPolicy: () => true },
      resourceIndicators: {
        enabled: true,
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ scope: [...planScopes, 'tools'].join(' ') }),
      },
    },
  });
  provider.on('grant.success', ({ oidc }) => oidc.params.grant_type === 'refresh_token' && state.refreshes++);
  provider.on('grant.revoked', () => state.revocations++);

  async function consent(request, response) {
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: state.account, clientId: params.client_id });
    grant.addOIDCScope('openid profile email offline_access tools');
    grant.addResourceScope(params.resource, `tools resource.invoke${state.grantsPlan ? ` ${planScopes[1]}` : ''}`);
    if (!state.grantsPlan) grant.rejectResourceScope(params.resource, planScopes[1]);
    await provider.interactionFinished(request, response, {
      login: { accountId: state.account },
      consent: { grantId: await grant.save() },
    });
  }

  const handle = provider.callback();
  server.on('request', (request, response) => {
    if (state.silent) {
      state.ignored++;
      return void response.on('close', () => state.ignored--);
    }
    if (state.down) return void response.writeHead(503).end();
    if (request.url === '/token' && state.refusal)
      return void response.writeHead(state.refusal.status, state.refusal.headers).end(state.refusal.body);
    if (request.url.startsWith('/interaction/')) return void consent(request, response);
    if (request.url === '/jwks' && state.wrongKeys) {
      const { kty, n, e, kid } = newKey();
      return void response
        .writeHead(200, { 'content-type': 'application/json' })
        .end(JSON.stringify({ keys: [{ kty, n, e, kid }] }));
    }
    request.url = request.url.replace('client_id=dynamic_agent_client', `client_id=${issuedClientId}`);
    return handle(request, response);
  });

  /** Follows the redirects as a browser would, and returns the page that Reins shows at the end. */
  async function visit(address: string): Promise<string> {
    const cookies = new Map();
    let url = new URL(address);
    const registers = url.searchParams.get('client_id') === 'dynamic_agent_client';
    while (url.origin === issuer) {
      const response = await fetch(url, { redirect: 'manual', headers: { cookie: [...cookies.values()].join('; ') } });
      for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
      if (!response.headers.has('location')) throw new Error(await response.text());
      url = new URL(response.headers.get('location'), url);
    }
    if (registers) url.searchParams.set('client_id', issuedClientId);
    return (await fetch(url)).text();
  }

  return { issuer, state, visit, findToken: (token: string) => provider.AccessToken.find(token) };
}
