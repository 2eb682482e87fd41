// Markdown tokens become React elements, and never HTML, so nothing that a model writes can be anything but text.
import type { MarkedToken, Token, Tokens } from 'marked';
import { createElement, Fragment, type MouseEvent, type ReactNode } from 'react';
import { useChat, useHasEditor } from '../context';
import { Icon } from '../controls';
import { CodeBlock } from './code-block';
import { fileReference, openable } from './targets';

const webAddress = /^(?:https?|mailto):/i;

const parser = new DOMParser();
const decodeEntities = (text: string) =>
  text.replace(/&#?\w{1,32};/g, (entity) => parser.parseFromString(`<p>${entity}`, 'text/html').body.textContent);

/** As separate arguments, children need no keys. */
const element = (tag: string | typeof Fragment, children: ReactNode[], props?: object) =>
  createElement(tag, props, ...children);

export const renderTokens = (tokens: Token[]): ReactNode => element(Fragment, (tokens as MarkedToken[]).map(render));

function render(token: MarkedToken): ReactNode {
  switch (token.type) {
    case 'paragraph':
      return <p>{renderTokens(token.tokens)}</p>;
    case 'heading':
      // The page has the h1, and models begin with either of the first two levels.
      return element(`h${Math.max(token.depth, 2)}`, [renderTokens(token.tokens)]);
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return element(token.type, [renderTokens(token.tokens)]);
    case 'hr':
    case 'br':
      return element(token.type, []);
    case 'list':
      return element(
        token.ordered ? 'ol' : 'ul',
        token.items.map(render),
        token.ordered ? { start: token.start } : undefined,
      );
    case 'list_item':
      return <li className={token.task ? 'task' : undefined}>{renderTokens(token.tokens)}</li>;
    case 'checkbox':
      return (
        <span role="img" aria-label={token.checked ? 'Done' : 'To do'}>
          <Icon name={token.checked ? 'pass-filled' : 'circle-large-outline'} />
        </span>
      );
    case 'table':
      return renderTable(token);
    case 'code':
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0] ?? ''} />;
    case 'codespan':
      return fileReference.test(token.text) ? <FileReference text={token.text} /> : <code>{token.text}</code>;
    case 'link':
      return <Link target={token.href}>{renderTokens(token.tokens)}</Link>;
    case 'image':
      // Never fetched: its address could carry off whatever the model has read.
      return <Link target={token.href}>{token.text || token.href}</Link>;
    case 'text':
      return token.tokens ? renderTokens(token.tokens) : decodeEntities(token.text);
    case 'escape':
      return token.text;
    case 'html':
      return token.block ? <p className="literal">{token.text.trimEnd()}</p> : token.text;
    default:
      return null;
  }
}

function renderTable({ header, rows }: Tokens.Table): ReactNode {
  const row = (cells: Tokens.TableCell[]) =>
    element(
      'tr',
      cells.map((cell) =>
        element(cell.header ? 'th' : 'td', [renderTokens(cell.tokens)], { style: { textAlign: cell.align } }),
      ),
    );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <div className="table" tabIndex={0}>
      <table>
        <thead>{row(header)}</thead>
        {element('tbody', rows.map(row))}
      </table>
    </div>
  );
}

function FileReference({ text }: { text: string }) {
  const chat = useChat();
  if (!useHasEditor()) return <code>{text}</code>;
  return (
    <button type="button" className="file-reference" title={`Open ${text}`} onClick={() => chat.openLink(text)}>
      <code>{text}</code>
    </button>
  );
}

function Link({ target, children }: { target: string; children: ReactNode }) {
  const chat = useChat();
  if (!(useHasEditor() ? openable : webAddress).test(target)) return children;
  function open(event: MouseEvent) {
    // VS Code would otherwise open the link too, by its own rules.
    event.preventDefault();
    event.stopPropagation();
    chat.openLink(/^(?:https?|mailto|file):/i.test(target) ? target : decodePath(target));
  }
  return (
    <a href={target} title={target} onClick={open} onAuxClick={(event) => event.button === 1 && open(event)}>
      {children}
    </a>
  );
}

function decodePath(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}
