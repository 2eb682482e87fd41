import { shellQuote } from '../client/shell-quote';

/**
 * Codex's TUI splits a command into words and quotes them anew, unless a shell stands around it. It would show
 * `echo a > b` as `echo a '>' b`, in an approval too.
 */
export const needsShellAround = (clientName: string) => clientName === 'codex-tui';

/** A message with each command, of an item or an approval, as the argument of a shell. */
export function withShellAround(message: unknown): unknown {
  if (Array.isArray(message)) return message.map(withShellAround);
  if (message === null || typeof message !== 'object') return message;
  if ('commandActions' in message && 'command' in message && typeof message.command === 'string')
    return { ...message, command: `bash -c ${shellQuote(message.command)}` };
  // What a tool is given is not ours to change.
  if ('arguments' in message) return message;
  return Object.fromEntries(Object.entries(message).map(([key, value]) => [key, withShellAround(value)]));
}
