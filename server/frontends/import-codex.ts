import { parseCommandLine, type ServeInProcess } from '../command-line';
import { withConnection } from './servers';

export const usage = `Usage: reins import-codex [FILE]

Copies the settings of a Codex config.toml. Those that you have set already stay as they are.`;

export async function run(args: string[], serve: ServeInProcess): Promise<number> {
  const [path] = parseCommandLine(args, {}, 1).operands;
  const { from, imported, kept } = await withConnection('reins_cli', { dial: () => serve([]) }, (connection) =>
    connection.request('reins/config/import', { path }),
  );
  console.log(`Imported from ${from}: ${imported.join(', ') || 'nothing'}`);
  if (kept.length > 0) console.log(`Already set, and left as they are: ${kept.join(', ')}`);
  return 0;
}
