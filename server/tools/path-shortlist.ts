// The scorer is slow, and keeps much about each path that it sees, so it gets only those that are likely to win.

/** How a word is in a path, from the best way to the worst. */
const [atStartOfWord, byStartsOfWords, insideWord, scattered, absent] = [0, 1, 2, 3, 4];
/** One bit for each. */
const mostLetters = 30;

const isPlain = (text: string) => !/[^ -~]/.test(text);
const baseLetter = (letter: string) => letter.normalize('NFKD').replace(/[\u0300-\u036f]/g, '');
const withoutAccents = (text: string) => text.replace(/[^ -~]/g, baseLetter);

const isUpper = (code: number) => code >= 65 && code <= 90;
const isInWord = (code: number) =>
  code >= 97 ? code <= 122 || code > 127 : isUpper(code) || (code >= 48 && code <= 57);

function startsWord(path: string, at: number): boolean {
  if (at === 0) return true;
  const [before, here] = [path.charCodeAt(at - 1), path.charCodeAt(at)];
  return !isInWord(before) || !isInWord(here) || (isUpper(here) && !isUpper(before));
}

function containsInOrder(lower: string, word: string): boolean {
  for (let [index, at] = [0, 0]; index < word.length; index++) {
    at = lower.indexOf(word[index] as string, at) + 1;
    if (at === 0) return false;
  }
  return true;
}

/** Whether each letter starts a word or follows the letter before, as with "uspr" in "userProfile". */
function startsOfWordsTest(word: string): (path: string, lower: string) => boolean {
  const length = Math.min(word.length, mostLetters);
  const places = new Int32Array(256);
  for (let index = 0; index < length; index++) (places[word.charCodeAt(index) & 255] as number) |= 1 << index;
  return (path, lower) => {
    // Bit n says that n letters are matched: anywhere so far, or up to this very place.
    let [soFar, justNow] = [1, 0];
    for (let at = 0; at < lower.length; at++) {
      const fits = (places[lower.charCodeAt(at) & 255] as number) & soFar;
      justNow = (fits && startsWord(path, at) ? fits : fits & justNow) << 1;
      soFar |= justNow;
    }
    return soFar >> length === 1;
  };
}

function wayOf(word: string): (path: string, lower: string) => number {
  const followsStarts = startsOfWordsTest(word);
  return (path, lower) => {
    if (!containsInOrder(lower, word)) return absent;
    const first = lower.indexOf(word);
    for (let at = first; at >= 0; at = lower.indexOf(word, at + 1)) if (startsWord(path, at)) return atStartOfWord;
    return followsStarts(path, lower) ? byStartsOfWords : first >= 0 ? insideWord : scattered;
  };
}

/** The paths that hold each word of the query: first those that hold them best, and of those the shortest. */
function ranked(paths: string[], query: string): string[] {
  const words = withoutAccents(query).toLowerCase().replaceAll('\\', '/').split(' ').filter(Boolean).map(wayOf);
  // The scorer knows of more letters that are alike, so a path with any such is kept as a last resort.
  const lastResort = words.length * absent;
  const rankOf = (path: string) => {
    const isOdd = !isPlain(path);
    const plain = isOdd ? withoutAccents(path) : path;
    const lower = plain.toLowerCase();
    let rank = 0;
    for (const word of words) {
      const way = word(plain, lower);
      if (way === absent) return isOdd && !isPlain(plain) ? lastResort : undefined;
      rank += way;
    }
    return rank;
  };
  const byRankAndLength: string[][][] = [];
  for (const path of paths) {
    const rank = rankOf(path);
    if (rank === undefined) continue;
    byRankAndLength[rank] ??= [];
    byRankAndLength[rank][path.length] ??= [];
    byRankAndLength[rank][path.length]?.push(path);
  }
  return byRankAndLength.flat(2);
}

export class Shortlist {
  #last = { query: '', matches: [] as string[] };

  constructor(private readonly paths: string[]) {}

  for(query: string, count: number): string[] {
    // One more letter can only narrow the search.
    const isNarrower = this.#last.query && query.startsWith(this.#last.query);
    this.#last = { query, matches: ranked(isNarrower ? this.#last.matches : this.paths, query) };
    return this.#last.matches.slice(0, count);
  }
}
