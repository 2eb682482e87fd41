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
  const input = given.map((part) => screenInput(part, cwd, secrecy));
  const content = readParts(input, cwd, secrecy);
  const preview = shorten(wordsOf({ content: input }).trim() || input.map(labelOf).join(', '), previewLength);
  return {
    content: input,
    clientId: clientUserMessageId ?? null,
    message: { type: 'message', role: 'user', kind: 'input', content },
    preview,
  };
}

/** A part may name a file, so the sizes are added up as each is read. */
function readParts(input: UserInput[], cwd: string, secrecy: Secrecy): Part[] {
  checkSize(input.length, limits.inputParts, 'parts');
  checkSize(input.filter(({ type }) => type === 'image' || type === 'localImage').length, limits.inputImages, 'images');
  let chars = input.reduce((sum, part) => sum + (part.type === 'text' ? part.text.length : 0), 0);
  let imageBytes = 0;
  return input.map((given) => {
    let part: Part;
    try {
      part = toPart(given, cwd, secrecy);
    } catch (error) {
      throw invalidRequest(`${'path' in given ? given.path : 'The image'}: ${messageOf(error)}`);
    }
    if (given.type !== 'text') chars += part.text?.length ?? 0;
    imageBytes += Buffer.byteLength(part.image_url?.replace(/^data:[^,]*,/, '') ?? '', 'base64');
    checkSize(chars, limits.inputChars, 'characters', { max_chars: limits.inputChars, actual_chars: chars });
    checkSize(imageBytes, limits.inputImageBytes, 'bytes of images');
    return part;
  });
}

function checkSize(size: number, limit: number, unit: string, data?: object): void {
  if (size <= limit) return;
  throw new RpcError(errorCodes.invalidParams, `The message has ${size} ${unit}, and the limit is ${limit}.`, {
    input_error_code: 'input_too_large',
    ...data,
  });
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
