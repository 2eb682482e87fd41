import { matchesKey } from '@earendil-works/pi-tui';
import type { Screen } from '../terminal/screen';
import { bold, dim, magenta } from '../terminal/style';
import { paragraph, safeText } from '../terminal/text';
import { type Choice, Menu } from './menu';

export interface Offer<Value> {
  title: string;
  /** The item that `body` shows. */
  itemId?: string;
  body?(width: number): Iterable<string>;
  choices: Choice<Value>[];
}

interface Waiting extends Offer<unknown> {
  menu: Menu<unknown>;
  choose(value: unknown): void;
  /** The body's rows at this width, or none once it has been printed for being too tall. */
  laidOut?: { width: number; rows: string[] } | 'printed';
  isAimedAt?: boolean;
}

const pauseMs = {
  /** Longer than it takes to notice that something has appeared. */
  beforeSelecting: 600,
  /** Shorter than a hand needs, and longer than an unmarked paste that holds both keys. */
  beforeConfirming: 80,
};

/**
 * What Reins asks unprompted, shown above the composer, which keeps the keys. Nothing is selected at first, and no
 * letter, digit or paste selects. It takes ↓ and then Enter, at a time when both would mean nothing to the composer:
 * it is empty, or Ctrl+X has set it aside, and there has been a pause since the request appeared and since the last key.
 */
export class Requests {
  #waiting: Waiting[] = [];
  #shown: Waiting | undefined;
  /** What the keys may do by now. */
  #allowed: 'nothing' | 'select' | 'confirm' = 'nothing';
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly screen: Screen) {}

  get current(): Offer<unknown> | undefined {
    return this.#waiting[0];
  }

  get hasKeys(): boolean {
    const [first] = this.#waiting;
    return first !== undefined && (first.isAimedAt === true || first.menu.index >= 0);
  }

  /** Rejects if the signal withdraws it. */
  offer<Value>(offer: Offer<Value>, signal: AbortSignal): Promise<Value> {
    signal.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<Value>();
    const waiting: Waiting = { ...offer, menu: new Menu(offer.choices, -1), choose: resolve as Waiting['choose'] };
    const withdraw = () => reject(signal.reason);
    signal.addEventListener('abort', withdraw);
    this.#waiting.push(waiting);
    this.screen.callUser();
    this.screen.requestRender();
    return promise.finally(() => {
      signal.removeEventListener('abort', withdraw);
      this.#waiting = this.#waiting.filter((other) => other !== waiting);
      this.screen.requestRender();
    });
  }

  /** Returns whether the key was for the request. Any other key takes the selection away. */
  press(key: string, hasDraft: boolean): boolean {
    const [first] = this.#waiting;
    if (!first) return false;
    const { menu } = first;
    const isReady = this.#allowed !== 'nothing' && first === this.#shown;
    if (matchesKey(key, 'ctrl+x')) {
      first.isAimedAt = true;
      return true;
    }
    if (menu.selected && this.#allowed === 'confirm' && matchesKey(key, 'enter')) {
      first.choose(menu.selected.value);
      return true;
    }
    if (menu.selected && menu.move(key)) return true;
    if (matchesKey(key, 'down') && (!hasDraft || first.isAimedAt)) {
      if (!isReady) return true;
      menu.index = 0;
      this.#allowAfter(pauseMs.beforeConfirming, 'confirm');
      return true;
    }
    const leaves = this.hasKeys && (matchesKey(key, 'escape') || matchesKey(key, 'enter'));
    this.unsettle();
    return leaves;
  }

  /** The keys are, or may still be, meant for something else. */
  unsettle(): void {
    const [first] = this.#waiting;
    if (!first) return;
    [first.menu.index, first.isAimedAt, this.#allowed] = [-1, false, 'nothing'];
    this.#allowAfter(pauseMs.beforeSelecting, 'select');
  }

  /** The screen has been cleared. */
  layOutAnew(): void {
    for (const waiting of this.#waiting) waiting.laidOut = undefined;
  }

  render(width: number, room: number, hasDraft: boolean): string[] {
    const [first] = this.#waiting;
    if (!first) return [];
    const { menu, title } = first;
    const count = this.#waiting.length > 1 ? ` (1 of ${this.#waiting.length})` : '';
    const head = ['', ...paragraph(`${magenta('?')} `, safeText(title) + count, width, bold)];
    const choices = ['', ...menu.render(width)];
    const body = this.#body(first, width, room - head.length - choices.length - 1);
    if (first !== this.#shown || (first.laidOut === 'printed' && this.screen.isPrinting)) this.unsettle();
    this.#shown = first;
    const select = `${hasDraft && !this.hasKeys ? 'Ctrl+X, ' : ''}↓ then Enter to choose`;
    const hint = { nothing: '…', select, confirm: 'Enter confirms · Esc goes back' }[this.#allowed];
    return [...head, ...body, ...choices, dim(`  ${hint}`)];
  }

  #allowAfter(ms: number, allowed: 'select' | 'confirm'): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#allowed = allowed;
      this.screen.requestRender();
    }, ms);
  }

  /** One that does not fit goes to the scrollback, where all of it can be read. */
  #body(waiting: Waiting, width: number, room: number): string[] {
    if (!waiting.body) return [];
    if (waiting.laidOut !== 'printed' && waiting.laidOut?.width !== width) {
      const rows: string[] = [];
      for (const row of waiting.body(width)) if (rows.push(row) > this.screen.height) break;
      waiting.laidOut = { width, rows };
    }
    if (waiting.laidOut !== 'printed') {
      if (waiting.laidOut.rows.length <= room) return waiting.laidOut.rows;
      waiting.laidOut = 'printed';
      this.screen.print(['']);
      this.screen.print(waiting.body(width));
    }
    return paragraph('  ', 'It is too long for the screen. Scroll up to read all of it.', width, magenta);
  }
}
