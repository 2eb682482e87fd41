import { median } from './measure.mjs';

const rounded = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

/** Gathers the figures of all rounds, and shows their medians as Markdown. */
export class Table {
  #rows = new Map();
  #failures = [];

  /** Figures that only Reins has come last. */
  add(scenario, side, figures) {
    for (const [index, { what, value, unit, target }] of figures.entries()) {
      if (!(value > 0)) throw new Error(`"${what}" came out as ${value}.`);
      const key = `${scenario} ${index}`;
      if (!this.#rows.has(key)) this.#rows.set(key, { scenario, what, unit, target, Reins: [], Codex: [] });
      this.#rows.get(key)[side].push(value);
    }
  }

  addFailure(scenario, side) {
    this.#failures.push(`\n\n${side} failed in \`${scenario}\`.`);
  }

  toString() {
    const rows = [...this.#rows.values()].map(({ scenario, what, unit, target, Reins, Codex }, index, all) => {
      const [ours, theirs] = [median(Reins), median(Codex)];
      const ratio = theirs / ours;
      return {
        Scenario: scenario === all[index - 1]?.scenario ? '' : `\`${scenario}\``,
        What: what,
        Reins: ours && `${rounded(ours)} ${unit}`,
        Codex: theirs && `${rounded(theirs)} ${unit}`,
        'Codex ÷ Reins': ratio && rounded(ratio),
        Target: target && ratio && `${target}, ${ratio >= target ? 'met' : 'missed'}`,
      };
    });
    const columns = Object.keys(rows[0] ?? {})
      .filter((heading) => rows.some((row) => row[heading]))
      .map((heading) => {
        const cells = rows.map((row) => row[heading] || '');
        const width = Math.max(...[heading, ...cells].map(({ length }) => length));
        return [heading, '-'.repeat(width), ...cells].map((cell) => cell.padEnd(width));
      });
    const lines = columns[0]?.map((_, line) => `| ${columns.map((cells) => cells[line]).join(' | ')} |`) ?? [];
    return lines.join('\n') + this.#failures.join('');
  }
}
