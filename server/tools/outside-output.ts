import { createHash } from 'node:crypto';
import { masked } from '../masking/known-secrets';
import { clip, imagePart, type Part, type ToolOutput, textOf, textPart } from '../model/history';
import { messageOf } from '../protocol/errors';
import { limits } from '../protocol/limits';
import { checkedImageUrl } from './images';

/** What a client's or an MCP server's tool returned, as the model can take it: text of bounded length, and valid images. */
export function outsideOutput(pieces: ({ text: string } | { imageUrl: string })[]): ToolOutput['output'] {
  const parts = pieces.map((piece): Part => {
    try {
      return 'text' in piece ? textPart(piece.text) : imagePart(checkedImageUrl(piece.imageUrl));
    } catch (error) {
      return textPart(`[An image is left out: ${messageOf(error)}.]`);
    }
  });
  const text = clip(masked(textOf(parts, '\n')), limits.modelOutputBytes);
  const images = parts.filter((part) => part.image_url);
  return images.length === 0 ? text || 'The tool returned nothing.' : [...(text ? [textPart(text)] : []), ...images];
}

/** Providers take only letters, digits, `_` and `-`, up to 64. A hash keeps names apart that would otherwise become one. */
export function flatName(...names: string[]): string {
  const name = names.join('__');
  if (/^[\w-]{1,64}$/.test(name)) return name;
  return `${name.replace(/[^\w-]/g, '_').slice(0, 55)}_${createHash('sha256').update(name).digest('hex').slice(0, 8)}`;
}

type Schema = Record<string, unknown>;

/** Providers refuse a schema that is not one object with properties. The tool itself still checks what is left out here. */
export function objectSchema({ $schema: _, anyOf, oneOf, allOf, not: _not, enum: _enum, ...schema }: Schema) {
  const branches = [anyOf, oneOf, allOf, schema].flat() as (Schema | undefined)[];
  const properties: Schema = {};
  for (const branch of branches) {
    for (const [name, shape] of Object.entries(branch?.properties ?? {})) {
      const isDifferent = Object.hasOwn(properties, name) && JSON.stringify(properties[name]) !== JSON.stringify(shape);
      properties[name] = isDifferent && branch !== schema ? { anyOf: [properties[name], shape] } : shape;
    }
  }
  return withItems({ ...schema, properties, type: 'object' }) as Schema;
}

/** They also refuse an array that does not say what it holds. */
function withItems(value: unknown): unknown {
  if (typeof value !== 'object' || !value) return value;
  if (Array.isArray(value)) return value.map(withItems);
  const schema = Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withItems(inner)]));
  return [schema.type].flat().includes('array') ? { items: {}, ...schema } : schema;
}
