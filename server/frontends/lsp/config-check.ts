// Mistakes and explanations in config.toml, each at its place.
import { parseDocument } from '@decimalturn/toml-patch';
import { parse, TomlError } from 'smol-toml';
import { type Diagnostic, DiagnosticSeverity, type Hover, type Position, Range } from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import * as z from 'zod/mini';
import { Config } from '../../config/schema';
import { describeIssue } from '../../protocol/validate';
import { explain, keyAt } from './config-keys';

type Path = (string | number)[];
type Block = ReturnType<typeof parseDocument>['cst'][number];
type Value = Extract<Block, { equals: number }>['value'];

interface Place {
  path: Path;
  key?: Range;
  value: Range;
}

const rangeOf = ({ loc: { start, end } }: Pick<Block, 'loc'>) =>
  Range.create(start.line - 1, start.column, end.line - 1, end.column);

/** A space takes the place of a byte order mark, so that columns hold. */
const textOf = (document: TextDocument) => document.getText().replace(/^\ufeff/, ' ');

/** Where each key and value is. The parser that the server reads the file with keeps no positions. */
function placesIn(document: TextDocument): Place[] {
  const places: Place[] = [];
  const lengths = new Map<string, number>();
  function visit(node: Block | Value, path: Path): void {
    if ('equals' in node) {
      const inner = [...path, ...node.key.value];
      places.push({ path: inner, key: rangeOf(node.key), value: rangeOf(node.value) });
      visit(node.value, inner);
    } else if ('key' in node) {
      const inner: Path = [...node.key.item.value];
      if (node.type === 'TableArray') {
        const index = lengths.get(String(inner)) ?? 0;
        lengths.set(String(inner), index + 1);
        inner.push(index);
      }
      places.push({ path: inner, key: rangeOf(node.key), value: rangeOf(node.key) });
      for (const row of node.items) visit(row, inner);
    } else if ('items' in node) {
      for (const [index, { item }] of node.items.entries()) {
        const inner = node.type === 'InlineArray' ? [...path, index] : path;
        if (inner !== path) places.push({ path: inner, value: rangeOf(item) });
        visit(item as Value, inner);
      }
    }
  }
  try {
    for (const block of parseDocument(textOf(document)).cst) visit(block, []);
  } catch {
    // A syntax error is reported by the other parser.
  }
  return places;
}

const startsWith = (path: Path, start: PropertyKey[]) => start.every((name, depth) => path[depth] === name);

export function checkConfigText(document: TextDocument): Diagnostic[] {
  const error = (range: Range, message: string) => ({
    range,
    message,
    severity: DiagnosticSeverity.Error,
    source: 'Reins',
  });
  let table: unknown;
  try {
    table = parse(textOf(document));
  } catch (thrown) {
    if (!(thrown instanceof TomlError)) throw thrown;
    const { line, column, message } = thrown;
    return [error(Range.create(line - 1, column - 1, line - 1, column), message.split('\n')[0] as string)];
  }
  const issues = z.safeParse(Config, table).error?.issues ?? [];
  const places = issues.length > 0 ? placesIn(document) : [];
  return issues.map((issue) => {
    // A missing key is marked on the table that lacks it.
    const place =
      places.find(({ path }) => startsWith(path, issue.path)) ??
      places.findLast(({ path }) => startsWith(issue.path as Path, path));
    return error(place?.value ?? Range.create(0, 0, 0, 1), describeIssue(issue));
  });
}

export function explainConfigKey(document: TextDocument, { line, character }: Position): Hover | null {
  const place = placesIn(document).find(
    ({ key }) => key?.start.line === line && key.start.character <= character && character <= key.end.character,
  );
  if (!place?.key) return null;
  const path = place.path.filter((name) => typeof name === 'string');
  const key = keyAt(path);
  // A name of the user's own is explained by the table that holds it.
  const value = key && (explain(key) || explain({ ...key, pattern: key.pattern.slice(0, -1) }));
  return value ? { contents: { kind: 'markdown', value }, range: place.key } : null;
}
