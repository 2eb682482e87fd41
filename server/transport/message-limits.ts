// Judges a message by its text, since parsing is what would be slow.
import { tooDeep } from '../protocol/json-depth';
import { limits } from '../protocol/limits';
import type { RequestId } from '../protocol/peer';

export const tooLong = `The message is over the limit of ${limits.messageBytes} bytes.`;

/** Why a server would refuse this JSON, if it would. `envelopeBytes` is for a text that is only a part of a message. */
export function excessOf(json: string, envelopeBytes = 0): string | undefined {
  if (Buffer.byteLength(json) + envelopeBytes > limits.messageBytes) return tooLong;
  let [depth, values] = [0, 1];
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') at = endOfString(json, at);
    else if (character === ']' || character === '}') depth--;
    else if (character === ',' || character === '[' || character === '{') {
      if (character !== ',' && ++depth > limits.jsonDepth) return `The message is ${tooDeep}.`;
      if (++values > limits.jsonValues) return `The message is over the limit of ${limits.jsonValues} values.`;
    }
  }
  return undefined;
}

function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (json[before] === '\\') before--;
    if ((quote - before) % 2 === 1) return quote;
  }
  return json.length;
}

/** So much of each end of a message is enough for `envelopeOf`. */
export const edgeLength = 1024;

const member = String.raw`\s*"\w+"\s*:\s*(?:"(?:[^"\\]|\\.)*"|[\w.+-]+)\s*`;
const leading = new RegExp(String.raw`^\s*\{((?:${member},)*)`);
const trailing = new RegExp(String.raw`((?:,${member})+)\}\s*$`);

/** Whose message it is, from the plain members at its two ends. Libraries write the id at one or the other. */
export function envelopeOf(start: string, end = start): { id: RequestId; isRequest: boolean } | undefined {
  const first = leading.exec(start.slice(0, edgeLength))?.[1] ?? '';
  const last = trailing.exec(end.slice(-edgeLength))?.[1] ?? '';
  try {
    const { id, method } = JSON.parse(`{${first}"":0${last}}`);
    return typeof id === 'string' || typeof id === 'number' ? { id, isRequest: method !== undefined } : undefined;
  } catch {
    return undefined;
  }
}
