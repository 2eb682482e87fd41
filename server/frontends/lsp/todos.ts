import { type CodeLens, Range } from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import { longestTodoText, type Task, todoComment } from '../../client/language';

const mostLenses = 100;
const longestLine = 500;
const quotedLines = { above: 3, below: 12 };

const linesOf = (document: TextDocument) => document.getText().split(/\r\n?|\n/);

export function todoLenses(document: TextDocument): CodeLens[] {
  if (document.getText().length > longestTodoText) return [];
  // There, `# TODO` is a heading and `* TODO` an entry in a list.
  const isComment = (text: string) => document.languageId !== 'markdown' || text.includes('<!--');
  return [...linesOf(document).entries()]
    .filter(([, text]) => text.length <= longestLine && todoComment.test(text) && isComment(text))
    .slice(0, mostLenses)
    .map(([line, text]) => ({
      range: Range.create(line, 0, line, text.length),
      command: { title: 'Do with Reins', command: 'reins.doTodo', arguments: [document.uri, line, text] },
    }));
}

/** A lens can be older than the text, so its comment is looked for again, as near to `line` as may be. */
export function todoTask(name: string, document: TextDocument, line: number, comment: string): Task {
  const lines = linesOf(document);
  const [at] = [...lines.keys()]
    .filter((index) => lines[index] === comment)
    .sort((a, b) => Math.abs(a - line) - Math.abs(b - line));
  if (at === undefined) throw new Error(`That comment is no longer in ${name}.`);
  const label = `${name}:${at + 1}`;
  const around = lines
    .slice(Math.max(0, at - quotedLines.above), at + 1 + quotedLines.below)
    .map((text) => text.slice(0, longestLine));
  return {
    text: `Do what the comment at ${label} asks, and then remove the comment.`,
    attachments: [{ label, text: `${label}: ${comment.trim()}\n\nThe lines around it:\n${around.join('\n')}` }],
  };
}
