// Only the terminal's own palette, and no backgrounds: whoever chose the theme has made these readable.

const code = (on: number, off: number) => (text: string) => text && `\x1b[${on}m${text}\x1b[${off}m`;
export const plain = (text: string) => text;
const colour = (number: number) => (process.env.NO_COLOR ? plain : code(number, 39));

export const bold = code(1, 22);
export const dim = code(2, 22);
export const italic = code(3, 23);
export const underline = code(4, 24);
export const strikethrough = code(9, 29);
export const red = colour(31);
export const green = colour(32);
/** For what needs attention. Yellow cannot be read on white. */
export const magenta = colour(35);
export const accent = colour(36);

export type Style = typeof plain;
