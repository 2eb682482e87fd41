import { type CodeAction, CodeActionKind, type Diagnostic, DiagnosticSeverity, Range } from 'vscode-languageserver';
import { lineHashes, locate } from '../../client/anchors';
import type { Request } from '../../client/client';
import { printable } from '../../client/display';
import { findingSource, type Task } from '../../client/language';
import type { AnchoredFinding } from '../../protocol/items';

export interface Placed {
  id: string;
  finding: AnchoredFinding;
  diagnostic: Diagnostic;
}

const severities = {
  critical: DiagnosticSeverity.Error,
  high: DiagnosticSeverity.Error,
  medium: DiagnosticSeverity.Warning,
  low: DiagnosticSeverity.Information,
};

/** The findings of each folder's latest review. */
export class Findings {
  #all: Omit<Placed, 'diagnostic'>[] = [];
  #loads = 0;

  constructor(private readonly request: Request) {}

  get files(): string[] {
    return this.#all.map(({ finding }) => finding.file);
  }

  async load(roots: string[]): Promise<void> {
    const load = ++this.#loads;
    const lists = await Promise.all(roots.map((cwd) => this.request('reins/findings/list', { cwd })));
    if (load === this.#loads) this.#all = lists.flatMap(({ data }) => data);
  }

  /** Those whose lines are still in `text`, where they are now. */
  in(path: string, text: string | undefined): Placed[] {
    const own = this.#all.filter(({ finding }) => finding.file === path);
    if (own.length === 0 || text === undefined) return [];
    const [lines, hashes] = [text.split(/\r\n?|\n/), lineHashes(text)];
    return own.flatMap(({ id, finding }) => {
      const first = locate(finding, hashes);
      if (first === undefined) return [];
      const last = Math.min(first + finding.endLine - finding.startLine, lines.length - 1);
      const diagnostic = {
        range: Range.create(first, Math.max(0, lines[first]?.search(/\S/) ?? 0), last, lines[last]?.length ?? 0),
        severity: severities[finding.severity],
        source: findingSource,
        message: printable(`${finding.title}\n${finding.body}`),
      };
      return [{ id, finding, diagnostic }];
    });
  }
}

export function findingActions(uri: string, placed: Placed[], { start, end }: Range): CodeAction[] {
  const here = placed.filter(
    ({ diagnostic: { range } }) => range.start.line <= end.line && start.line <= range.end.line,
  );
  return here.flatMap(({ id, finding, diagnostic }) => {
    const action = (words: string, command: string) => {
      const title = here.length > 1 ? `${words}: ${printable(finding.title)}` : words;
      const kind = CodeActionKind.QuickFix;
      return { title, kind, diagnostics: [diagnostic], command: { title, command, arguments: [uri, id] } };
    };
    return [action('Fix with Reins', 'reins.fixFinding'), action('Dismiss Finding', 'reins.dismissFinding')];
  });
}

/** `name` is the file's, as the user would write it. */
export function findingTask(name: string, { finding, diagnostic: { range } }: Placed): Task {
  const [first, last] = [range.start.line + 1, range.end.line + 1];
  const label = `${name}:${first}${last > first ? `-${last}` : ''}`;
  return {
    text: `Fix this finding of the review: ${finding.title}`,
    attachments: [{ label, text: `${label} (${finding.severity}): ${finding.title}\n${finding.body}` }],
  };
}
