// What every composer understands: slash commands, and the words that call for suggestions.
import type { Params } from '../protocol/methods';

export const commonCommands = {
  new: { name: 'new', description: 'Start a new thread' },
  compact: { name: 'compact', description: 'Shorten the context to a summary' },
  review: { name: 'review', description: 'Review the uncommitted changes, or what you describe' },
  fork: { name: 'fork', description: 'Go on in a copy of this thread' },
  init: { name: 'init', description: 'Write an AGENTS.md for this project' },
  plan: { name: 'plan', description: 'Plan before changing anything' },
  model: { name: 'model', description: 'Pick the model' },
  mode: { name: 'mode', description: 'Pick what Reins may do' },
};

const initPrompt =
  'Study this project and write an AGENTS.md at its root, or bring the one that is there up to date. Keep it to what an agent ' +
  'cannot quickly see for itself: how to build, test and lint, where things are, and the conventions to follow. Check each command that you name.';

export const initMessage = (words: string) => `${initPrompt}\n\n${words}`.trim();

export const reviewTarget = (instructions: string): Params<'review/start'>['target'] =>
  instructions ? { type: 'custom', instructions } : { type: 'uncommittedChanges' };

/** `words` are what follows the name. A path such as /usr/bin has no name. */
export function slashCommandIn(text: string) {
  const [, name, words = ''] = /^\/(\w+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  return { name, words };
}

/** An exact match comes first, so that /mode is not taken for /model. */
export const commandsStartingWith = <Command extends { name: string }>(start: string, commands: Command[]) =>
  commands
    .filter(({ name }) => name.startsWith(start))
    .sort((a, b) => Number(b.name === start) - Number(a.name === start));

export interface Trigger {
  sign: string;
  query: string;
  start: number;
}

export function triggerAt(text: string, caret: number): Trigger | undefined {
  const from = Math.max(0, caret - 200);
  const [, sign, query] =
    (from === 0 && /^(\/)([\w-]*)$/.exec(text.slice(0, caret))) ||
    /(?:^|\s)([@$])([^\s@$]*)$/.exec(text.slice(from, caret)) ||
    [];
  return sign && query !== undefined ? { sign, query, start: caret - query.length - 1 } : undefined;
}
