import { styleText } from 'node:util';
import { printable, revealInvisible, shorten } from '../../client/display';
import { titleOf } from '../../client/item-words';
import { retryOf } from '../../client/notices';
import type { Item } from '../../protocol/items';
import type { Notification } from '../../protocol/methods';
import type { TokenCounts } from '../../protocol/threads';
import type { Invocation } from './arguments';
import type { Reporter, Start } from './reporter';

type Style = Parameters<typeof styleText>[0];

const shown = { lines: 10, lineChars: 300 };
const marks = { completed: '[x]', inProgress: '[>]', pending: '[ ]' };

/** Progress on standard error, and nothing but the answer on standard output. */
export class TextReporter implements Reporter {
  #cwd = '';
  /** The latest message, until it is known whether it is the answer. */
  #message = '';
  /** The item whose title was the last thing printed. */
  #titled: string | undefined;

  constructor(private readonly color: Invocation['color']) {}

  start({ threadId, cwd, settings }: Start): void {
    this.#cwd = cwd;
    this.#print(`Thread ${threadId} in ${cwd}\n${settings}`, 'dim');
  }

  notification({ method, params }: Notification): void {
    if (method === 'item/started' && params.item.type !== 'webSearch') this.#title(params.item);
    if (method === 'item/completed') this.#complete(params.item);
    if (method === 'error' && params.willRetry) this.warn(retryOf(params));
    if (method === 'turn/plan/updated') {
      this.#flush();
      this.#print(params.plan.map(({ status, step }) => `${marks[status]} ${step}`).join('\n'));
    }
  }

  warn(message: string): void {
    this.#print(`warning: ${message}`, 'yellow');
  }

  succeed(answer: string, usage: TokenCounts | undefined): string {
    if (usage) this.#print(`Tokens: ${usage.inputTokens} in, ${usage.outputTokens} out`, 'dim');
    if (!answer) this.warn('The model gave no answer.');
    // A file or a pipe gets the model's exact text.
    const text = process.stdout.isTTY ? printable(answer) : answer;
    return text && !text.endsWith('\n') ? `${text}\n` : text;
  }

  fail(message: string): void {
    this.#flush();
    this.#print(`reins: ${message}`, 'red');
  }

  #complete(item: Item): void {
    if (item.type === 'agentMessage' && item.text) {
      this.#flush();
      this.#message = item.text;
    }
    if (item.type === 'reasoning' && item.summary.length > 0)
      this.#print(shorten(item.summary.join(' '), shown.lineChars), 'dim');
    if (item.type === 'webSearch') this.#title(item);
    const output = item.type === 'commandExecution' ? tailOf(item.aggregatedOutput ?? '') : '';
    const trouble = troubleOf(item);
    // Calls that run side by side end in any order.
    if ((output || trouble) && this.#titled !== item.id) this.#title(item);
    if (output) this.#print(output, 'dim');
    if (trouble) this.#print(`  ${trouble}`, 'yellow');
  }

  #title(item: Item): void {
    const title = titleOf(item, this.#cwd);
    if (!title) return;
    this.#flush();
    this.#print(revealInvisible(title), 'bold');
    this.#titled = item.id;
  }

  #flush(): void {
    if (this.#message) this.#print(this.#message);
    this.#message = '';
  }

  #print(text: string, style?: Style): void {
    const styling = { stream: process.stderr, validateStream: this.color === 'auto' };
    const plain = printable(text);
    process.stderr.write(`${style && this.color !== 'never' ? styleText(style, plain, styling) : plain}\n`);
    this.#titled = undefined;
  }
}

function tailOf(output: string): string {
  const lines = printable(output).trimEnd().split('\n');
  if (lines.join('') === '') return '';
  const omitted = lines.length > shown.lines ? ['…'] : [];
  return [...omitted, ...lines.slice(-shown.lines)]
    .map((line) => `  | ${line.length > shown.lineChars ? `${line.slice(0, shown.lineChars)}…` : line}`)
    .join('\n');
}

function troubleOf(item: Item): string | undefined {
  if (!('status' in item) || item.status === 'completed') return undefined;
  if (item.status === 'declined') return `Refused. ${item['reins/note'] ?? 'It needs an approval.'}`;
  if (item.type === 'commandExecution' && item.exitCode && !item['reins/note']) return `Exit code ${item.exitCode}.`;
  return item['reins/note'] ?? (item.type === 'mcpToolCall' ? item.error?.message : undefined) ?? 'Failed.';
}
