import { parseCommandLine, type ServeInProcess } from '../../command-line';
import { withConnection } from '../servers';
import { chooseProvider, isSaved } from './sign-in';

export const usage = `Usage: reins logout [--provider ID]

Forgets the saved key or ChatGPT sign-in of the configured provider, or of the one that you name.`;

export async function run(args: string[], serve: ServeInProcess): Promise<number> {
  const { values, overrides } = parseCommandLine(args, { provider: { type: 'string' } });
  return withConnection('reins_cli', { dial: () => serve(overrides) }, async (connection) => {
    const { provider: before } = await chooseProvider(connection, values.provider);
    await connection.request('account/logout', { 'reins/provider': before.id });
    console.log(isSaved(before) ? `Signed out of ${before.name}.` : `Nothing was saved for ${before.name}.`);
    const { provider, others } = await chooseProvider(connection, values.provider);
    if (provider.key === 'environment') console.log(`The key in ${provider.envKey} is still used.`);
    for (const { id, name } of others.filter(isSaved))
      console.log(`Still signed in to ${name}: reins logout --provider ${id}`);
    return 0;
  });
}
