// How text becomes the words that a search compares, with the full-text index and without it.

/** These scripts put no spaces between words, so each character counts as one. */
const unspaced = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}';
const wordPattern = new RegExp(`[${unspaced}]\\p{M}*|[[\\p{L}\\p{N}\\p{M}]--[${unspaced}]]+`, 'gv');

const accents = /[\u0300-\u036f]/g;

/** No script piles up more, and putting a long run in order takes quadratic time. */
const excessMarks = /(\p{M}{30})\p{M}+/gu;

const fold = (text: string) => text.replace(excessMarks, '$1').normalize('NFD').replace(accents, '').toLowerCase();

/** Without case, accents or punctuation, and with a space on both sides of each. */
export const wordsOf = (text: string) => ` ${fold(text).match(wordPattern)?.join(' ') ?? ''} `;

/**
 * What must all be found, each as a part of `wordsOf` a text. A term is a run of words, such as a path or a phrase in
 * quotes. Its last word may be unfinished, unless it is a single letter, with which too many words begin.
 */
export function termsOf(query: string): string[] {
  const terms = (query.match(/"[^"]*"|[^\s"]+/g) ?? []).map(wordsOf).filter((words) => words.trim());
  return [...new Set(terms.map((words) => (/ . $/u.test(words) ? words : words.trimEnd())))];
}

export interface Snippet {
  before: string;
  match: string;
  after: string;
}

const context = { before: 24, after: 120 };
const oneLine = (text: string) => text.replace(/\s+/g, ' ').toWellFormed();

/** The first place of a term in a text, given that text's `words`. */
export function snippetOf(text: string, words: string, term: string): Snippet | null {
  const at = words.indexOf(term);
  if (at < 0) return null;
  const first = words.slice(0, at).split(' ').length - 1;
  const all = [...text.matchAll(wordPattern)].filter(([word]) => word.replace(accents, ''));
  const found = all.slice(first, first + term.trim().split(' ').length);
  const [start, last] = [found[0]?.index, found.at(-1)];
  if (start === undefined || !last) return null;
  const end = last.index + last[0].length;
  const line = text.slice(text.lastIndexOf('\n', start) + 1, start);
  const before = line.length > context.before ? `…${line.slice(-context.before).replace(/^\S*\s/, '')}` : line;
  return {
    before: oneLine(before).trimStart(),
    match: oneLine(text.slice(start, end)),
    after: oneLine(text.slice(end, end + context.after).replace(/\n.*/s, '')).trimEnd(),
  };
}
