// As much of PowerShell as rules need. To allow, only a small part of the language is read. To deny, it is read loosely.
import { win32 } from 'node:path';

/** Quotes hold nothing that PowerShell expands, and nothing that cmd.exe acts on, which reads them again for a batch file. */
const word = /^(?:[\w./\\:=+-]+|'[\w ./\\:=+,*?@#~-]+'|"[\w ./\\:=+,*?@#~-]+")$/;
const program = /^(?:[a-z]|\.{1,2}[/\\]\w)/i;

const isLiteral = (text: string) =>
  word.test(text) &&
  // PowerShell splits `-Da.b` and `-a:b`, and a last backslash would escape the quote that it adds.
  !/^-(?!-).*[.:]|\\['"]$/.test(text) &&
  // A network path, though not a web address.
  !/[/\\]{2}/.test(text.replace(/^['"]?https?:\/\//, ''));

/** The commands of a script that only chains programs and literal words with `;` and `|`. Nothing for any other script. */
export function literalCommands(script: string): { words: string[]; source: string }[] | undefined {
  const commands = script.split(/[;|]/).map((source) => ({
    source: source.trim(),
    words: source.match(/(?:'[^']*'|"[^"]*"|[^ ])+/g) ?? [],
  }));
  if (!commands.every(({ words }) => program.test(words[0] ?? '') && words.every(isLiteral))) return undefined;
  return commands.map(({ source, words }) => ({ source, words: words.map((text) => text.replace(/['"]/g, '')) }));
}

/** `C:\Git\GIT.EXE` is `git`. */
export const programName = (path: string) =>
  win32
    .basename(path)
    .toLowerCase()
    .replace(/\.(?:exe|com|cmd|bat|ps1)$/, '');

/** The words, in lower case, of all that could be a command, also in blocks and strings. */
export const looseCommands = (script: string): string[][] =>
  script
    .toLowerCase()
    .replace(/`\r?\n/g, ' ')
    .replace(/[`^'"\u2018-\u201e]/g, '')
    .split(/[;|&(){}\r\n]/)
    .map((command) => command.split(/[\s,]+/).filter(Boolean));
