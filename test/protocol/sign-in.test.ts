import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { issuedClientId, startIdentityProvider } from '../support/identity-provider';
import { Server } from '../support/server';
import { answer, makeWorld, patch, refuse, say } from '../support/world';

async function setUp() {
  const [world, identity] = await Promise.all([makeWorld(), startIdentityProvider()]);
  world.configure(`chatgpt_issuer = "${identity.issuer}"\n[model_providers.openai]\nrequest_max_retries = 0`);
  const server = await Server.start(world);
  async function signIn() {
    const { loginId, authUrl } = await server.request('account/login/start', { type: 'chatgpt' });
    const page = await identity.visit(authUrl);
    const { params } = await server.until(
      ({ method, params }) => method === 'account/login/completed' && params.loginId === loginId,
    );
    return { ...params, page, query: Object.fromEntries(new URL(authUrl).searchParams) };
  }
  const tokens = () => world.model.requests.map(({ headers }) => headers.authorization.replace('Bearer ', ''));
  return { world, identity, server, signIn, tokens, model: world.model };
}

test('the first sign-in registers Reins under its own name, and later ones reuse that', async () => {
  const { world, identity, server, signIn } = await setUp();
  const first = await signIn();
  expect(first).toMatchObject({ success: true, page: expect.stringContaining('signed in') });
  expect(first.query).toMatchObject({
    client_id: 'dynamic_agent_client',
    agent_name_hint: 'Reins',
    code_challenge_method: 'S256',
    resource: 'https://api.openai.com/v1',
    scope: 'openid profile email offline_access resource.invoke chatgpt.tokens.use.direct',
    redirect_uri: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/auth\/callback$/),
    ext_agent_host_id: expect.stringMatching(/^urn:uuid:/),
  });
  expect((await server.request('account/read')).account).toMatchObject({
    type: 'chatgpt',
    email: 'someone@example.com',
  });
  expect(statSync(join(world.home, 'secrets.json')).mode & 0o777).toBe(0o600);

  await server.request('account/logout');
  expect([
    identity.state.revocations,
    world.read('../reins home/secrets.json'),
    (await server.request('account/read')).account,
  ]).toEqual([1, '{}', null]);
  const second = await signIn();
  expect(second).toMatchObject({
    success: true,
    query: { client_id: issuedClientId, ext_agent_host_id: first.query.ext_agent_host_id },
  });
  expect(second.query.agent_name_hint).toBeUndefined();
});

test("requests keep to the plan's restrictions", async () => {
  const { identity, server, model, signIn, tokens } = await setUp();
  await signIn();
  model.reply(patch('*** Add File: a', '+a'), say('Done'));
  await server.turn(await server.startThread());
  expect(await identity.findToken(tokens()[0])).toMatchObject({ accountId: 'someone' });

  const forbidden =
    `background conversation max_output_tokens max_tool_calls metadata moderation multi_agent prompt prompt_cache_retention
    safety_identifier temperature top_logprobs top_p truncation user previous_response_id`.split(/\s+/);
  for (const { body } of model.requests) {
    expect(body).toMatchObject({
      store: false,
      stream: true,
      tools: [{ type: 'namespace', name: 'reins' }, { type: 'web_search' }],
    });
    expect(forbidden.filter((field) => field in body)).toEqual([]);
    expect(body.input.filter(({ role }) => role === 'system')).toEqual([]);
  }
  model.catalog = answer(200, {
    models: [
      { slug: 'big', display_name: 'Big', visibility: 'list' },
      { slug: 'secret', visibility: 'hide' },
    ],
  });
  expect((await server.request('model/list')).data.map(({ displayName }) => displayName)).toEqual(['gpt-5.5', 'Big']);
});

test('calls made under a key join the namespace once a plan is used', async () => {
  const { server, model, signIn } = await setUp();
  await server.request('account/login/start', { type: 'apiKey', apiKey: 'dummy-key' });
  const threadId = await server.startThread();
  model.reply(patch('*** Add File: a', '+a'), say('One'), say('Two'));
  await server.turn(threadId);
  await signIn();
  await server.turn(threadId);
  const calls = model.requests.slice(1).map(({ body }) => body.input.find(({ name }) => name === 'apply_patch'));
  expect(calls.map(({ namespace }) => namespace)).toEqual([undefined, 'reins']);
});

