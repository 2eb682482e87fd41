// Text that goes along with a message, such as a selection. On the wire it is a text part that one placeholder covers.
import type { ItemOf, UserInput } from '../protocol/items';
import { limits } from '../protocol/limits';

export interface TextAttachment {
  label: string;
  text: string;
}

export function attachedText({ label, text }: TextAttachment): UserInput {
  const half = limits.attachmentChars / 2;
  const kept =
    text.length > limits.attachmentChars
      ? `${text.slice(0, half)}\n[… ${text.length - 2 * half} characters omitted …]\n${text.slice(-half)}`.toWellFormed()
      : text;
  const whole = `<attached name=${JSON.stringify(label)}>\n${kept}\n</attached>`;
  const byteLength = encodeURIComponent(whole.toWellFormed()).replace(/%../g, '.').length;
  return {
    type: 'text',
    text: whole,
    text_elements: [{ byteRange: { start: 0, end: byteLength }, placeholder: label }],
  };
}

/** What stands for a part on a chip. Nothing for the user's own words. */
export function labelOf(part: UserInput): string | undefined {
  if (part.type !== 'text') return 'name' in part ? part.name : 'Image';
  const [element] = part.text_elements as { placeholder?: unknown }[];
  return part.text.startsWith('<attached ') && typeof element?.placeholder === 'string'
    ? element.placeholder
    : undefined;
}

export const wordsOf = ({ content }: Pick<ItemOf<'userMessage'>, 'content'>) =>
  content.flatMap((part) => (part.type === 'text' && labelOf(part) === undefined ? part.text : [])).join('\n');

export const attachmentsOf = ({ content }: Pick<ItemOf<'userMessage'>, 'content'>) =>
  content.filter((part) => labelOf(part) !== undefined);
