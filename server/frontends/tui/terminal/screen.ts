import { CURSOR_MARKER, ProcessTerminal, visibleWidth } from '@earendil-works/pi-tui';
import { TuiBase } from '@earendil-works/pi-tui/dist/tui.js';

/** A flood is printed over several frames, between which keys are read. */
const printingMs = 8;
const focusReports = { on: '\x1b[?1004h', off: '\x1b[?1004l', gained: '\x1b[I', lost: '\x1b[O' };

/** The last guard: of all control codes, only those that style text get through. */
const onlyStyles = (line: string) =>
  // biome-ignore lint/suspicious/noControlCharactersInRegex: matching them is the point
  line.replace(/(\x1b\[[\d;]*m)|[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '$1').trimEnd();

const moveBy = (rows: number) => (rows === 0 ? '' : `\x1b[${Math.abs(rows)}${rows < 0 ? 'A' : 'B'}`);

/**
 * What is finished is printed once, and then belongs to the terminal's scrollback. Only the live rows below it are
 * redrawn. The library's own renderer would go through the whole thread at each frame, and erase the scrollback on a resize.
 */
export class Screen extends TuiBase {
  readonly mode = 'regular';
  readonly #queue: Iterator<string>[] = [];
  #live: string[] = [];
  #cursor = { row: 0, col: 0 };
  #drawnWidth = 0;
  #hasFocus = true;

  /** `frame` returns the live rows, and may print. */
  constructor(private readonly frame: () => string[]) {
    super(new ProcessTerminal(), true);
    this.stopped = true;
    this.setSuspendSignalHandler(() => this.suspend());
    this.addInputListener((data) => {
      if (data !== focusReports.gained && data !== focusReports.lost) return undefined;
      this.#hasFocus = data === focusReports.gained;
      return { consume: true };
    });
  }

  get width(): number {
    return this.terminal.columns;
  }

  get height(): number {
    return this.terminal.rows;
  }

  get isPrinting(): boolean {
    return this.#queue.length > 0;
  }

  /** The library forgets a frame that was asked for while it was stopped, and then takes no request for another. */
  override start(): void {
    super.start();
    this.renderNow();
  }

  print(lines: Iterable<string>): void {
    this.#queue.push(lines[Symbol.iterator]());
    this.requestRender();
  }

  /** Rings the bell, if the user is in another window. */
  callUser(): void {
    if (!this.#hasFocus) this.terminal.write('\x07');
  }

  /** Clears what is in view, and leaves the scrollback. */
  wipe(): void {
    this.#queue.length = 0;
    this.#draw([], []);
    this.terminal.clearScreen();
  }

  suspend(): void {
    if (process.platform === 'win32') return;
    this.stop();
    // The whole job, as the terminal would. The call returns when the shell lets us go on.
    process.kill(0, 'SIGTSTP');
    this.start();
  }

  /** Lets the releases of the last keys arrive, which the shell would take for typing. */
  async close(): Promise<void> {
    if (this.stopped) return;
    await this.terminal.drainInput(300, 30);
    this.#draw(this.#takePrinted(), []);
    this.stop();
  }

  protected override afterTerminalStart(): void {
    this.terminal.write(focusReports.on);
  }

  protected override beforeTerminalStop(): void {
    this.#draw([''], []);
    this.terminal.write(focusReports.off);
  }

  protected override getExitRestorePrefix(): string {
    return focusReports.off + super.getExitRestorePrefix();
  }

  protected doRender(): void {
    if (this.stopped) return;
    const live = this.frame().slice(-this.height);
    this.#draw(this.#takePrinted(), this.resolveFakeCursors(live));
    if (this.isPrinting) this.requestRender();
  }

  #takePrinted(): string[] {
    const lines: string[] = [];
    const deadline = performance.now() + printingMs;
    for (let [source] = this.#queue; source && performance.now() < deadline; [source] = this.#queue) {
      const next = source.next();
      if (next.done) this.#queue.shift();
      else lines.push(onlyStyles(next.value));
    }
    return lines;
  }

  /** A terminal that has narrowed has wrapped the rows that were drawn before. */
  #rowsAboveCursor(): number {
    const { row, col } = this.#cursor;
    if (this.width >= this.#drawnWidth) return row;
    const rowsOf = (line: string) => Math.ceil(visibleWidth(line) / this.width) || 1;
    return this.#live.slice(0, row).reduce((sum, line) => sum + rowsOf(line), Math.floor(col / this.width));
  }

  #draw(printed: string[], rows: string[]): void {
    const cursor = this.extractCursorPosition(rows, this.height);
    const live = rows.length > 0 ? rows.map((row) => onlyStyles(row.replaceAll(CURSOR_MARKER, ''))) : [''];
    const isAnew = printed.length > 0 || this.width !== this.#drawnWidth || live.length !== this.#live.length;
    const body = live.map((row, index) => (isAnew || row !== this.#live[index] ? `\x1b[2K${row}\x1b[0m` : ''));
    const top = `${moveBy(-this.#rowsAboveCursor())}\r`;
    // From the second column: some terminals take an erasure of the whole screen as a cue to keep a copy of it.
    const erase = isAnew ? ' \x1b[J\r\x1b[2K' : '';
    this.#cursor = cursor ?? { row: live.length - 1, col: 0 };
    this.#live = live;
    this.#drawnWidth = this.width;
    this.terminal.write(
      [
        `\x1b[?2026h\x1b[?25l${top}${erase}`,
        ...printed.map((line) => `${line}\x1b[0m\r\n`),
        // With wrapping off, a character that is wider than we think cannot upset the count of rows.
        `\x1b[?7l${body.join('\r\n')}\x1b[?7h`,
        `${moveBy(this.#cursor.row - live.length + 1)}\x1b[${this.#cursor.col + 1}G`,
        `${cursor ? '\x1b[?25h' : ''}\x1b[?2026l`,
      ].join(''),
    );
  }
}
