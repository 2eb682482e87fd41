// A real terminal for any command: tmux, on a socket of its own.
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished } from 'vitest';

export interface TerminalOptions {
  cwd: string;
  env: Record<string, string>;
  columns?: number;
  rows?: number;
}

export type Terminal = Awaited<ReturnType<typeof startTerminal>>;

/** The pane stays after its command has ended, so that its last words can be read. */
export async function startTerminal(command: string[], { cwd, env, columns = 80, rows = 30 }: TerminalOptions) {
  const directory = mkdtempSync(join(tmpdir(), 'terminal-'));
  const [socket, config, log, pasted] = ['socket', 'config', 'log', 'pasted'].map((name) => join(directory, name));
  const options = ['status off', 'remain-on-exit on', 'history-limit 200000', 'escape-time 0', 'extended-keys on'];
  writeFileSync(config, options.map((option) => `set -g ${option}\n`).join(''));
  writeFileSync(log, '');
  const run = { cwd, env, maxBuffer: 2 ** 28 };
  const tmux = async (...args: string[]) =>
    (await promisify(execFile)('tmux', ['-u', '-S', socket, '-f', config, ...args], run)).stdout;
  onTestFinished(async () => {
    await tmux('kill-server');
    rmSync(directory, { recursive: true, force: true });
  });
  // `env` keeps tmux from handing a command of one word to a shell.
  await tmux(
    'new-session',
    '-d',
    '-x',
    `${columns}`,
    '-y',
    `${rows}`,
    'env',
    ...command,
    ';',
    'pipe-pane',
    `cat > '${log}'`,
  );

  const variable = async (name: string) => (await tmux('display-message', '-p', `#{${name}}`)).trim();
  const terminal = {
    /** What is in view. */
    screen: () => tmux('capture-pane', '-p'),
    /** The same, with its colours as escape codes. */
    styledScreen: () => tmux('capture-pane', '-p', '-e'),
    /** The scrollback and the screen. */
    history: () => tmux('capture-pane', '-p', '-J', '-S', '-'),
    /** All that the command has written. */
    bytes: () => readFileSync(log, 'utf8'),
    /** One of tmux's facts about the pane, such as `pane_pid` or `cursor_flag`. */
    variable,
    /** By tmux's names, such as `Enter`, `C-c` and `M-Enter`. */
    press: (...keys: string[]) => tmux('send-keys', ...keys),
    type: (text: string) => tmux('send-keys', '-l', '--', text.replace(/;$/, '\\;')),
    async paste(text: string, { bracketed = true } = {}) {
      writeFileSync(pasted, text);
      await tmux('load-buffer', pasted, ';', 'paste-buffer', ...(bracketed ? ['-p'] : []));
    },
    /** Types a line, and presses Enter once its end shows. */
    async enter(text: string) {
      const before = await terminal.screen();
      await terminal.type(text);
      await expect.poll(terminal.screen).not.toBe(before);
      await terminal.shows(text.slice(-12));
      await terminal.press('Enter');
    },
    resize: (width: number, height: number) => tmux('resize-window', '-x', `${width}`, '-y', `${height}`),
    shows: (wanted: string | RegExp) => expect.poll(terminal.screen).toMatch(wanted),
    hides: (unwanted: string | RegExp) => expect.poll(terminal.screen).not.toMatch(unwanted),
    async exitCode() {
      // tmux can miss the signal that its child has ended. The end of another child makes it look again.
      await expect.poll(() => tmux('run-shell', 'true').then(() => variable('pane_dead_status'))).not.toBe('');
      return Number(await variable('pane_dead_status'));
    },
  };
  return terminal;
}
