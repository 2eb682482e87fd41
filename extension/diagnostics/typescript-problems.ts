import * as vscode from 'vscode';
import type { Problem } from '../../server/protocol/requests/diagnostics';

interface Response {
  body?: { start: { line: number }; text: string; category: string }[];
}

export const typeScriptSource = 'ts';

/**
 * The built-in TypeScript support publishes problems only for files in tabs, but answers for any loaded file when asked.
 * Nothing if the file is in another language, or the server cannot answer yet.
 */
export async function typeScriptProblems(document: vscode.TextDocument): Promise<Problem[] | undefined> {
  const language = /^(typescript|javascript)(?:react)?$/.exec(document.languageId)?.[1];
  const validates = (section: string) =>
    vscode.workspace.getConfiguration(section, document).get('validate.enable', true);
  if (!language || !validates(language)) return undefined;
  const ask = (request: string) =>
    vscode.commands.executeCommand<Response | undefined>('typescript.tsserverRequest', request, { file: document.uri });
  try {
    const responses = await Promise.all([ask('syntacticDiagnosticsSync'), ask('semanticDiagnosticsSync')]);
    if (!responses.every((response) => response?.body)) return undefined;
    return responses
      .flatMap((response) => response?.body ?? [])
      .flatMap(({ start, text, category }) =>
        category === 'error' || category === 'warning' ? [{ line: start.line, severity: category, message: text }] : [],
      );
  } catch {
    return undefined;
  }
}
