/** What word processors, web pages and Windows do to a line of TOML. The parser's own words name none of them. */
const mishaps: [RegExp, string][] = [
  [/\r./s, 'A line ends in CR alone. Save the file with LF or CRLF line endings.'],
  [/^\s*```/, 'Remove the lines of backticks around the text.'],
  [/[\u2018-\u201f]/, 'The line has curly quotation marks. Use straight ones.'],
  [/[\u00a0\u2000-\u200b\u202f\u3000]/, 'The line has a no-break or other unusual space. Use a plain one.'],
  [/"(?:[A-Za-z]:|\.{1,2}|~)\\[^\\]/, "Put a path with backslashes in single quotation marks: 'C:\\Users'."],
];

export const adviceFor = (line: string) => mishaps.find(([sign]) => sign.test(line))?.[1];
