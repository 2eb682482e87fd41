import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { parse, TomlError } from 'smol-toml';
import { TextFile } from '../changes/text-file';
import { invalidRequest, messageOf } from '../protocol/errors';
import { isTooDeep, tooDeep } from '../protocol/json-depth';
import { validate } from '../protocol/validate';
import { Config } from './schema';
import { splitKey, type Table } from './tables';
import { adviceFor } from './toml-advice';

export interface TomlFile {
  text: string;
  table: Table;
  /** A new text in the file's own encoding. */
  encode(text: string): Buffer;
}

const absent: TomlFile = { text: '', table: {}, encode: (text) => Buffer.from(text) };
const cache = new Map<string, { stamp: string; file: TomlFile }>();

export const versionOf = (table: Table) => `sha256:${createHash('sha256').update(JSON.stringify(table)).digest('hex')}`;

/** The same object for as long as the file is unchanged. A missing file is an empty one. */
export function readToml(path: string): TomlFile {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return absent;
  const stamp = `${stats.ino}/${stats.ctimeMs}/${stats.size}`;
  const cached = cache.get(path);
  if (cached?.stamp === stamp) return cached.file;
  let text = '';
  try {
    const saved = new TextFile(readFileSync(path));
    if (!saved.isValid || saved.isBinary) throw new Error('it is not UTF-8 text. Save it as UTF-8.');
    text = saved.text;
    const file = { text, table: parseToml(text), encode: (fresh: string) => saved.encode(fresh) };
    cache.set(path, { stamp, file });
    return file;
  } catch (error) {
    if (!(error instanceof TomlError)) throw invalidRequest(`${path}: ${messageOf(error)}`);
    // The rest of the message quotes the file, which may hold secrets.
    const parts = [error.message.split('\n')[0], adviceFor(text.split('\n')[error.line - 1] ?? '')];
    throw invalidRequest(`${path}:${error.line}: ${parts.filter(Boolean).join('. ')}`);
  }
}

export function parseToml(text: string): Table {
  const table = parse(text);
  if (isTooDeep(table)) throw new Error(`it is ${tooDeep}.`);
  return table;
}

/** `source` names the table in the error, which has the line too if there is a `text`. */
export function checkConfig(table: Table, source: string, text?: string): Config {
  return validate(Config, table, (problem, path) =>
    invalidRequest(`${source}${text ? `:${lineOf(text, path)}` : ''}: ${problem}`),
  );
}

/** The line whose key has most in common with `path`. The parser keeps no positions. */
function lineOf(text: string, path: string[]): number {
  let table: string[] = [];
  let best = { line: 1, shared: 0 };
  for (const [index, line] of text.split('\n').entries()) {
    const [, header, key] = /^(?:\[\[?([^\]]+)\]|([^#=]+)=)/.exec(line.trimStart()) ?? [];
    if (header) table = splitKey(header);
    const names = key ? [...table, ...splitKey(key)] : table;
    const differs = names.findIndex((name, depth) => name !== path[depth]);
    const shared = differs < 0 ? names.length : differs;
    if (shared > best.shared) best = { line: index + 1, shared };
  }
  return best.line;
}

/** Reads `key=value` options. A value that is not TOML is taken as a string. */
export function parseOverrides(options: string[]): Table {
  return Object.fromEntries(
    options.map((option) => {
      const equals = option.indexOf('=');
      if (equals < 1) throw new Error(`Option -c takes key=value, not "${option}"`);
      const [key, value] = [option.slice(0, equals).trim(), option.slice(equals + 1).trim()];
      try {
        return [key, parse(`value = ${value}`).value];
      } catch {
        return [key, value];
      }
    }),
  );
}
