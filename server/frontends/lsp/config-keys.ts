// The keys of config.toml, as its schema has them.
import * as z from 'zod/mini';
import { descriptions } from '../../config/descriptions';
import { Config } from '../../config/schema';

type Schema = z.core.JSONSchema.JSONSchema;

export interface Key {
  /** Its path, with `*` for each name that the user chooses. */
  pattern: string[];
  schema: Schema;
}

const root: Key = { pattern: [], schema: z.toJSONSchema(Config, { io: 'input', unrepresentable: 'any' }) as Schema };

/** Of a union, only the first form is offered. The others are there for older files. */
function usual(schema: unknown): Schema {
  const { anyOf, ...common } = schema as Schema;
  return { ...common, ...anyOf?.[0] };
}

const entryOf = (schema: Schema) => (schema.items ? usual(schema.items) : schema);

export function keysIn({ pattern, schema }: Key): Map<string, Key> {
  const entries = Object.entries(entryOf(schema).properties ?? {});
  return new Map(entries.map(([name, inner]) => [name, { pattern: [...pattern, name], schema: usual(inner) }]));
}

/** `path` has no indexes of arrays, as a table's header has none. */
export function keyAt(path: string[]): Key | undefined {
  return path.reduce<Key | undefined>((key, name) => {
    const any = key?.schema.additionalProperties;
    return any ? { pattern: [...key.pattern, '*'], schema: usual(any) } : key && keysIn(key).get(name);
  }, root);
}

export const isTableKey = ({ schema }: Key) => entryOf(schema).type === 'object';

/** As they are written in TOML. */
export const valuesOf = ({ schema }: Key): string[] =>
  (schema.type === 'boolean' ? [true, false] : (schema.enum ?? [])).map((value) => JSON.stringify(value));

/** In Markdown. */
export function explain(key: Key): string {
  const values = key.schema.enum ? valuesOf(key).map((value) => `\`${value}\``) : [];
  const fallback = key.schema.default;
  return [
    descriptions[key.pattern.join('.')],
    values.length > 0 && `Values: ${values.join(', ')}`,
    fallback !== undefined && `Default: \`${JSON.stringify(fallback)}\``,
  ]
    .filter(Boolean)
    .join('\n\n');
}
