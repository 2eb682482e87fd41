/**
 * Each place from `from` to before `to` at which `pattern` starts, in lines or in letters. It is Knuth, Morris and Pratt's
 * search, which takes one pass even where `indexOf` would take one for each place.
 */
export function* occurrences(items: ArrayLike<string>, pattern: ArrayLike<string>, from = 0, to = items.length) {
  const fallback = new Int32Array(pattern.length);
  const advance = (matched: number, item: string | undefined) => {
    let length = matched;
    while (length > 0 && pattern[length] !== item) length = fallback[length - 1] as number;
    return pattern[length] === item ? length + 1 : 0;
  };
  for (let index = 1; index < pattern.length; index++)
    fallback[index] = advance(fallback[index - 1] as number, pattern[index]);

  const end = Math.min(items.length, to + pattern.length - 1);
  for (let [position, matched] = [Math.max(0, from), 0]; position < end; position++) {
    matched = advance(matched, items[position]);
    if (matched === pattern.length) yield position + 1 - matched;
  }
}
