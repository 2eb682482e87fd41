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

/** Providers refuse a schema that is not an object with properties. */
export const objectSchema = ({ $schema: _, ...schema }: Record<string, unknown>) => ({
  properties: {},
  ...schema,
  type: 'object',
});
