import type { ListedModel } from '../../model/catalog';
import { reasons } from '../../model/families';
import { addressedProviders, findProvider, localProviders } from '../../model/providers';
import { invalidRequest, messageOf } from '../../protocol/errors';
import { type App, type Handlers, pageFrom } from '../handler';

const efforts = { low: 'Quick', medium: 'Balanced', high: 'Thorough' };

/** A server on this machine answers at once, or is not there. */
const discoveryLimitMs = 1000;
const listLimitMs = 10_000;

const offered = (models: ListedModel[]) =>
  models.map((model) => ({ ...model, contextWindow: model.contextWindow ?? null }));

const configuredProvider = ({ config }: App, id?: string | null) => findProvider(config.read(), id ?? undefined);

async function announceAccount(app: App): Promise<void> {
  const source = (await app.accounts.describe(configuredProvider(app)))?.source;
  app.broadcast({
    method: 'account/updated',
    params: { authMode: source === 'chatgpt' ? source : source ? 'apikey' : null, planType: null },
  });
}

function announceSignIn(app: App, loginId: string | null, error: string | null): Promise<void> {
  app.broadcast({ method: 'account/login/completed', params: { loginId, success: error === null, error } });
  return error === null ? announceAccount(app) : Promise.resolve();
}

/** The account is that of the provider which config.toml selects. */
export const accountHandlers = {
  async 'account/read'({ refreshToken }, app) {
    const provider = configuredProvider(app);
    if (refreshToken) await app.accounts.find(provider, (await app.accounts.describe(provider))?.key).catch(() => {});
    const found = await app.accounts.describe(provider);
    return {
      // The ID token does not name the plan.
      account: found?.session
        ? { type: 'chatgpt', email: found.session.email, planType: 'unknown' }
        : found
          ? { type: 'apiKey' }
          : null,
      requiresOpenaiAuth: provider.keyOwner === 'openai',
    };
  },

  async 'account/login/start'({ type, apiKey, 'reins/provider': providerId, 'reins/ephemeral': isEphemeral }, app) {
    if (type === 'apiKey') {
      const provider = configuredProvider(app, providerId);
      if (isEphemeral) app.accounts.lendKey(provider, apiKey ?? '');
      else await app.accounts.saveKey(provider, apiKey ?? '');
      // After the response, however long the keychain takes.
      setImmediate(() => announceSignIn(app, null, null).catch(console.error));
      return { type };
    }
    const { id, url, done } = await app.accounts.beginChatgpt(app.config.read().chatgpt_issuer);
    done
      .then(() => null, messageOf)
      .then((error) => announceSignIn(app, id, error))
      .catch(console.error);
    return { type, loginId: id, authUrl: url };
  },

  'account/login/cancel': ({ loginId }, { accounts }) => ({
    status: accounts.cancelChatgpt(loginId) ? 'canceled' : 'notFound',
  }),

  async 'account/logout'({ 'reins/provider': providerId }, app) {
    await app.accounts.signOut(configuredProvider(app, providerId)).finally(() => announceAccount(app));
    return {};
  },

  'account/rateLimits/read'(_, app) {
    const provider = configuredProvider(app);
    const headers = app.models.latestHeaders(provider);
    const [primary = null, secondary = null] = ['tokens', 'requests'].map((unit) => {
      const [limit, remaining] = ['limit', 'remaining'].map((name) =>
        Number(headers?.[`x-ratelimit-${name}-${unit}`] ?? Number.NaN),
      );
      const usedPercent = Math.round(100 * (1 - (remaining as number) / (limit as number)));
      return Number.isFinite(usedPercent) ? { usedPercent, windowDurationMins: null, resetsAt: null } : null;
    });
    if (!primary && !secondary) throw invalidRequest(`${provider.name} has reported no rate limits.`);
    return { rateLimits: { primary, secondary } };
  },

  async 'reins/providers/list'(_, { config, accounts }) {
    const providers = addressedProviders(config.read()).map(async (provider) => {
      const { id, name, envKey = null } = provider;
      return { id, name, envKey, key: await accounts.keySource(provider) };
    });
    return { providers: await Promise.all(providers) };
  },

  async 'reins/providers/discover'(_, { config, models }) {
    const servers = localProviders(config.read()).map(async (provider) => ({
      id: provider.id,
      name: provider.name,
      models: await models.fetchList(provider, discoveryLimitMs).then(offered, () => []),
    }));
    return { servers: (await Promise.all(servers)).filter((server) => server.models.length > 0) };
  },

  'reins/providers/models': async ({ modelProvider }, { config, models }) => ({
    models: offered(await models.fetchList(findProvider(config.read(), modelProvider), listLimitMs)),
  }),

  'reins/lm/offer'(_, { models }, client) {
    models.acceptOffer(client);
    return {};
  },

  async 'model/list'({ modelProvider, ...paging }, app) {
    const config = app.config.read();
    const provider = findProvider(config, modelProvider ?? undefined);
    const listed = await app.models.list(provider);
    const configured =
      provider.id === config.model_provider
        ? [listed.find(({ id }) => id === config.model) ?? { id: config.model, name: config.model }]
        : [];
    const models = [...configured, ...listed.filter(({ id }) => id !== configured[0]?.id)].map(
      ({ id, name }, index) => {
        const effort = index < configured.length ? config.model_reasoning_effort : undefined;
        const levels = Object.entries(
          provider.wire !== 'editor' && (reasons(id) || effort)
            ? { ...(effort && { [effort]: 'As configured' }), ...efforts }
            : {},
        );
        return {
          id,
          model: id,
          displayName: name,
          description: `From ${provider.name}`,
          hidden: false,
          isDefault: index === 0,
          supportedReasoningEfforts: levels.map(([reasoningEffort, description]) => ({ reasoningEffort, description })),
          defaultReasoningEffort: effort ?? (levels.length > 0 ? 'medium' : 'none'),
          inputModalities: ['text' as const, 'image' as const],
          additionalSpeedTiers: [],
          serviceTiers: [],
        };
      },
    );
    return pageFrom(models, paging);
  },
} satisfies Partial<Handlers>;
