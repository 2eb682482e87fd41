// What the command-line tools do with a terminal.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { printable } from '../../client/display';

/** JSON allows these raw, but terminals act on some, and readers of lines split on others. */
export const printableJson = (value: unknown, indent?: number) =>
  JSON.stringify(value, null, indent).replace(
    /[\x7f-\x9f\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

export function table(rows: string[][]): string {
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const lineOf = (row: string[]) => row.map((cell, column) => cell.padEnd(widthOf(column))).join('  ');
  return printable(rows.map((row) => lineOf(row).trimEnd()).join('\n'));
}

/** One line from the terminal, not shown as it is typed. Ctrl+C and Ctrl+D give nothing. */
export async function askHidden(question: string): Promise<string | undefined> {
  const lines = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  process.stderr.write(question);
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  process.stderr.write('\n');
  return value;
}

const openers: Record<string, string[]> = {
  darwin: ['open'],
  win32: [`${process.env.SystemRoot}\\System32\\rundll32.exe`, 'url.dll,FileProtocolHandler'],
};

/** Prints the address, and opens it only for someone who sits at a terminal. */
export function showSignInPage(url: string, mayOpen: boolean): void {
  console.error(`To sign in, open this address in a browser on this machine:\n\n${printable(url)}\n`);
  // An MCP server chooses its address, and other schemes start other programs.
  if (mayOpen && process.stdin.isTTY && process.stderr.isTTY && /^https?:\/\//i.test(url)) openBrowser(url, () => {});
}

export function openBrowser(url: string, failed: (program: string) => void): void {
  const [program = 'xdg-open', ...args] = openers[process.platform] ?? [];
  spawn(program, [...args, url], { stdio: 'ignore', detached: true })
    .on('error', () => failed(program))
    .on('exit', (code) => code && failed(program))
    .unref();
}
