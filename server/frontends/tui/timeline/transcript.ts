import { counted } from '../../../client/change-words';
import { hasAnswer, isQuietRead, isShown, readsSummary } from '../../../client/item-summaries';
import type { Item, ItemOf } from '../../../protocol/items';
import type { Turn } from '../../../protocol/threads';
import type { Screen } from '../terminal/screen';
import { dim, magenta, plain, red } from '../terminal/style';
import { paragraph, safeText } from '../terminal/text';
import { itemRows, type Look, remarkRows } from './item-rows';
import { MarkdownStream } from './markdown';

/** So many of a thread's items are printed when it is opened, and so many can be shown in full later. */
const recentItems = 200;

const tones = {
  info: [dim('●'), plain],
  quiet: [' ', dim],
  warning: [magenta('!'), plain],
  error: [red('✗'), red],
} as const;

/** Prints each item of a timeline once, when it is final. A frame's work depends only on the items that are not. */
export class Transcript {
  #turns: readonly Turn[] = [];
  #cwd = '';
  /** The first item that has not been looked at. */
  #next = { turn: 0, item: 0 };
  /** The places, in that turn, of the items that have been looked at and not printed. */
  #open: number[] = [];
  #reads: ItemOf<'commandExecution'>[] = [];
  #answer: { stream: MarkdownStream; id: string; printedOf: string } | undefined;
  #shortened: Item[][] = [];
  /** An item is a new object whenever it changes. */
  readonly #liveRows = new WeakMap<Item, { width: number; rows: string[] }>();

  constructor(private readonly screen: Screen) {}

  /** Starts over, near the end of a timeline. */
  show(turns: readonly Turn[], cwd: string, itemCount = recentItems): void {
    [this.#cwd, this.#open, this.#reads, this.#answer, this.#shortened] = [cwd, [], [], undefined, []];
    const earlier = Math.max(0, turns.reduce((sum, { items }) => sum + items.length, 0) - itemCount);
    this.#next = { turn: 0, item: earlier };
    for (const { items } of turns) {
      if (earlier === 0 || this.#next.item < items.length) break;
      this.#next = { turn: this.#next.turn + 1, item: this.#next.item - items.length };
    }
    if (earlier > 0) this.note(`… ${counted(earlier, 'earlier item')}`, 'quiet');
    this.update(turns);
  }

  update(turns: readonly Turn[]): void {
    this.#turns = turns;
    for (let turn = turns[this.#next.turn]; turn; turn = turns[this.#next.turn]) {
      const { items, status } = turn;
      while (this.#next.item < items.length) this.#open.push(this.#next.item++);
      // A command may run on while others finish, but nothing comes between the lines of an answer.
      let isHeld = false;
      this.#open = this.#open.filter((place) => {
        const item = items[place] as Item;
        const isFinal = item.completedAtMs !== null || status !== 'inProgress';
        if (isHeld) return true;
        if (item.type === 'agentMessage') this.#printAnswer(item, isFinal);
        else if (isFinal) this.#printItem(item);
        isHeld = item.type === 'agentMessage' && !isFinal;
        return !isFinal;
      });
      if (status === 'inProgress') return;
      this.#printEnd(turn);
      this.#next = { turn: this.#next.turn + 1, item: 0 };
    }
  }

  /** What is under way, apart from the item that the user is being asked about. */
  liveRows(askedAbout: string | undefined): string[] {
    const items = this.#turns[this.#next.turn]?.items ?? [];
    const rows = this.#open.flatMap((place) => {
      const item = items[place] as Item;
      return item.id !== askedAbout && isShown(item) ? this.#rowsWhileOpen(item) : [];
    });
    return [...this.#readRows(), ...rows];
  }

  note(text: string, tone: keyof typeof tones = 'info'): void {
    const [mark, style] = tones[tone];
    this.print(['', ...paragraph(`${mark} `, safeText(text), this.screen.width, style)]);
  }

  print(rows: Iterable<string>): void {
    if (this.#reads.length > 0) {
      this.screen.print(this.#readRows());
      this.#remember(this.#reads);
      this.#reads = [];
    }
    this.screen.print(rows);
  }

  /** Prints in full the latest of what was shortened, and next time the one before. */
  expand(): void {
    const items = this.#shortened.pop();
    if (!items) this.note('Nothing more was shortened.', 'quiet');
    for (const item of items ?? []) this.screen.print(itemRows(item, this.#look));
  }

  get #look(): Look {
    return { width: this.screen.width, cwd: this.#cwd };
  }

  #remember(items: Item[]): void {
    if (this.#shortened.at(-1) !== items) this.#shortened = [...this.#shortened.slice(-recentItems), items];
  }

  #readRows(): string[] {
    return this.#reads.length > 0 ? ['', ...remarkRows(readsSummary(this.#reads), this.screen.width)] : [];
  }

  #rowsWhileOpen(item: Item): string[] {
    const { width } = this.screen;
    const known = this.#liveRows.get(item);
    if (known?.width === width) return known.rows;
    if (item.type === 'agentMessage' && item.id !== this.#answer?.id) return [];
    const rows =
      item.type === 'agentMessage'
        ? (this.#answer?.stream.tail(item.text, width) ?? [])
        : [...itemRows(item, { ...this.#look, onCut: () => '' })];
    this.#liveRows.set(item, { width, rows });
    return rows;
  }

  #printItem(item: Item): void {
    if (!isShown(item) || item.type === 'reasoning') return;
    if (item.type === 'commandExecution' && item.source !== 'userShell' && isQuietRead(item)) {
      if (this.#reads.push(item) >= recentItems) this.print([]);
      return;
    }
    const alone = [item];
    const onCut = () => {
      this.#remember(alone);
      return ' (Ctrl+O)';
    };
    this.print(itemRows(item, { ...this.#look, onCut }));
  }

  #printAnswer({ id, text }: ItemOf<'agentMessage'>, isFinal: boolean): void {
    if (isFinal && this.#answer && !text.startsWith(this.#answer.printedOf)) {
      this.note('That answer broke off, and has been taken back.', 'quiet');
      this.#answer = undefined;
    }
    const answer = this.#answer ?? { stream: new MarkdownStream(), id, printedOf: '' };
    const rows = answer.stream.advance(text, this.screen.width, isFinal);
    this.#answer = isFinal ? undefined : answer;
    if (!text) return;
    // A whole message can be laid out as it is printed. The tail of a growing one depends on what has been.
    const final = isFinal ? undefined : [...rows];
    if (final?.length === 0) return;
    answer.printedOf = text;
    this.print(final ?? rows);
  }

  #printEnd(turn: Turn): void {
    const { status, error } = turn;
    const kind = error?.codexErrorInfo;
    const cure = kind === 'unauthorized' ? '\nRun "reins login".' : kind === 'modelNotFound' ? '\nTry /model.' : '';
    if (status === 'failed') this.note(`${error?.message ?? 'The turn failed.'}${cure}`, 'error');
    else if (status === 'interrupted') this.note(`Stopped. ${error?.message ?? ''}`, 'warning');
    else if (hasAnswer(turn)) this.print([]);
    else this.note('The model gave no answer.', 'warning');
  }
}
