import { type AutocompleteProvider, CURSOR_MARKER, Editor, renderFakeCursor } from '@earendil-works/pi-tui';
import { plainOutput } from '../../../client/display';
import { pasteStart } from '../terminal/paste-guard';
import type { Screen } from '../terminal/screen';
import { accent, bold, dim, magenta } from '../terminal/style';
import { clip } from '../terminal/text';

/** The library would turn a tab into spaces, which spoils a pasted Makefile. This is no character, so no text has it. */
const tab = '\ufdd0';
const forEditor = (text: string) =>
  plainOutput(text.replace(/\r\n?/g, '\n'))
    .replaceAll('\t', tab)
    .replace(/(?!\n)\p{Cc}/gu, '');
const fromEditor = (text: string) => text.replaceAll(tab, '\t');

/** A pasted Markdown image is no command. */
export const shellCommandIn = (text: string) => /^!(?!\[)(.*)$/s.exec(text)?.[1]?.trim();

const selected = (text: string) => accent(bold(text));
const selectList = {
  selectedPrefix: selected,
  selectedText: selected,
  description: dim,
  scrollInfo: dim,
  noMatch: dim,
};

export class Composer {
  readonly #editor: Editor;

  constructor(screen: Screen, completions: AutocompleteProvider, submit: (text: string) => void) {
    this.#editor = new Editor(screen, { borderColor: dim, selectList }, { paddingX: 2, autocompleteMaxVisible: 8 });
    this.#editor.setAutocompleteProvider(completions);
    this.#editor.onSubmit = (text) => {
      if (!text) return;
      this.#editor.addToHistory(text);
      submit(fromEditor(text));
    };
  }

  get text(): string {
    return fromEditor(this.#editor.getExpandedText());
  }

  get isEmpty(): boolean {
    return this.#editor.getText() === '';
  }

  get isShellCommand(): boolean {
    return shellCommandIn(this.#editor.getText().trimStart()) !== undefined;
  }

  get awaitsFileName(): boolean {
    return /(?:^|\s)@$/.test(this.#editor.getText().slice(-2));
  }

  get isSuggesting(): boolean {
    return this.#editor.isShowingAutocomplete();
  }

  press(key: string): void {
    const isPaste = key.startsWith(pasteStart);
    this.#editor.handleInput(isPaste ? key.replaceAll('\t', tab) : key);
  }

  remember(text: string): void {
    this.#editor.addToHistory(forEditor(text));
  }

  /** The draft stays in the history. */
  clear(): void {
    this.remember(this.text);
    this.#editor.setText('');
  }

  /** Puts text back, in front of what has been typed since. */
  restore(text: string): void {
    this.#editor.setText(forEditor([text, this.text].filter(Boolean).join('\n')));
  }

  render(width: number, placeholder: string, hasKeys: boolean): string[] {
    const colour = this.isShellCommand ? magenta : undefined;
    this.#editor.borderColor = colour ?? dim;
    this.#editor.focused = true;
    const rows = this.#editor.render(width).map((row) => row.replaceAll(tab, '⇥'));
    const first = this.isEmpty ? CURSOR_MARKER + dim(clip(placeholder, width - 2)) : rows[1]?.slice(2);
    rows[1] = `${(hasKeys ? (colour ?? accent) : dim)('›')} ${first}`;
    if (hasKeys) return rows;
    const [cursorStart = '', cursorEnd = ''] = renderFakeCursor('\n').split('\n');
    return rows.map((row) =>
      row
        .replace(CURSOR_MARKER + cursorStart, '')
        .replace(cursorEnd, '')
        .replace(CURSOR_MARKER, ''),
    );
  }
}
