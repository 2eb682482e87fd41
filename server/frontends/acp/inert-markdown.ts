// An editor renders what it is sent as Markdown, and may fetch an image, heed HTML, or run the command of a link.
import { Marked } from 'marked';
import { limits } from '../../protocol/limits';

/** A page, a file, or a path with or without a line. */
const safeTarget = String.raw`(?:https?|file|mailto):|[^\s:&\\<>()/]*(?:[/)]|:[\d:-]+\))`;
/** The character to escape in a tag, an image, a link and a link's definition. The first group is escaped already. */
const active = new RegExp(
  String.raw`(\\[^<])|\\?<(?=[a-z/!?])|(?<=!)\[|(?<=\])\((?!${safeTarget})|(?<=\]):(?! *https?:)`,
  'gi',
);
/** From here, the rest of the line decides. */
const undecided = /\\|<[a-z/!?]|!\[|\][(:]|[<!\]]$/i;

/** A bare address would take a backslash into its link, and leave the tag behind it. */
const escaped = (mark: string) => (mark.endsWith('<') ? '&lt;' : `\\${mark}`);

const marked = new Marked();

/** Escapes such markup in one message, as it streams. Code is left exactly as it is. */
export class InertMarkdown {
  #sent = '';
  #held = '';

  /** Returns what can be shown so far. */
  push(piece: string, isLast: boolean): string {
    const text = this.#held + piece;
    const lineStart = text.lastIndexOf('\n') + 1;
    const doubt = isLast ? -1 : text.slice(lineStart).search(undecided);
    const end = doubt < 0 ? text.length : lineStart + doubt;
    this.#held = text.slice(end);
    // Whole lines are judged by themselves, as the next may yet change its meaning.
    const lines = escapeOutsideCode(this.#sent, text.slice(0, isLast ? end : lineStart));
    const ready = isLast ? lines : lines + text.slice(lineStart, end);
    this.#sent += ready;
    return ready;
  }
}

export const inertMarkdown = (text: string) => escapeOutsideCode('', text);

/** Each is escaped with a tag of its own, and the parser tells which tags have landed in code. */
function escapeOutsideCode(before: string, text: string): string {
  const escaping = (how: (mark: string, at: number) => string) =>
    text.replace(active, (mark, isEscaped, at) => (isEscaped ? mark : how(mark, at)));
  const key = crypto.randomUUID();
  const tagged = escaping((mark, at) => `${escaped(mark)}${key}${at};`);
  if (tagged === text) return text;
  const code = before.length + text.length > limits.markdown.chars ? '' : codeIn(before + tagged);
  const inCode = new Set(code.split(key).map((rest, index) => index > 0 && Number.parseInt(rest, 10)));
  return escaping((mark, at) => (inCode.has(at) ? mark : escaped(mark)));
}

function codeIn(markdown: string): string {
  const code: string[] = [];
  try {
    marked.walkTokens(marked.lexer(markdown), ({ type, raw }) => {
      if (type === 'code' || type === 'codespan') code.push(raw);
    });
  } catch {
    // It nests too deeply, and all of it is escaped.
  }
  return code.join('\n');
}