test('processes that find the token expiring refresh it once between them', async () => {
  const { world, identity, server, model, signIn, tokens } = await setUp();
  identity.state.tokenSeconds = 30;
  await signIn();
  identity.state.tokenSeconds = 3600;
  const servers = [server, await Server.start(world), await Server.start(world)];
  model.reply(say('1'), say('2'), say('3'));
  const turns = await Promise.all(servers.map(async (each) => each.turn(await each.startThread())));
  expect(turns.map(({ status }) => status)).toEqual(Array(3).fill('completed'));
  expect([identity.state.refreshes, identity.state.revocations, new Set(tokens()).size]).toEqual([1, 0, 1]);
});

test('a 401 gets one refresh, an outage costs no sign-in, and a revoked session asks for a new one', async () => {
  const { world, identity, server, model, signIn, tokens } = await setUp();
  await signIn();
  const spent = world.read('../reins home/secrets.json');
  const threadId = await server.startThread();
  const unauthorized = answer(401, { detail: 'Expired' });
  model.reply(unauthorized, say('Done'), unauthorized, unauthorized);
  expect((await server.turn(threadId)).status).toBe('completed');
  expect((await server.turn(threadId)).error.message).toContain('401 Expired');
  expect([identity.state.refreshes, new Set(tokens()).size]).toEqual([2, 3]);

  identity.state.down = true;
  model.reply(unauthorized);
  expect((await server.turn(threadId)).error.message).toContain('Could not renew');
  expect((await server.request('account/read')).account.type).toBe('chatgpt');

  identity.state.down = false;
  model.reply(refuse(429, { code: 'subscription_sharing_usage_limit_exceeded', message: 'Limit' }), unauthorized);
  expect((await server.turn(threadId)).error.message).toContain('chatgpt.com/settings/usage');
  world.write('../reins home/secrets.json', spent);
  expect((await server.turn(threadId)).error.message).toContain('Sign in again');
  expect((await server.request('account/read')).account).toBeNull();
});

test("a refresh needs no keys, and the token endpoint's errors are read in both shapes", async () => {
  const { identity, server, model, signIn } = await setUp();
  identity.state.refusal = refuse(400, 'invalid_grant');
  expect((await signIn()).error).toContain('refused the sign-in (invalid_grant)');
  Object.assign(identity.state, { refusal: undefined, tokenSeconds: 30 });
  await signIn();
  identity.state.wrongKeys = true;
  const threadId = await server.startThread();
  model.reply(say('Done'));
  expect((await server.turn(threadId)).status).toBe('completed');
  identity.state.refusal = refuse(401, { message: 'Already used', code: 'refresh_token_reused' });
  expect((await server.turn(threadId)).error.message).toContain('Sign in again');
});

test('Stop does not wait for a refresh that hangs', async () => {
  const { identity, server, signIn } = await setUp();
  identity.state.tokenSeconds = 30;
  await signIn();
  identity.state.silent = true;
  const threadId = await server.startThread();
  const turnId = await server.startTurn(threadId);
  await expect.poll(() => identity.state.ignored).toBe(1);
  await server.request('turn/interrupt', { threadId, turnId });
  expect((await server.turnEnd(turnId)).status).toBe('interrupted');
  // The refresh has neither failed nor been given up.
  expect(identity.state.ignored).toBe(1);
});

test('a forged token, a declined plan, a stranger at the door and a cancel all leave the user signed out', async () => {
  const { identity, server, signIn } = await setUp();
  identity.state.wrongKeys = true;
  expect((await signIn()).success).toBe(false);
  Object.assign(identity.state, { wrongKeys: false, grantsPlan: false });
  expect((await signIn()).error).toContain('not allowed to use your ChatGPT plan');

  const { loginId, authUrl } = await server.request('account/login/start', { type: 'chatgpt' });
  const query = new URL(authUrl).searchParams;
  expect(query.get('prompt')).toBe('consent');
  expect((await fetch(`${query.get('redirect_uri')}?code=x&state=wrong`)).status).toBe(400);
  expect(await server.request('account/login/cancel', { loginId })).toEqual({ status: 'canceled' });
  expect((await server.until(({ params }) => params?.loginId === loginId)).params.error).toContain('cancelled');
  expect(await server.request('account/login/cancel', { loginId })).toEqual({ status: 'notFound' });
  expect((await server.request('account/read')).account).toBeNull();
});
