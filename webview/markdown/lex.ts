import { Lexer, type Token, Tokenizer, type Tokens } from 'marked';
import remend from 'remend';
import { limits } from '../../server/protocol/limits';

const { markdown } = limits;

/** Shown as it was written. */
const literal = (text: string, block: boolean): Tokens.HTML => ({ type: 'html', raw: text, text, block, pre: false });

const isOver = (text: string, mark: RegExp, limit: number) =>
  text.length > limit && (text.match(mark)?.length ?? 0) > limit;

class BoundedTokenizer extends Tokenizer {
  /** Short rows are filled up, so a table can have far more cells than letters. */
  override table(text: string) {
    return isOver(text.slice(0, text.indexOf('\n')), /\|/g, markdown.columns + 1) ? undefined : super.table(text);
  }
}

/** Marked recurses into what is nested, and searches a paragraph once for each mark in it. What is past a limit stays text. */
class BoundedLexer extends Lexer {
  #depth = 0;

  override blockTokens(text: string, tokens: Token[] = [], ...rest: [boolean?]) {
    const lines = this.#depth === 0 ? markdown.lines : markdown.nestedLines;
    if (this.#depth > markdown.depth || isOver(text, /\n/g, lines)) tokens.push(literal(text, true));
    else this.#deeper(() => super.blockTokens(text, tokens, ...rest));
    return tokens as never;
  }

  override inlineTokens(text: string, tokens: Token[] = []) {
    if (this.#depth > markdown.depth || isOver(text, /[*_~]/g, markdown.marks)) {
      for (const line of text.split(/(\n)/))
        tokens.push(line === '\n' ? { type: 'br', raw: line } : literal(line, false));
    } else this.#deeper(() => super.inlineTokens(text, tokens));
    return tokens;
  }

  #deeper(read: () => void): void {
    this.#depth++;
    read();
    this.#depth--;
  }
}

export const lex = (text: string): Token[] =>
  text.length > markdown.chars
    ? [literal(text, true)]
    : new BoundedLexer({ gfm: true, breaks: true, tokenizer: new BoundedTokenizer() }).lex(text);

/** Later text can still change the last block, and join it to the one before. Each is followed by a token of space. */
const unsettledTokens = 4;
/** Mending takes more than linear time, and is only for looks. */
const longestMended = 2000;

export interface Settled {
  text: string;
  tokens: Token[];
}

/** Reads only the end of a growing text again, so that a delta costs the same however long the message is. */
export function lexGrowing(text: string, settled: Settled): Token[] {
  if (text.length > markdown.chars) return lex(text);
  if (!text.startsWith(settled.text)) Object.assign(settled, { text: '', tokens: [] });
  const tail = lex(text.slice(settled.text.length));
  let count = 0;
  for (const token of tail.slice(0, -unsettledTokens)) {
    if (!text.startsWith(token.raw, settled.text.length)) break;
    settled.tokens.push(token);
    settled.text += token.raw;
    count++;
  }
  const last = tail.pop();
  return [...settled.tokens, ...tail.slice(count), ...(last ? mended(last) : [])];
}

/** Half-written emphasis and links are closed, so that their marks do not flash by. In a list, only the last item has any. */
function mended(block: Token): Token[] {
  const start = block.type === 'list' ? Math.max(0, block.raw.lastIndexOf(block.items.at(-1).raw)) : 0;
  const open = block.raw.slice(start);
  if (block.type === 'code' || open.length > longestMended) return [block];
  const closed = remend(open, { linkMode: 'text-only', katex: false });
  return closed === open ? [block] : lex(block.raw.slice(0, start) + closed);
}
