import { resolve } from 'node:path';
import { parseCommandLine, type ServeInProcess } from '../../command-line';
import { remoteOptions, remoteServer, remoteUsage, withConnection } from '../servers';
import { lendRunKey } from './run-key';
import { printableJson, table } from './terminal';

export const usage = `Usage: reins doctor [--json] [-C DIR]

Checks the configuration, the sandbox, the provider, its key and the model. It spends no tokens, and exits with 1
if a check fails.

  --json                        Print the checks as JSON.
  -C, --cd DIR                  Check for this directory.
${remoteUsage}`;

const options = { ...remoteOptions, json: { type: 'boolean' }, cd: { type: 'string', short: 'C' } } as const;

export async function run(args: string[], serve: ServeInProcess): Promise<number> {
  const { values, overrides } = parseCommandLine(args, options);
  const remote = remoteServer(values, overrides);
  const { checks } = await withConnection(
    'reins_cli',
    remote ?? { dial: () => serve(overrides) },
    async (connection) => {
      // So that it checks what `reins exec` would use. A broken configuration is for the checks to explain.
      if (!remote) await lendRunKey(connection).catch(() => {});
      return connection.request('reins/doctor', { cwd: resolve(values.cd ?? '.') });
    },
  );
  const rows = checks.flatMap(({ status, id, finding, cure }) =>
    [finding, cure ?? []]
      .flat()
      .flatMap((text) => text.split('\n'))
      .map((line, index) => (index === 0 ? [status, id, line] : ['', '', line])),
  );
  console.log(values.json ? printableJson({ checks }, 2) : table(rows));
  return checks.some(({ status }) => status === 'failed') ? 1 : 0;
}
