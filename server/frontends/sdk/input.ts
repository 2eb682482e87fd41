import { readFile, stat } from 'node:fs/promises';
import { messageOf } from '../../protocol/errors';
import { limits } from '../../protocol/limits';
import { ReinsError } from './errors';
import type { Input, InputPart } from './options';
import type { UserInputParam } from './protocol';

function checkImageSize(size: number): void {
  if (size > limits.imageBytes) throw new ReinsError(`The image is over the limit of ${limits.imageBytes} bytes.`);
}

/** The server tells the format from the bytes. */
export function dataUrl(bytes: Uint8Array): string {
  checkImageSize(bytes.length);
  return `data:application/octet-stream;base64,${Buffer.from(bytes).toString('base64')}`;
}

/** Files are read here, as the server may be on another machine. */
async function imageUrl(image: string | URL | Uint8Array): Promise<string> {
  if (image instanceof Uint8Array) return dataUrl(image);
  if (/^(?:https?|data):/i.test(String(image))) return String(image);
  try {
    checkImageSize((await stat(image)).size);
    return dataUrl(await readFile(image));
  } catch (cause) {
    throw new ReinsError(`Cannot read ${image}: ${messageOf(cause)}`, { cause });
  }
}

async function readPart(part: InputPart): Promise<UserInputParam> {
  if (typeof part === 'string') return { type: 'text', text: part };
  if (typeof part !== 'object' || !part)
    throw new ReinsError(`A message is made of text and images, and this is ${part}.`);
  return 'image' in part ? { type: 'image', url: await imageUrl(part.image) } : part;
}

export const readInput = (input: Input) => Promise.all([input].flat().map(readPart));
