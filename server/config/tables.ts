// TOML tables as plain objects.
import { invalidRequest } from '../protocol/errors';
import { tooDeep } from '../protocol/json-depth';
import { limits } from '../protocol/limits';

export type Table = Record<string, unknown>;

export const isTable = (value: unknown): value is Table =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date);

/** `a."b.c".d` names three keys. */
export const splitKey = (key: string) =>
  (key.match(/"(?:[^"\\]|\\.)*"|'[^']*'|[^.\s][^.]*/g) ?? [key]).map((name) =>
    name.startsWith('"') ? name.slice(1, -1).replace(/\\(.)/g, '$1') : name.replace(/^'|'$/g, '').trim(),
  );

function shallow(path: string[]): string[] {
  if (path.length >= limits.jsonDepth) throw invalidRequest(`The key is ${tooDeep}.`);
  return path;
}

const nest = (path: string[], value: unknown) =>
  shallow(path).reduceRight((inner, name) => ({ [name]: inner }), value) as Table;

export const valueAt = (table: Table, path: string[]) =>
  path.reduce<unknown>(
    (value, name) => (isTable(value) && Object.hasOwn(value, name) ? value[name] : undefined),
    table,
  );

/** Null stands for "not set", as TOML has no such value. */
export function merge(lower: Table, upper: Table): Table {
  const merged = new Map(Object.entries(lower));
  for (const [key, value] of Object.entries(upper)) {
    const below = merged.get(key);
    if (value != null) merged.set(key, isTable(value) ? merge(isTable(below) ? below : {}, value) : value);
  }
  return Object.fromEntries(merged);
}

/** Turns dotted keys into nested tables. */
export const expand = (overrides: Table) =>
  Object.entries(overrides).reduce((table, [key, value]) => merge(table, nest(splitKey(key), value)), {} as Table);

/** A copy with `value` at `path`, or without that key if the value is null. Keys keep their order. */
export function withValue(table: Table, path: string[], value: unknown): Table {
  const [name, ...rest] = shallow(path);
  const entries = new Map(Object.entries(table));
  const inner = entries.get(name as string);
  if (rest.length > 0 && value == null && !isTable(inner)) return table;
  const next = rest.length > 0 ? withValue(isTable(inner) ? inner : {}, rest, value) : value;
  if (next == null) entries.delete(name as string);
  else entries.set(name as string, next);
  return Object.fromEntries(entries);
}

/** The path of each value that is not a table. */
export const leafPaths = (table: Table): string[][] =>
  Object.entries(table).flatMap(([name, value]) =>
    isTable(value) ? leafPaths(value).map((path) => [name, ...path]) : [[name]],
  );
