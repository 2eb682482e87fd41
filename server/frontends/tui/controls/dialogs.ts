import { Input, matchesKey } from '@earendil-works/pi-tui';
import { messageOf } from '../../../protocol/errors';
import type { Screen } from '../terminal/screen';
import { bold, dim } from '../terminal/style';
import { clip, oneLine, paragraph, safeText } from '../terminal/text';
import { type Choice, Menu } from './menu';

interface Dialog {
  title: string;
  hint: string;
  rows(width: number): string[];
  press(key: string): void;
  cancel(): void;
}

/** Thrown where the user leaves a dialog, which ends the whole chain of them. */
export class Cancelled extends Error {}

/** What takes the composer's place for a moment. Only the user's own action opens one. */
export class Dialogs {
  #open: Dialog | undefined;

  constructor(private readonly screen: Screen) {}

  get isOpen(): boolean {
    return this.#open !== undefined;
  }

  pick<Value>(title: string, choices: Choice<Value>[], current?: Value): Promise<Value> {
    const menu = new Menu(
      choices,
      Math.max(
        0,
        choices.findIndex(({ value }) => value === current),
      ),
    );
    return this.#show(title, 'Enter picks', (done) => ({
      rows: (width) => menu.render(width, this.#mostChoices),
      press: (key) => (matchesKey(key, 'enter') && menu.selected ? done(menu.selected.value) : menu.move(key)),
    }));
  }

  search<Value>(title: string, find: (query: string) => Promise<Choice<Value>[]>, query = ''): Promise<Value> {
    const input = textInput(query, 'Type to search');
    let menu = new Menu<Value>([]);
    let [shownQuery, emptyText] = [undefined as string | undefined, 'Looking…'];
    const refresh = async (wanted: string) => {
      const found = await find(wanted).catch(messageOf);
      if (wanted !== input.getValue()) return;
      [shownQuery, emptyText] = [wanted, typeof found === 'string' ? oneLine(found) : 'Nothing found.'];
      menu = new Menu(typeof found === 'string' ? [] : found);
      this.screen.requestRender();
    };
    void refresh(query);
    return this.#show(title, 'Enter picks', (done) => ({
      rows: (width) => [
        ...input.render(width),
        ...(menu.choices.length > 0 ? menu.render(width, this.#mostChoices) : [clip(dim(`  ${emptyText}`), width)]),
      ],
      press(key) {
        const before = input.getValue();
        if (matchesKey(key, 'enter')) return shownQuery === before && menu.selected && done(menu.selected.value);
        if (!menu.move(key)) input.handleInput(key);
        return input.getValue() !== before && refresh(input.getValue());
      },
    }));
  }

  /** `objection` says what is wrong with an answer, if anything is. */
  ask(title: string, initial = '', objection: (text: string) => string | undefined = () => undefined): Promise<string> {
    const input = textInput(initial, '');
    let problem: string | undefined;
    return this.#show(title, 'Enter answers', (done) => ({
      rows: (width) => [...input.render(width), ...(problem ? paragraph('  ', safeText(problem), width) : [])],
      press(key) {
        if (!matchesKey(key, 'enter')) return input.handleInput(key);
        problem = objection(input.getValue());
        if (!problem) done(input.getValue());
      },
    }));
  }

  cancel(): void {
    this.#open?.cancel();
  }

  press(key: string): void {
    if (matchesKey(key, 'escape')) this.cancel();
    else this.#open?.press(key);
  }

  render(width: number): string[] {
    if (!this.#open) return [];
    const { title, rows, hint } = this.#open;
    const [heading = '', ...more] = safeText(title).split('\n');
    return [
      dim('─'.repeat(width)),
      ...paragraph('  ', heading, width, bold),
      ...more.flatMap((line) => paragraph('  ', line, width)),
      '',
      ...rows(width),
      dim('─'.repeat(width)),
      dim(`  ${hint} · Esc goes back`),
    ];
  }

  get #mostChoices(): number {
    return Math.max(3, Math.min(10, this.screen.height - 12));
  }

  #show<Value>(title: string, hint: string, make: (done: (value: Value) => void) => Pick<Dialog, 'rows' | 'press'>) {
    this.cancel();
    const { promise, resolve, reject } = Promise.withResolvers<Value>();
    const closing = (settle: () => void) => {
      this.#open = undefined;
      this.screen.requestRender();
      settle();
    };
    const cancel = () => closing(() => reject(new Cancelled()));
    this.#open = { title, hint, cancel, ...make((value) => closing(() => resolve(value))) };
    this.screen.requestRender();
    return promise;
  }
}

function textInput(initial: string, placeholder: string): Input {
  const input = new Input({ prompt: '  ', placeholder, placeholderStyle: dim });
  input.focused = true;
  for (const character of oneLine(initial)) input.handleInput(character);
  return input;
}
