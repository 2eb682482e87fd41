// Which commands are plainly reads. They run in a read-only sandbox, so a mistake here costs a missed question, never a file.
import { isContained } from '../sandbox/contained';
import type { SimpleCommand } from './shell-syntax';

type Check = (args: string[]) => boolean;

const without =
  (forbidden: RegExp): Check =>
  (args) =>
    !args.some((arg) => forbidden.test(arg));
const only =
  (allowed: RegExp): Check =>
  (args) =>
    args.every((arg) => allowed.test(arg));
const operands = (args: string[]) => args.filter((arg) => !arg.startsWith('-'));

const alwaysReads = new Set(
  `cat tac head tail nl wc cut tr rev column comm paste fold od hexdump strings cmp diff jq grep egrep fgrep
   ls stat du df pwd cd basename dirname realpath readlink which type whoami id uname
   md5sum sha1sum sha256sum cksum echo true false test`.split(/\s+/),
);

const gitReads = new Set(
  'status log diff show blame grep shortlog describe ls-files ls-tree cat-file rev-parse rev-list merge-base show-ref check-ignore'.split(
    ' ',
  ),
);

/** These change things when given a name, and only list without one. */
const gitListings = new Map<string, Check>([
  ['branch', only(/^(?:-[arv]+|--(?:all|list|remotes|verbose|show-current|no-color))$/)],
  ['tag', only(/^(?:-l|-n\d*|--list|--sort=.*)$/)],
  ['remote', only(/^(?:-v|--verbose)$/)],
  ['stash', (args) => args.length === 1 && args[0] === 'list'],
]);

function git([first = '', ...rest]: string[]): boolean {
  if (first === '--no-pager') return git(rest);
  if (first === '-C') return git(rest.slice(1));
  return gitReads.has(first)
    ? without(/^(?:--output|--ext-diff|--open-files|-O)/)(rest)
    : (gitListings.get(first)?.(rest) ?? false);
}

const sedAddress = String.raw`(?:\d+|\$|\+\d+|/(?:[^/\\]|\\.)*/)`;
const sedPrint = new RegExp(String.raw`^(?:${sedAddress}(?:\s*,\s*${sedAddress})?\s*)?[pq=]?$`);

function sed(args: string[]): boolean {
  const scripts = args.includes('-e')
    ? args.filter((_, index) => args[index - 1] === '-e')
    : operands(args).slice(0, 1);
  return (
    only(/^(?:[^-].*|-[nEr]+|-e|--quiet)$/s)(args) &&
    scripts.every((script) => script.split(';').every((part) => sedPrint.test(part.trim())))
  );
}

const conditionalReads = new Map<string, Check>([
  ['git', git],
  ['sed', sed],
  ['rg', without(/^--(?:pre(?:=|$)|hostname-bin)/)],
  ['find', without(/^-(?:exec|ok|delete|fprint|fls)/)],
  ['fd', without(/^(?:--exec|-[a-zA-Z]*[xX])/)],
  ['sort', without(/^(?:--o|--co|-[a-zA-Z]*o)/)],
  ['tree', without(/^-[a-zA-Z]*[oR]/)],
  ['file', without(/^(?:--compile|-[a-zA-Z]*C)/)],
  ['printf', without(/^-v/)],
  ['uniq', (args) => operands(args).length <= 1],
  ['awk', without(/^-[^Fv]|system|getline|[|@]|print[^;}]*>/)],
]);

const quoted = /\\.|'[^']*'|"(?:[^"\\]|\\.)*"/gs;

/**
 * In a container, or beside a command that may write, no read-only sandbox stands behind the judgement. So this leaves out the programs whose arguments can
 * hide a write, and patterns that the shell could turn into options.
 */
export function isBeyondDoubt({ words: [program = '', ...args], source }: SimpleCommand): boolean {
  if (alwaysReads.has(program)) return program !== 'test';
  if (/[*?[{]/.test(source.replace(quoted, ''))) return false;
  if (program === 'uniq') return only(/^-[a-z]+$/)(args);
  return program === 'git' ? !args.includes('grep') : ['sed', 'rg', 'find', 'sort'].includes(program);
}

export function isPlainRead(commands: SimpleCommand[] | undefined): boolean {
  // These names mean other programs there, and no sandbox makes up for a mistake.
  if (process.platform === 'win32') return false;
  if (isContained() && !commands?.every(isBeyondDoubt)) return false;
  return (
    commands?.every(
      ({ words: [program = '', ...args] }) => alwaysReads.has(program) || conditionalReads.get(program)?.(args),
    ) ?? false
  );
}
