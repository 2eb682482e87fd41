// The secrets that this process has come across. They stay in memory, and stay masked after their source has changed.
import { format } from 'node:util';
import { printable } from '../client/display';
import { Mask, placeholderOf, type Secret } from './mask';
import { type Setting, spellingsOf } from './secret-values';

const secrets = new Map<string, Secret>();
/** By value. One value has one placeholder, and one placeholder one value. */
const assigned = new Map<string, string>();
const uses = new Map<string, number>();
let mask: Mask | undefined;

export function learn(settings: Setting[], place?: string): void {
  for (const { name, before, value, after } of settings.flatMap((setting) => spellingsOf(setting, place))) {
    const text = before + value + after;
    if (secrets.has(text)) continue;
    const placeholder = assigned.get(value) ?? nextPlaceholder(name.replace(/[^\w.-]/g, '_'));
    assigned.set(value, placeholder);
    secrets.set(text, { text, shown: before + placeholder + after });
    mask = undefined;
  }
}

function nextPlaceholder(name: string): string {
  const count = (uses.get(name) ?? 0) + 1;
  uses.set(name, count);
  return placeholderOf(count === 1 ? name : `${name}#${count}`);
}

/** Learns what has the name of a secret, at any depth. */
export function learnFields(value: unknown, name = ''): void {
  if (typeof value === 'string') learn([{ name, value }]);
  else if (value && typeof value === 'object')
    for (const [key, inner] of Object.entries(value)) learnFields(inner, key);
}

export const isKnownPlaceholder = (placeholder: string) => [...assigned.values()].includes(placeholder);

export function currentMask(): Mask {
  if (mask) return mask;
  // Masking twice must change nothing. What is part of a variable's name is no secret anyway.
  const shown = [...assigned.values()].join('\n');
  mask = new Mask([...secrets.values()].filter(({ text }) => !shown.includes(text)));
  return mask;
}

export const masked = (text: string) => currentMask().text(text);

/** Clients and providers act on these fields, and they hold no one's output. */
const structural =
  /^(?:type|id|\w+Id|call_id|status|source|phase|role|kind|severity|cwd|path|move_path|file|image_url|imageUrl)$/;
/** A tool's own JSON, in which any field may hold anything. */
const payload = /^(?:arguments|structuredContent)$/;

/** A copy of an item or a message, with its texts masked. */
export function maskedFields<T>(value: T, isPayload = false): T {
  if (typeof value === 'string') return masked(value) as T;
  if (!value || typeof value !== 'object' || currentMask().isEmpty) return value;
  if (Array.isArray(value)) return value.map((each) => maskedFields(each, isPayload)) as T;
  const fields = Object.entries(value).map(([key, inner]) =>
    isPayload
      ? [masked(key), maskedFields(inner, true)]
      : [key, structural.test(key) ? inner : maskedFields(inner, payload.test(key))],
  );
  return Object.fromEntries(fields);
}

/** An error may quote a provider, an MCP server or a line of a file. */
export function withMaskedErrors(work: () => unknown): unknown {
  const rethrow = (error: unknown) => {
    if (error instanceof Error && masked(error.message) !== error.message)
      Object.defineProperty(error, 'message', { value: masked(error.message) });
    throw error;
  };
  try {
    const result = work();
    // The promise itself is returned, as a longer chain would let notifications overtake the response.
    if (result instanceof Promise) result.catch(rethrow).catch(() => {});
    return result;
  } catch (error) {
    return rethrow(error);
  }
}

/** The log is often a terminal, and quotes providers, MCP servers and files. */
export function maskLog(): void {
  const write = console.error;
  console.error = (...parts) => write(masked(printable(format(...parts))));
}
