import type { DiffLine } from '../../../client/diff-lines';
import { dim, green, plain, red } from '../terminal/style';
import { chop, exactText } from '../terminal/text';

type Line = Omit<DiffLine, 'hunk'>;

const looks = {
  added: { sign: '+', style: green },
  removed: { sign: '-', style: red },
  kept: { sign: ' ', style: plain },
};

export const diffCounts = (added: number, removed: number) =>
  [added > 0 && green(`+${added}`), removed > 0 && red(`-${removed}`)].filter(Boolean).join(' ');

/** The numbers are those of the new file, so a removed line has none. */
export function* diffRows(lines: Line[], width: number): Generator<string> {
  const digits = String(lines.at(-1)?.number ?? 0).length;
  const gutter = (text: string) => `  ${dim(text.padStart(digits))} `;
  for (const [index, { kind, number, text }] of lines.entries()) {
    if (kind === 'gap') {
      if (index > 0) yield gutter('⋮');
      continue;
    }
    const { sign, style } = looks[kind];
    let lead = { number: kind === 'removed' ? '' : String(number), sign };
    for (const row of chop(exactText(text), width - digits - 5)) {
      yield gutter(lead.number) + style(`${lead.sign} ${row}`);
      lead = { number: '', sign: '↪' };
    }
  }
}
