import {
  type Command,
  forEachChild,
  parse,
  type Redirection,
  type Statement,
  type SyntaxNode,
  type Word,
} from 'unbash';
import { limits } from '../protocol/limits';
import { literalCommands } from './powershell-syntax';

/** A program and its arguments, with nothing in them that the shell would substitute. */
export interface SimpleCommand {
  words: string[];
  source: string;
  /** It has a `<` redirection. */
  readsFile: boolean;
}

/**
 * The commands of a script that only chains simple commands with `&&`, `||`, `;` and `|`. Nothing for any other script:
 * one with a substitution, an assignment, a redirection that could write, a compound command or a syntax error.
 */
export function simpleCommands(script: string): SimpleCommand[] | undefined {
  if (script.length > limits.plainCommandChars) return undefined;
  if (process.platform === 'win32')
    return literalCommands(script)?.map((command) => ({ ...command, readsFile: false }));
  const { commands: statements, errors } = parse(script);
  if (errors?.length || statements.some(({ background }) => background)) return undefined;
  const nodes = statements.flatMap(({ command }) => flatten(command));
  if (!nodes.every(isSimple)) return undefined;
  return nodes.map(({ name, args, redirects, pos, end }) => ({
    words: [name as Word, ...(args as Word[])].map(({ value }) => value),
    source: script.slice(pos, end),
    readsFile: redirects.some(({ operator }) => operator === '<'),
  }));
}

export const tooDeepToCheck = () =>
  new Error("The command is nested too deeply to be checked against the user's deny rules. Write it more simply.");

/**
 * The words of every command in a script, in substitutions, loops and functions too, as far as it parses.
 * Throws if the parser has left out what is nested too deeply, since the shell would still run that.
 */
export function allCommands(script: string): string[][] {
  const found: string[][] = [];
  const pending: SyntaxNode[] = [parse(script)];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.type === 'Script' && node.errors?.some(({ message }) => message.endsWith('nesting depth exceeded')))
      throw tooDeepToCheck();
    if (node.type === 'Command' && node.name)
      found.push([node.name, ...node.args].map((word) => (word.type === 'Word' ? word.value : word.text)));
    forEachChild(node, (child) => void pending.push(child));
  }
  return found;
}

type Node = Statement['command'];

const flatten = (node: Node): Node[] =>
  node.type === 'AndOr' || node.type === 'Pipeline' ? node.commands.flatMap(flatten) : [node];

function isSimple(node: Node): node is Command {
  return (
    node.type === 'Command' &&
    node.name !== undefined &&
    node.prefix.length === 0 &&
    [node.name, ...node.args].every((word) => word.type === 'Word' && isLiteral(word)) &&
    node.redirects.every(isHarmless)
  );
}

type Quoting = Pick<Word, 'parts'>;

function isLiteral(word: Quoting): boolean {
  return (word.parts ?? []).every(
    (part) =>
      ['Literal', 'SingleQuoted', 'Glob', 'DoubleQuoted', 'BraceExpansion'].includes(part.type) &&
      isLiteral(part as Quoting),
  );
}

function isHarmless(redirection: Redirection): boolean {
  if (redirection.type !== 'Redirect' || redirection.descriptor?.type === 'FileDescriptorVariable') return false;
  const { operator, target } = redirection;
  if (!target || !isLiteral(target)) return false;
  if (operator === '<') return !target.value.startsWith('/dev/');
  return operator === '>&' ? /^[12]$/.test(target.value) : target.value === '/dev/null';
}
