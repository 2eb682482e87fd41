import type { Accounts } from '../auth/accounts';
import type { Config } from '../config/schema';
import type { ListedModel } from '../model/catalog';
import { ModelError } from '../model/model';
import type { Models } from '../model/models';
import { findProvider, type Provider } from '../model/providers';
import { messageOf } from '../protocol/errors';
import { type Check, outcomes } from './check';

export interface ProviderServices {
  accounts: Accounts;
  models: Models;
}

const [reach, credentials, model] = [outcomes('provider'), outcomes('credentials'), outcomes('model')];
const limitMs = 10_000;
const mostNamed = 5;
const connect = 'Run "Reins: Connect a Model" or "reins login"';

export const skipProvider = (why: string) => [reach, credentials, model].map((each) => each.skipped(why));

/** Asks for the list of models, which tries the address and the key, and costs nothing. */
export async function checkProvider(config: Config, { accounts, models }: ProviderServices): Promise<Check[]> {
  const provider = findProvider(config);
  const withoutKey = (finding: string, cure: string) => [
    reach.skipped('Not checked without credentials.'),
    credentials.failed(finding, cure),
    model.skipped('Not checked without credentials.'),
  ];
  let source: keyof typeof keys | undefined;
  const keys = { chatgpt: 'the ChatGPT sign-in', saved: 'the saved key', environment: `the key in ${provider.envKey}` };
  try {
    source = (await accounts.find(provider))?.source;
  } catch (error) {
    return withoutKey(messageOf(error), `${connect}, and sign in again.`);
  }
  if (provider.envKey && !source)
    return withoutKey(`There is no API key for ${provider.name}.`, `${connect}, or set ${provider.envKey}.`);

  const key = source ? keys[source] : 'a request without a saved key';
  const place = provider.wire === 'editor' ? '' : ` at ${new URL(provider.baseUrl).origin}`;
  const answers = reach.ok(`${provider.name} answers${place}.`);
  try {
    const listed = await models.fetchList(provider, limitMs);
    const accepted =
      provider.wire === 'editor'
        ? credentials.ok('No key is needed. The editor may ask for your consent at the first request.')
        : credentials.ok(`${provider.name} listed its models for ${key}.`);
    return [answers, accepted, checkModel(config.model, listed, provider)];
  } catch (error) {
    const [finding = ''] = messageOf(error).split('\n');
    const kind = error instanceof ModelError ? error.kind : undefined;
    const noList = model.skipped('Not checked without a list of models.');
    if (kind === 'unauthorized')
      return [answers, credentials.failed(`Refused: ${key}. ${finding}`, `${connect}, and sign in again.`), noList];
    const notTried = credentials.skipped('Not checked without a list of models.');
    if (kind === 'modelNotFound') {
      const cure = 'Check base_url in config.toml: it usually ends in /v1. A server that has no list may still work.';
      return [reach.warning(`${provider.name} answers${place}, but has no list of models.`, cure), notTried, noList];
    }
    const cure =
      provider.wire === 'editor'
        ? `Use Reins in the editor, or choose another provider in config.toml.`
        : 'Check that the server runs, that base_url in config.toml names it, and that the network and any HTTPS_PROXY reach it.';
    return [reach.failed(finding, cure), notTried, noList];
  }
}

function checkModel(name: string, listed: ListedModel[], provider: Provider): Check {
  // Ollama lists a model under its tag, and takes its bare name too.
  if (listed.some(({ id }) => id === name || id === `${name}:latest`))
    return model.ok(`${provider.name} lists ${name}.`);
  const some = listed.slice(0, mostNamed).map(({ id }) => id);
  return model.failed(
    `${provider.name} does not list ${name}.`,
    some.length > 0
      ? `${connect}, or set model in config.toml to one that it lists, such as ${some.join(', ')}.`
      : `It lists no models at all. Install or load one there, or choose another provider.`,
  );
}
