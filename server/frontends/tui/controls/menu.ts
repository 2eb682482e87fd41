import { matchesKey, visibleWidth } from '@earendil-works/pi-tui';
import { accent, bold, dim, plain } from '../terminal/style';
import { clip, oneLine, paragraph } from '../terminal/text';

export interface Choice<Value> {
  label: string;
  description?: string;
  value: Value;
}

/** Unlike the library's list, it can have no selection, and it shows the selected choice whole at any width. */
export class Menu<Value> {
  constructor(
    readonly choices: Choice<Value>[],
    /** -1 for none. */
    public index = 0,
  ) {}

  get selected(): Choice<Value> | undefined {
    return this.choices[this.index];
  }

  /** Returns whether the key was an arrow. */
  move(key: string): boolean {
    const step = matchesKey(key, 'down') ? 1 : matchesKey(key, 'up') ? -1 : 0;
    if (step !== 0) this.index = (this.index + step + this.choices.length) % this.choices.length;
    return step !== 0;
  }

  render(width: number, mostChoices = 8): string[] {
    const { choices, index } = this;
    const start = Math.max(0, Math.min(index - Math.floor(mostChoices / 2), choices.length - mostChoices));
    const shown = choices.slice(start, start + mostChoices);
    const labelWidths = shown.map(({ label, description }) => (description ? visibleWidth(oneLine(label)) : 0));
    const column = Math.min(Math.max(0, ...labelWidths), Math.floor(width * 0.6));
    const rows = shown.flatMap((choice) => {
      const [label, description] = [oneLine(choice.label), oneLine(choice.description ?? '')];
      const isSelected = choice === this.selected;
      const style = isSelected ? (text: string) => accent(bold(text)) : plain;
      const mark = isSelected ? `${accent('›')} ` : '  ';
      const gap = ' '.repeat(Math.max(0, column - visibleWidth(label)) + 2);
      const row = `${mark}${style(label)}${description && gap}${dim(description)}`;
      if (!isSelected || visibleWidth(row) <= width) return clip(row, width);
      return [
        ...paragraph(mark, label, width, style),
        ...(description ? paragraph('    ', description, width, dim) : []),
      ];
    });
    return shown.length < choices.length ? [...rows, dim(`  ${Math.max(0, index) + 1} of ${choices.length}`)] : rows;
  }
}
