import type { Connection } from '../../client/connection';
import { parseCommandLine, type ServeInProcess, UsageError } from '../../command-line';
import { withConnection } from '../servers';
import { chooseProvider, isSaved, saveKey, signInWithBrowser } from './sign-in';

export const usage = `Usage: reins login [--no-browser]
       reins login --with-api-key [--provider ID]
       reins login status [--provider ID]

Signs in with ChatGPT, saves an API key, or says what is in use. status exits with 1 if a key is missing.

  --with-api-key          Read a key from standard input. On a terminal, it is not shown.
  --provider ID           Whose key it is, such as openai or openrouter.
  --no-browser            Only print the address.`;

const options = {
  'with-api-key': { type: 'boolean' },
  'api-key': { type: 'boolean' },
  provider: { type: 'string' },
  'no-browser': { type: 'boolean' },
} as const;

export async function run(args: string[], serve: ServeInProcess): Promise<number> {
  const { values, operands, overrides } = parseCommandLine(args, options, args.length);
  // A stray argument may be a key, so the error does not repeat it.
  if (values['api-key'] || operands.some((operand) => operand !== 'status'))
    throw new UsageError(
      'login takes only "status". A key is no argument, as others can see those: pipe it to reins login --with-api-key.',
    );
  return withConnection('reins_cli', { dial: () => serve(overrides) }, async (connection) => {
    if (operands.length > 0) return showStatus(connection, values.provider);
    const { provider, configured, configPath } = await chooseProvider(connection, values.provider ?? 'openai');
    const { requiresOpenaiAuth } = await connection.request('account/read', {});
    if (values['with-api-key'] || provider.id !== 'openai') {
      // A guess could send one provider's key to another.
      if (!values.provider && !requiresOpenaiAuth)
        throw new UsageError(`Say whose key it is: --provider ${configured.id}, or --provider openai.`);
      await saveKey(connection, provider);
    } else {
      await signInWithBrowser(connection, !values['no-browser'], async () => {
        return (await connection.request('account/login/start', { type: 'chatgpt' })).authUrl as string;
      });
      console.log('Signed in with ChatGPT.');
    }
    if (provider.id !== configured.id && !(provider.id === 'openai' && requiresOpenaiAuth))
      console.log(`To use it, set model_provider = "${provider.id}" and a model of its own in ${configPath}.`);
    return 0;
  });
}

async function showStatus(connection: Connection, id: string | undefined): Promise<number> {
  const { provider, others } = await chooseProvider(connection, id);
  const { account } = await connection.request('account/read', {});
  const email = account?.type === 'chatgpt' && account.email ? ` as ${account.email}` : '';
  for (const { name, key, envKey } of [provider, ...(id ? [] : others.filter(isSaved))]) {
    const states = {
      chatgpt: `signed in with ChatGPT${email}`,
      saved: 'an API key is saved',
      environment: `the API key comes from ${envKey}`,
      notNeeded: 'no key is needed',
      missing: `not signed in. Run reins login, or set ${envKey}`,
    };
    console.log(`${name}: ${states[key]}.`);
  }
  return provider.key === 'missing' ? 1 : 0;
}
