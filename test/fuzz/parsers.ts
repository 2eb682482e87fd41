// Each reader of outside text, with the pieces that mean something to it. The property tests and `npm run fuzz` share them.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: they are pieces of shell syntax
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { applyHunks } from '../../server/changes/apply-hunks';
import { PatchError, parsePatch } from '../../server/changes/patch-format';
import { colouredOutput, fenced, plainOutput, revealInvisible, shorten } from '../../server/client/display';
import { isPlainRead } from '../../server/policy/plain-reads';
import { allowedBy, deniedBy, proposeRule } from '../../server/policy/rules';
import { simpleCommands } from '../../server/policy/shell-syntax';
import { limits } from '../../server/protocol/limits';
import { parseHeading } from '../../server/skills/front-matter';
import { snippetOf, termsOf, wordsOf } from '../../server/store/search-words';
import { jsonlServer } from '../../server/transport/jsonl';
import { IgnoreRules } from '../../server/workspace/ignore-rules';
import { lex, lexGrowing } from '../../webview/markdown/lex';
import { fileReference, openable } from '../../webview/markdown/targets';

export interface Parser {
  read(text: string): unknown;
  pieces: string[];
  /** What a text may start with, to get past the first check. */
  openings?: string[];
  /** Whether an error is a refusal, as against a crash. */
  refuses?(error: Error): boolean;
  /** The length up to which growth is measured. */
  longest?: number;
}

const spaced = (pieces: string) => [...pieces.split(' '), ' ', '\n', 'a'];

export const isPatchError = (error: Error) => error instanceof PatchError;

export function patchFile(file: string, body: string) {
  for (const edit of parsePatch(`*** Begin Patch\n*** Update File: f\n${body}\n*** End Patch`))
    if (edit.type === 'update') applyHunks(Buffer.from(file), edit.hunks);
}

/** The peer is left to the collector: it has read everything by the time that this returns. */
export function readJsonl(chunks: Buffer[]) {
  const input = new PassThrough();
  jsonlServer(input, new PassThrough().resume(), () => {});
  for (const chunk of chunks) input.emit('data', chunk);
}

export function ignoredBy(rules: string | Buffer, paths: string[]): string[] {
  const root = mkdtempSync(join(tmpdir(), 'reins-'));
  try {
    writeFileSync(join(root, '.gitignore'), rules);
    return paths.filter(IgnoreRules.above(root).enter(root, '').test());
  } finally {
    rmSync(root, { recursive: true });
  }
}

const rules = { allow: ['npm test'], deny: ['git push', 'rm -rf'] };

export const parsers: Record<string, Parser> = {
  patch: {
    read: (text) => patchFile('a\n b\n\na\n', text),
    pieces: [
      ...spaced('@@ @@\n + - +a\n -a\n \r \ufeff 1 ,'),
      ...[
        ' a\n',
        '@@ a\n',
        '@@ -1',
        '*** End of File\n',
        '*** Add File: b\n',
        '*** Update File: f\n',
        '*** Move to: c\n',
      ],
    ],
    refuses: isPatchError,
  },
  jsonl: {
    read: (text) => readJsonl([Buffer.from(`${text}\n`)]),
    pieces: spaced('{ } [ ] " \\ : , 1 \r \u2028 {"a": "id": null'),
    openings: ['{"id":1,"method":"a","params":'],
    longest: 40_000,
  },
  denyRules: {
    read: (text) => deniedBy(rules, text),
    pieces: [
      ...spaced(
        "( ) $( ${ $(( (( [[ ]] [ { } ` \" ' \\ ; && | < <( <<a\n # = a=( , .. * @( ! $ $' - c ${a:- ${a/ a[ a()",
      ),
      ...['{ ', 'if ', 'case a in ', 'git ', 'rm ', 'eval ', 'env ', 'bash -c ', '-a ', '! ', 'time ', 'coproc '],
    ],
    openings: ['git ', 'bash -', 'echo "', '[[ ', 'echo $((', 'cat <<a\n', 'env '],
    refuses: ({ message }) => message.includes('deny rules'),
    longest: limits.commandBytes,
  },
  plainReads: {
    read(text) {
      const parts = simpleCommands(text);
      return [isPlainRead(parts), allowedBy(rules, parts), proposeRule(parts, undefined, true)];
    },
    pieces: [...spaced('( $( ${ { } [ " \' \\ / ; | && , 1 p - print > $ ` * @('), '-C a ', '--no-pager ', '-e '],
    openings: ["sed -n '", "awk '", 'git ', 'sort -', 'ls '],
    longest: 7990,
  },
  ignoreRules: {
    read: (text) => ignoredBy(text, ['a'.repeat(60), `${'a/'.repeat(30)}c`, 'b.txt', `${'a'.repeat(60)}b.c`]),
    pieces: spaced('* ** / **/ ? [ ] [! - \\ ! # . b *a ( \r [:alpha:] z'),
    longest: 40_000,
  },
  frontMatter: {
    read: (text) => [parseHeading(`---\n${text}\n---\n`, 'a'), parseHeading(text, 'a')],
    pieces: [...spaced('--- [ ] { } " \' | > # &a *a , \t : \\'), ': ', '- ', '? ', 'a: b\n', 'description: '],
    openings: ['description: a\nb: ', 'description: ', 'description: a\n'],
    refuses: ({ message }) => /^(?:its front matter|it must open)/.test(message),
    longest: limits.frontMatterChars,
  },
  display: {
    read: (text) => [
      plainOutput(text),
      colouredOutput(text),
      revealInvisible(text),
      fenced(text, ''),
      shorten(text, 80),
    ],
    pieces: spaced('\x1b \x1b[ \x1b] \x07 \r 0 ; m ! ` \u202e \\ \ud83d'),
    openings: ['\x1b[', '\x1b]'],
  },
  searchWords: {
    read(text) {
      const words = wordsOf(`${text} b`);
      return [snippetOf(`${text} b`, words, ' b '), termsOf(text.slice(0, limits.searchChars))];
    },
    pieces: spaced('" é \u0301 \u0316 漢 ก \u0e48 İ . 1 😀 \ud83d'),
  },
  markdown: {
    read: (text) => [lex(text), lexGrowing(text, { text: '', tokens: [] })],
    pieces: [
      ...spaced('* ** _ __ ~ ~~ ` ``` [ ] ( ) ![ ]( < > <a <!-- | - \\ # & : @ . " $ \t \n\n http:// www. |-|\n [a]:'),
      ...['> ', '- ', '1. ', '  ', '- a\n', '*a ', '[ ] '],
    ],
    openings: ['|a|\n|-|\n', '- ', '> ', '[a](', '# '],
  },
  linkTargets: {
    read: (text) => [openable.test(text), fileReference.test(text)],
    pieces: spaced('/ . : 1 - @'),
  },
};
