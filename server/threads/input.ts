import { resolve } from 'node:path';
import { labelOf, wordsOf } from '../client/attachments';
import { shorten } from '../client/display';
import { masked } from '../masking/known-secrets';
import { imagePart, type Message, type Part, textPart } from '../model/history';
import type { Guard } from '../policy/guard';
import { screenInput } from '../policy/screen-input';
import { errorCodes, invalidRequest, messageOf, RpcError } from '../protocol/errors';
import type { UserInput } from '../protocol/items';
import { limits } from '../protocol/limits';
import type { Secrecy } from '../sandbox/secrecy';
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
  { input: given, clientUserMessageId }: { input: UserInput[]; clientUserMessageId?: string | null | undefined },
  cwd: string,
  { secrecy }: Guard,
): Input {
  const texts = given.flatMap((part) => (part.type === 'text' ? part.text : []));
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
  const input = given.map((part) => screenInput(part, cwd, secrecy));
  const content = input.map((part) => {
    try {
      return toPart(part, cwd, secrecy);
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

function toPart(part: UserInput, cwd: string, secrecy: Secrecy): Part {
  switch (part.type) {
    case 'text':
      return textPart(part.text);
    case 'image':
      return imagePart(checkedImageUrl(part.url));
    case 'localImage':
      return imagePart(imageFileUrl(resolve(cwd, part.path)));
    case 'skill':
      return textPart(
        `<skill>\nFollow the skill ${part.name}, from ${resolve(cwd, part.path)}:\n\n${masked(readSkill(resolve(cwd, part.path), secrecy))}\n</skill>`,
      );
    case 'mention':
      return textPart(`[${part.name}](${part.path})`);
  }
}
