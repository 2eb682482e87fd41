// The message, from the arguments and standard input.
import { once } from 'node:events';
import { existsSync, fstatSync } from 'node:fs';
import { UsageError } from '../../command-line';
import { limits } from '../../protocol/limits';
import { imageInput } from '../cli/images';
import { readStdin } from '../cli/stdin';
import type { Invocation } from './arguments';

const patienceMs = 2000;

export interface InputEvents {
  warn(message: string): void;
  /** Input has come after the wait for it was given up. */
  late(): void;
}

export async function readPrompt({ prompt, wantsStdin }: Invocation, events: InputEvents): Promise<string> {
  const hasStdin = wantsStdin || (!process.stdin.isTTY && (await expectsInput(prompt !== undefined, events)));
  const { text, isExact } = hasStdin ? await readStdin() : { text: '', isExact: true };
  if (!isExact && prompt === undefined) throw new UsageError('The prompt on standard input is not valid UTF-8.');
  if (!isExact) events.warn('Standard input is not valid UTF-8. The bytes that are not have been replaced.');
  if (!(prompt ?? text).trim()) throw new UsageError('There is no prompt. Give it as an argument, or pipe it in.');
  const whole = prompt && text.trim() ? `${prompt}\n\n<stdin>\n${text.replace(/\n$/, '')}\n</stdin>` : (prompt ?? text);
  if (whole.length > limits.inputChars)
    throw new UsageError(`The prompt has ${whole.length} characters, and the limit is ${limits.inputChars}.`);
  return whole;
}

/**
 * A shell's pipe is waited for however slow its writer is, since nothing tells that from an idle one. A socket is what
 * a program such as Node gives every child, mostly without a thought, so beside a prompt it gets only a moment.
 */
async function expectsInput(hasPrompt: boolean, { warn, late }: InputEvents): Promise<boolean> {
  const stirs = once(process.stdin, 'readable', { signal: AbortSignal.timeout(patienceMs) });
  if (await stirs.catch((error) => (error.name === 'AbortError' ? false : Promise.reject(error)))) return true;
  if (!hasPrompt || !fstatSync(0).isSocket()) {
    warn('Waiting for standard input. If none is meant, close it or add </dev/null.');
    return true;
  }
  warn('Standard input is open but silent, so the turn starts without it. To wait for it, add "-" after the prompt.');
  process.stdin.once('data', late).resume();
  return false;
}

export const readImages = ({ image = [], remote }: Invocation) =>
  image.flatMap((name) => (existsSync(name) ? name : name.split(','))).map((name) => imageInput(name, !!remote));
