import type { Connection } from '../../client/connection';
import { messageOf } from '../../protocol/errors';

/** The variable that holds an OpenAI key for this run alone, if any does. */
export const runKeyVariable = () => ['REINS_API_KEY', 'CODEX_API_KEY'].find((name) => process.env[name]?.trim());

/** Only for a server of our own: on a shared one, other clients would use the key too. */
export async function lendRunKey(connection: Connection): Promise<void> {
  const variable = runKeyVariable();
  if (!variable) return;
  await connection
    .request('account/login/start', {
      type: 'apiKey',
      apiKey: process.env[variable],
      'reins/provider': 'openai',
      'reins/ephemeral': true,
    })
    .catch((error) => {
      throw new Error(`Could not use ${variable}. ${messageOf(error)}`);
    });
}
