import * as z from 'zod/mini';
import { maybeFlag, maybeText, nothing, numberOrNull, pageOf, paging, request, text, textOrNull } from '../define';
import { OfferedModel } from '../editor-models';

export const KeySource = z.lazy(() => z.enum(['chatgpt', 'saved', 'environment', 'notNeeded', 'missing']));

export const accountRequests = {
  'account/read': request(
    'How the configured provider is signed in to.',
    () => ({ refreshToken: maybeFlag }),
    () => ({
      account: z.nullable(
        z.union([
          z.object({ type: z.literal('apiKey') }),
          z.object({ type: z.literal('chatgpt'), email: textOrNull, planType: z.literal('unknown') }),
        ]),
      ),
      requiresOpenaiAuth: z.boolean(),
    }),
  ),
  'account/login/start': request(
    'Saves an API key for the configured provider or `reins/provider`, or starts Sign in with ChatGPT and returns the address to open. A key with `reins/ephemeral` is not saved: it takes the place of the saved one until the server stops.',
    () => ({
      type: z.enum(['apiKey', 'chatgpt']),
      apiKey: maybeText,
      'reins/provider': maybeText,
      'reins/ephemeral': maybeFlag,
    }),
    () => ({ type: z.enum(['apiKey', 'chatgpt']), loginId: z.optional(text), authUrl: z.optional(text) }),
  ),
  'account/login/cancel': request(
    'Gives up a sign-in that waits for the browser.',
    () => ({ loginId: text }),
    () => ({ status: z.enum(['canceled', 'notFound']) }),
  ),
  'account/logout': request(
    'Forgets the credentials of the configured provider or `reins/provider`, and revokes a ChatGPT session.',
    () => ({ 'reins/provider': maybeText }),
    nothing,
  ),
  'account/rateLimits/read': request(
    "The limits that the provider's latest response reported: tokens first, requests second.",
    nothing,
    () => {
      const window = z.nullable(
        z.object({ usedPercent: z.number(), windowDurationMins: numberOrNull, resetsAt: numberOrNull }),
      );
      return { rateLimits: z.object({ primary: window, secondary: window }) };
    },
  ),
  'reins/providers/list': request(
    'The providers that have an address, built in or configured, and where the key of each comes from.',
    nothing,
    () => ({ providers: z.array(z.object({ id: text, name: text, envKey: textOrNull, key: KeySource })) }),
  ),
  'reins/providers/discover': request(
    'Asks the built-in local providers for their models, at their configured addresses, and waits a second at most.',
    nothing,
    () => ({ servers: z.array(z.object({ id: text, name: text, models: z.array(OfferedModel) })) }),
  ),
  'reins/providers/models': request(
    "Asks a provider for its models now. Unlike `model/list`, it fails with the provider's reason.",
    () => ({ modelProvider: text }),
    () => ({ models: z.array(OfferedModel) }),
  ),
  'reins/lm/offer': request(
    'Says that this client answers the `reins/lm/...` requests, which makes its models the provider `editor`.',
    nothing,
    nothing,
  ),
  'model/list': request(
    "The provider's models. The configured one is always there, and first.",
    () => ({ ...paging, modelProvider: maybeText }),
    () =>
      pageOf(
        z.object({
          id: text,
          model: text,
          displayName: text,
          description: text,
          hidden: z.boolean(),
          isDefault: z.boolean(),
          supportedReasoningEfforts: z.array(z.object({ reasoningEffort: text, description: text })),
          defaultReasoningEffort: text,
          inputModalities: z.array(z.enum(['text', 'image'])),
          additionalSpeedTiers: z.array(text),
          serviceTiers: z.array(z.never()),
        }),
      ),
  ),
};
