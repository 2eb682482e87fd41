// Changes to a configuration file that keep its comments and layout.
import { copyFileSync, existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { patch } from '@decimalturn/toml-patch';
import { errorCodes, invalidRequest, messageOf, RpcError } from '../protocol/errors';
import { replaceFile } from '../store/files';
import { withLock } from '../store/locks';
import { ensureHome, resolveUserPath } from './home';
import { leafPaths, merge, type Table, valueAt, withValue } from './tables';
import { checkConfig, parseToml, readToml, versionOf } from './toml-file';

export const writeError = (code: string, message: string) =>
  new RpcError(errorCodes.invalidRequest, message, { config_write_error_code: code });

const plain = (table: Table) => JSON.parse(JSON.stringify(table));

/** Returns the file's new version. Nothing is written unless the result is valid, and reads back as meant. */
export function editConfig(
  path: string,
  change: (table: Table) => Table,
  expectedVersion?: string | null,
): Promise<string> {
  return withLock('config', () => {
    const { text, table, encode } = readToml(path);
    if (expectedVersion && expectedVersion !== versionOf(table)) {
      throw writeError('configVersionConflict', `${path} has changed since it was read. Read it again.`);
    }
    const wanted = merge({}, change(table));
    let written: string;
    try {
      checkConfig(wanted, 'The new configuration');
      written = patch(text, wanted, { trailingComma: false, inlineTableStart: 99 });
      if (!isDeepStrictEqual(plain(parseToml(written)), plain(wanted)))
        throw new Error(`This cannot be written to ${path} without changing something else.`);
    } catch (error) {
      throw writeError('configValidationError', messageOf(error));
    }
    replaceFile(path, encode(written));
    return versionOf(parseToml(written));
  });
}

/** Copies what `target` does not set yet, and the profiles beside it. Into an empty home, the file is copied whole, with its comments. */
export async function importCodexConfig(target: string, given: string | null | undefined) {
  const from = given
    ? resolveUserPath(process.cwd(), given)
    : join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'config.toml');
  if (!existsSync(from)) throw invalidRequest(`There is no file ${from}.`);
  const theirs = readToml(from);
  checkConfig(theirs.table, from, theirs.text);

  const ours = readToml(target);
  const { imported = [], kept = [] } = Object.groupBy(leafPaths(theirs.table), (path) =>
    valueAt(ours.table, path) === undefined ? 'imported' : 'kept',
  );
  ensureHome();
  if (!ours.text.trim()) replaceFile(target, theirs.text);
  else
    await editConfig(target, (table) =>
      imported.reduce((result, path) => withValue(result, path, valueAt(theirs.table, path)), table),
    );

  for (const name of readdirSync(dirname(from)).filter((each) => each.endsWith('.config.toml'))) {
    if (!existsSync(join(dirname(target), name))) copyFileSync(join(dirname(from), name), join(dirname(target), name));
  }
  return { from, imported: imported.map((path) => path.join('.')), kept: kept.map((path) => path.join('.')) };
}
