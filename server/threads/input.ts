import { resolve } from 'node:path';
import { labelOf, wordsOf } from '../client/attachments';
import { shorten } from '../client/display';
import { imagePart, type Message, type Part, textPart } from '../model/history';
import { errorCodes, invalidRequest, messageOf, RpcError } from '../protocol/errors';
import type { UserInput } from '../protocol/items';
import { limits } from '../protocol/limits';
import { readSkill } from '../skills/skills';
import { checkedImageUrl, imageFileUrl } from '../tools/images';

const previewLength = 200;

/** A user's message, checked, and with its files read as they are at the moment of sending. */
export interface Input {
  content: UserInput[];
  clientId: string | null;
  message: Message;
  preview: string;
}

export function readInput(
  { input, clientUserMessageId }: { input: UserInput[]; clientUserMessageId?: string | null | undefined },
  cwd: string,
): Input {
  const texts = input.flatMap((part) => (part.type === 'text' ? part.text : []));
  const length = texts.reduce((sum, text) => sum + text.length, 0);
  if (length > limits.inputChars) {
    throw new RpcError(
      errorCodes.invalidParams,
      `The message has ${length} characters, and the limit is ${limits.inputChars}.`,
      {
        input_error_code: 'input_too_large',
        max_chars: limits.inputChars,
        actual_chars: length,
      },
    );
  }
  const content = input.map((part) => {
    try {
      return toPart(part, cwd);
    } catch (error) {
      throw invalidRequest(`${'path' in part ? part.path : 'The image'}: ${messageOf(error)}`);
    }
  });
  const preview = shorten(wordsOf({ content: input }).trim() || input.map(labelOf).join(', '), previewLength);
  return {
    content: input,
    clientId: clientUserMessageId ?? null,
    message: { type: 'message', role: 'user', kind: 'input', content },
    preview,
  };
}

function toPart(part: UserInput, cwd: string): Part {
  switch (part.type) {
    case 'text':
      return textPart(part.text);
    case 'image':
      return imagePart(checkedImageUrl(part.url));
    case 'localImage':
      return imagePart(imageFileUrl(resolve(cwd, part.path)));
    case 'skill':
      return textPart(
        `<skill>\nFollow the skill ${part.name}, from ${resolve(cwd, part.path)}:\n\n${readSkill(resolve(cwd, part.path))}\n</skill>`,
      );
    case 'mention':
      return textPart(`[${part.name}](${part.path})`);
  }
}
