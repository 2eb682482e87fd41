// Text from a model or a command, made fit to show.

// biome-ignore lint/suspicious/noControlCharactersInRegex: matching them is the point
const terminalEscapes = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])/g;
const invisible = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Spells out control and direction characters, with which a command could pass for another. */
export const revealInvisible = (text: string) =>
  text.replace(invisible, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);

function asLeftOnScreen(text: string): string {
  if (!text.includes('\r')) return text;
  return text
    .split('\n')
    .map((line) => line.split('\r').findLast((state) => state.replace(terminalEscapes, '')) ?? '')
    .join('\n');
}

/** Output as a terminal would leave it: no escape codes, and only the last state of a progress line. */
export const plainOutput = (output: string) => asLeftOnScreen(output.replace(terminalEscapes, ''));

/** Drops what a terminal or an editor would act on. An escape code is harmless without its first character. */
export const withoutControls = (text: string) => text.replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '');

/** Text from a model, a command or a server, with nothing left that a terminal would act on. */
export const printable = (text: string) => withoutControls(plainOutput(text));

/** Like `plainOutput`, but with the codes that set colours. */
export const colouredOutput = (output: string) =>
  asLeftOnScreen(output.replace(terminalEscapes, (code) => (/^.\[[\d;]*m$/.test(code) ? code : '')));

/** A Markdown code block, whose fence is longer than any run in the text. */
export function fenced(code: string, language: string): string {
  const fence = '`'.repeat((code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2) + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}

export function shorten(text: string, length: number): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return line.length > length ? `${line.slice(0, length - 1)}…` : line;
}
