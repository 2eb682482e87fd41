// Completion in config.toml. It goes by lines, since a file that is being typed seldom parses.
import { type CompletionItem, CompletionItemKind, type Position, Range } from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { splitKey } from '../../config/tables';
import { explain, isTableKey, keyAt, keysIn, valuesOf } from './config-keys';

const headerOf = (line: string) => /^\s*\[\[?([^\]=,]+)\]\]?\s*(?:#.*)?$/.exec(line)?.[1];
const pathOf = (dotted: string | undefined) => (dotted?.trim() ? splitKey(dotted) : []);

export function completeConfig(document: TextDocument, { line, character }: Position): CompletionItem[] {
  const lines = document.getText().split(/\r\n?|\n/);
  const [before, after] = [lines[line]?.slice(0, character) ?? '', lines[line]?.slice(character) ?? ''];
  const table = pathOf(lines.slice(0, line).map(headerOf).findLast(Boolean));
  const replacing = (typed: string, rest: RegExp, newText: string) => ({
    range: Range.create(line, character - typed.length, line, character + (rest.exec(after)?.[0].length ?? 0)),
    newText,
  });

  const [, assigned, value = ''] = /^([^#=]+)=\s*(["']?[\w-]*)$/.exec(before) ?? [];
  if (assigned) {
    const key = keyAt([...table, ...pathOf(assigned)]);
    return (key ? valuesOf(key) : []).map((label, index) => ({
      label,
      // In the schema's order. By the alphabet, a stray Enter would choose full access.
      sortText: String(index),
      kind: CompletionItemKind.EnumMember,
      textEdit: replacing(value, /^[\w-]*["']?/, label),
    }));
  }

  const [isKey, bracket, dotted, typed = ''] = /^\s*(\[\[?)?([^#=[\]]*\.)?\s*([\w-]*)$/.exec(before) ?? [];
  const parent = isKey === undefined ? undefined : keyAt([...(bracket ? [] : table), ...pathOf(dotted)]);
  return [...(parent ? keysIn(parent) : [])]
    .filter(([, key]) => !bracket || isTableKey(key))
    .map(([label, key]) => ({
      label,
      kind: isTableKey(key) ? CompletionItemKind.Module : CompletionItemKind.Property,
      documentation: { kind: 'markdown', value: explain(key) },
      textEdit: replacing(typed, /^[\w-]*/, isTableKey(key) || after.includes('=') ? label : `${label} = `),
    }));
}
