// Awkward inputs that a run of pieces does not make. Each takes a size, and returns the work to time.
import { applyHunks } from '../../server/changes/apply-hunks';
import { lineEdits } from '../../server/changes/line-diff';
import { replacementHunks } from '../../server/changes/replace-text';
import { parsers, patchFile, readJsonl } from './parsers';

const times = (count: number, make: (index: number) => string) => Array.from({ length: count }, (_, at) => make(at));
const each = (count: number, make: (index: number) => string) => times(count, make).join('');
const patching = (file: string, body: string) => () => patchFile(file, body);
const diffing = (old: string[], fresh: string[]) => () => lineEdits(old, fresh);
const reading = (name: string, text: string) => () => parsers[name].read(text);
const replacing = (file: string, old: string) => () =>
  applyHunks(Buffer.from(file), (lines) => replacementHunks(lines, old, 'b', true));

export const families: Record<string, (n: number) => () => unknown> = {
  'patch: many hunks': (n) =>
    patching(
      each(n, (i) => `a${i}\n}\n`),
      each(n, (i) => `@@\n-a${i}\n+b\n }\n`),
    ),
  'patch: many near matches': (n) =>
    patching(
      each(n, (i) => ` “a${i}” \n`),
      each(n, (i) => `@@\n-"a${i}"\n+b\n`),
    ),
  'patch: anchors over repeated lines': (n) =>
    patching(
      each(n, (i) => `f${i}:\n  x\n`),
      each(n, (i) => `@@ f${i}:\n-  x\n+  y\n`),
    ),
  'patch: anchors over near matches': (n) =>
    patching(
      each(n, (i) => `f${i}:\n  x \n  y\n`),
      each(n, (i) => `@@ f${i}:\n-  x\n+  z\n   y\n`),
    ),
  'patch: starts of lines as anchors': (n) =>
    patching(
      each(n, (i) => `f${i}(a):\n  x${i}\n`),
      each(n, (i) => `@@ f${i}(\n-  x${i}\n+  y\n`),
    ),
  'patch: anchors that open long blocks': (n) => {
    const braces = (i: number) => i.toString(2).replaceAll('0', '{').replaceAll('1', ')');
    return patching(
      each(n, (i) => `${braces(i)}\n  x${i}\n`),
      each(n, (i) => `@@ ${braces(i)}\n-  x${i}\n+  y\n`),
    );
  },
  'patch: two lines in every order': (n) => {
    const block = (i: number) => `#\n${i.toString(2).padStart(16, '0').replace(/./g, '$&\n')}`;
    return patching(
      each(n, block),
      each(n, (i) => `@@\n${block(i).replace(/^(?=.)/gm, ' ')}+a\n`),
    );
  },
  'patch: a pile of accents': (n) => patching(`a${'\u0301\u0316'.repeat(4 * n)}\n`, '-b'),
  'denyRules: shells in substitutions': (n) =>
    reading('denyRules', `${'eval $('.repeat(7)}${'a '.repeat(n)}${')'.repeat(7)}`),
  'denyRules: one long option': (n) => reading('denyRules', `bash -${'c'.repeat(7 * n)}1`),
  'patch: common lines in rare pairs': (n) => {
    const side = Math.ceil(Math.sqrt(n));
    const pair = (i: number) => [`a${i % side}\n`, `b${Math.floor(i / side)}\n`];
    return patching(
      each(n, (i) => pair(i).join('')),
      each(n, (i) => `@@\n ${pair(i).join('-')}`),
    );
  },
  'patch: a context that nearly repeats': (n) => patching('a\n'.repeat(2 * n), `${' a\n'.repeat(n)}-b`),
  'patch: a chain of anchors': (n) => patching('ab\n'.repeat(n + 1), `${'@@ a\n'.repeat(n)}+b`),
  'patch: a deep indent over a long block': (n) =>
    patching(`${' '.repeat(n)}f\n${`${' '.repeat(n + 1)}x\n`}${'\n'.repeat(n)}`, '@@ f\n-x\n+y'),
  'patch: long lines': (n) => patching(`${'a '.repeat(20 * n)}\n`, `-${'a '.repeat(20 * n).trim()}\n+b`),
  'replace: every letter of one line': (n) => replacing('a'.repeat(10 * n), 'a'),
  'replace: every line': (n) => replacing('a\n'.repeat(n), 'a'),
  'replace: a text that nearly repeats': (n) => replacing('a'.repeat(20 * n), `${'a'.repeat(n)}b${'a'.repeat(n)}`),
  'diff: reversed': (n) => diffing(times(n, String), times(n, String).reverse()),
  'diff: few different lines': (n) =>
    diffing(
      times(n, (i) => `${i % 3}`),
      times(n, (i) => `${(i * i) % 5}`),
    ),
  'diff: every other line': (n) =>
    diffing(
      times(n, String),
      times(n, (i) => (i % 2 ? `${i}` : 'x')),
    ),
  'diff: unlike blocks between anchors': (n) =>
    diffing(
      times(n, (i) => (i % 300 ? `a${i % 7}` : `${i}`)),
      times(n, (i) => (i % 300 ? `a${i % 11}` : `${i}`)),
    ),
  'jsonl: one byte at a time': (n) => {
    const chunks = [...Buffer.from(`{"method":"${'é'.repeat(5 * n)}"}\n`)].map((byte) => Buffer.of(byte));
    return () => readJsonl(chunks);
  },
  'frontMatter: many keys': (n) => reading('frontMatter', `description: a\n${each(n / 10, (i) => `k${i}: a\n`)}`),
  'ignoreRules: many rules': (n) =>
    reading(
      'ignoreRules',
      each(4 * n, (i) => `*.a${i}\n`),
    ),
  'markdown: many paragraphs': (n) => reading('markdown', 'Some *words*, and `code`.\n\n'.repeat(n / 4)),
  'markdown: a long list': (n) => reading('markdown', '- [ ] An **item** in a_b\n'.repeat(n / 4)),
  'markdown: an item that runs on': (n) => reading('markdown', '- a\nb'.repeat(n / 2)),
  'markdown: a long table': (n) => reading('markdown', `|a|b|\n|-|-|\n${'| `a` | *b* |\n'.repeat(n / 2)}`),
  'markdown: a wide table of short rows': (n) =>
    reading('markdown', `${'|a'.repeat(n / 8)}|\n${'|-'.repeat(n / 8)}|\n${'a\n'.repeat(n / 8)}`),
  'markdown: a staircase': (n) =>
    reading(
      'markdown',
      each(Math.sqrt(10 * n), (i) => `${'  '.repeat(i)}- a\n`),
    ),
  'markdown: many definitions': (n) =>
    reading(
      'markdown',
      each(n / 8, (i) => `[a${i}]: b\n\n[a${i}]\n\n`),
    ),
};
