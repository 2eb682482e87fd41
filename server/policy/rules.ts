// The user's prefix rules. A rule is the first words of a command.

import { basename } from 'node:path';
import type { Rules } from '../config/schema';
import { limits } from '../protocol/limits';
import { isBeyondDoubt, isPlainRead } from './plain-reads';
import { looseCommands, programName } from './powershell-syntax';
import { allCommands, type SimpleCommand, tooDeepToCheck } from './shell-syntax';

const wordsOf = (rule: string) => allCommands(rule)[0] ?? [rule];
const startsWith = (words: string[], prefix: string[]) => prefix.every((word, index) => words[index] === word);

/** Every part must match a rule. Inside the sandbox a plain read needs none; outside, it could read anything. */
export function allowedBy(
  rules: Rules | undefined,
  parts: SimpleCommand[] | undefined,
): 'confined' | 'unconfined' | undefined {
  if (!parts?.length) return undefined;
  const matches = (list: string[] | undefined, { words, readsFile }: SimpleCommand) =>
    !readsFile && list?.some((rule) => startsWith(words, wordsOf(rule)));
  if (parts.every((part) => matches(rules?.allow_unsandboxed, part))) return 'unconfined';
  const covered = (part: SimpleCommand) =>
    matches(rules?.allow, part) ||
    matches(rules?.allow_unsandboxed, part) ||
    (isPlainRead([part]) && isBeyondDoubt(part));
  return parts.every(covered) ? 'confined' : undefined;
}

/** Programs that run their arguments. */
const wrappers = new Set(
  'env sudo doas command builtin exec nohup nice time timeout stdbuf setsid xargs find watch npx'.split(' '),
);
const shells = new Set('sh bash zsh dash eval'.split(' '));
const mostStarts = 16;

/**
 * The deny rule that any command in the script matches, also behind a wrapper, a path, options or `bash -c`.
 * Throws if there are such rules, and the script is nested too deeply to tell.
 */
export function deniedBy(rules: Rules | undefined, script: string): string | undefined {
  if (!rules?.deny?.length) return undefined;
  if (process.platform === 'win32') return deniedInPowerShell(rules.deny, script);
  const denials = rules.deny.map((rule) => ({ rule, words: wordsOf(rule) }));
  const programs = new Set([...shells, ...denials.map(({ words: [program = ''] }) => basename(program))]);
  // A substitution in a shell's argument is met twice, so without this list the work would double with each level.
  const depths = new Map([[script, 0]]);
  let room = (limits.shellDepth + 1) * Math.max(script.length, limits.plainCommandChars);
  for (const [text, depth] of depths) {
    room -= text.length;
    if (depth > limits.shellDepth || room < 0) throw tooDeepToCheck();
    for (const words of allCommands(text)) {
      const candidates = wrappers.has(basename(words[0] as string)) ? [...words.keys()] : [0];
      const starts = candidates.filter((index) => programs.has(basename(words[index] as string))).slice(0, mostStarts);
      const match = denials.find((denial) => starts.some((start) => isInstance(words, start, denial.words)));
      if (match) return match.rule;
      const shell = starts.find((start) => shells.has(basename(words[start] as string)));
      const inner = shell === undefined ? '' : scriptIn(words.slice(shell + 1));
      if (inner && !depths.has(inner)) depths.set(inner, depth + 1);
    }
  }
  return undefined;
}

/** Any word may be the program, since there are too many ways to run one. */
function deniedInPowerShell(deny: string[], script: string): string | undefined {
  const commands = looseCommands(script).map((words) => ({ words, names: words.map(programName) }));
  return deny.find((rule) => {
    const [program = '', ...rest] = looseCommands(rule)[0] ?? [];
    const name = programName(program);
    return commands.some(({ words, names }) =>
      names.some((each, start) => each === name && isInstance(words, start, [words[start] as string, ...rest])),
    );
  });
}

/** What follows `-c`. `eval` has no such option, and runs all its words. */
const scriptIn = (args: string[]) =>
  args.slice(args.findIndex((word) => /^-[a-z]+$/.test(word) && word.includes('c')) + 1).join(' ');

/** `git -C sub push` is an instance of `git push`, and `git push origin --force` of `git push --force`. */
function isInstance(words: string[], start: number, [program, ...rest]: string[]): boolean {
  if (basename(words[start] as string) !== basename(program as string)) return false;
  let index = start + 1;
  return rest.every((wanted) => {
    const skippable = () =>
      wanted.startsWith('-') || words[index]?.startsWith('-') || words[index - 1]?.startsWith('-');
    while (index < words.length && words[index] !== wanted && skippable()) index++;
    return words[index++] === wanted;
  });
}

/** A rule of their name alone would allow anything. */
const tooBroad =
  /^(?:python[\d.]*|node|deno|bun|ruby|perl|php|py|rm|del|rd|remove-item|git|ssh|curl|wget|npm|pnpm|yarn|uv|docker)$/;
const windowsRunners = /^(?:cmd|powershell|pwsh|wsl|iex|icm|start|saps|(?:invoke|start)-\w+)$/;
const hasSubcommands = /^(?:git|npm|pnpm|yarn|bun|cargo|go|make|dotnet|mvn|gradle|pip3?|uv|poetry|docker|kubectl|gh)$/;

/** The rule to offer for "Always allow": one that would cover this command, and not much else. */
export function proposeRule(
  parts: SimpleCommand[] | undefined,
  suggested: string[] | undefined,
  confined: boolean,
): string[] | null {
  const needing = parts?.filter((part) => !confined || !isPlainRead([part])) ?? [];
  const words = needing.length === 1 && !needing[0]?.readsFile ? needing[0]?.words : undefined;
  if (!words) return null;
  const [first = '', subcommand = '-'] = words;
  const program = process.platform === 'win32' ? programName(first) : first;
  const runsAnything = wrappers.has(basename(program)) || shells.has(basename(program)) || windowsRunners.test(program);
  const least = runsAnything ? words.length : ['run', 'exec', 'dlx', '-m'].includes(subcommand) ? 3 : 2;
  const narrow = (prefix: string[]) =>
    prefix.length >= least && (prefix.at(-1)?.[0] !== '-' || prefix.length === words.length);
  const ownChoice =
    suggested?.length &&
    startsWith(words, suggested) &&
    (narrow(suggested) || (suggested.length === 1 && !runsAnything && !tooBroad.test(basename(program))));
  if (ownChoice) return suggested;
  const prefix = words.slice(0, least);
  return hasSubcommands.test(program) && narrow(prefix)
    ? prefix
    : words.length > 1 || !(runsAnything || tooBroad.test(basename(program)))
      ? words
      : null;
}
