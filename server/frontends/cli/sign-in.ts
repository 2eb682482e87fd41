import type { Connection } from '../../client/connection';
import { printable } from '../../client/display';
import { UsageError } from '../../command-line';
import { readStdin } from './stdin';
import { askHidden, showSignInPage } from './terminal';

/** Shows the address that `begin` gets, and waits for the browser to come back. */
export async function signInWithBrowser(
  connection: Connection,
  mayOpen: boolean,
  begin: () => Promise<string>,
): Promise<void> {
  const ended = new Promise<{ success: boolean; error?: string | null | undefined }>((resolve) =>
    connection.listen({
      notification: ({ method, params }) =>
        (method === 'account/login/completed' || method === 'mcpServer/oauthLogin/completed') && resolve(params),
    }),
  );
  showSignInPage(await begin(), mayOpen);
  const { success, error } = await ended;
  if (!success) throw new Error(printable(error ?? 'The sign-in failed.'));
}

/** The provider that `--provider` names, or else the configured one, and the others. */
export async function chooseProvider(connection: Connection, id: string | undefined) {
  const [setup, { providers }] = await Promise.all([
    connection.request('reins/setup/read', {}),
    connection.request('reins/providers/list', {}),
  ]);
  const configured = { ...setup.provider, key: setup.key };
  const provider = id === undefined ? configured : providers.find((each) => each.id === id);
  if (!provider)
    throw new UsageError(`There is no such provider. There are: ${providers.map((each) => each.id).join(', ')}.`);
  const others = providers.filter((each) => each.id !== provider.id);
  return { provider, others, configured, configPath: setup.configPath };
}

export const isSaved = ({ key }: { key: string }) => key === 'saved' || key === 'chatgpt';

export async function saveKey(connection: Connection, { id, name }: { id: string; name: string }): Promise<void> {
  const apiKey = process.stdin.isTTY ? await askHidden(`API key for ${name}: `) : (await readStdin()).text;
  if (!apiKey?.trim()) throw new UsageError('No key was given on standard input.');
  await connection.request('account/login/start', { type: 'apiKey', apiKey, 'reins/provider': id });
  console.log(`Saved the API key for ${name}.`);
}
