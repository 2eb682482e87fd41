import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { findingSource } from '../../server/client/language';
import type { Answer, ServerRequest } from '../../server/protocol/methods';
import type { AppServer } from '../app-server';
import { typeScriptProblems, typeScriptSource } from './typescript-problems';

type Read = 'reins/diagnostics/read';

const setting = 'reins.sendDiagnostics';
/** No API says that a check is over, and a language server that has no news says nothing. */
const firstWordMs = 1000;
const quietMs = 200;
const pollMs = 40;
const mostProblems = 1000;

const problemsOf = (diagnostics: readonly vscode.Diagnostic[]) =>
  diagnostics
    .filter(({ severity, source }) => severity <= vscode.DiagnosticSeverity.Warning && source !== findingSource)
    .slice(0, mostProblems)
    .map(({ range, severity, message }) => ({
      line: range.start.line + 1,
      severity: severity === vscode.DiagnosticSeverity.Error ? ('error' as const) : ('warning' as const),
      message,
    }));

/** Language servers check these. A tab that has not been shown since a reload has no document yet. */
function filesInTabs(): vscode.Uri[] {
  const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
  const inTabs = new Set(
    inputs.flatMap((input) => (input instanceof vscode.TabInputText ? [input.uri.toString()] : [])),
  );
  return vscode.workspace.textDocuments.map(({ uri }) => uri).filter((uri) => inTabs.has(uri.toString()));
}

/**
 * To load a file can set off an extension that runs the project's code, such as a linter with a configuration that the agent
 * wrote, outside the sandbox. Those extensions ask for a trusted workspace. With none of them, only TypeScript can answer.
 */
function mayLoad(uri: vscode.Uri): boolean {
  if (vscode.workspace.getConfiguration().get('reins.diagnoseUnopenedFiles')) return true;
  const runsProjectCode = ({ id, packageJSON: { isBuiltin, main, capabilities } }: vscode.Extension<unknown>) =>
    !isBuiltin && main && id !== 'reins.reins' && capabilities?.untrustedWorkspaces?.supported !== true;
  return /\.[cm]?[jt]sx?$/i.test(uri.path) && !vscode.extensions.all.some(runsProjectCode);
}

/** Answers the server about the editor's errors and warnings. */
export class Diagnostics implements vscode.Disposable {
  /** By turn, and then by the address of each file that had been checked. */
  readonly #marks = new Map<string, Map<string, readonly vscode.Diagnostic[]>>();
  readonly #subscription: vscode.Disposable;

  constructor(server: AppServer) {
    const offer = () => {
      const offered = vscode.workspace.getConfiguration().get(setting, true);
      if (server.state.type === 'ready') server.request('reins/editor/diagnostics', { offered }).catch(() => {});
    };
    this.#subscription = vscode.Disposable.from(
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration(setting) && offer()),
      server.onEvent((event) => {
        if (event.type === 'state') {
          this.#marks.clear();
          offer();
        } else if (event.type === 'notification' && event.notification.method === 'turn/completed')
          this.#marks.delete(event.notification.params.turn.id);
      }),
    );
  }

  readonly 'reins/diagnostics/mark' = ({ turnId }: { turnId: string }) => {
    const withProblems = vscode.languages.getDiagnostics().filter(([, found]) => found.length > 0);
    const checked = [...filesInTabs().map((uri) => [uri, []] as const), ...withProblems];
    this.#marks.set(turnId, new Map(checked.map(([uri, found]) => [uri.toString(), found])));
    return {};
  };

  readonly 'reins/diagnostics/read' = async ({
    turnId,
    paths,
    waitMs,
  }: ServerRequest<Read>['params']): Promise<Answer<Read>> => {
    const deadline = Date.now() + waitMs;
    const late = sleep(waitMs + 2 * pollMs);
    const files = await Promise.all(
      paths.map(async (path) => {
        const uri = vscode.Uri.file(path);
        // It fails for a file that is gone again, or that the editor takes for binary.
        const after = await Promise.race([check(uri, deadline).catch(() => undefined), late]);
        const before = this.#marks.get(turnId)?.get(uri.toString());
        return after ? [{ path, before: before ? problemsOf(before) : null, after }] : [];
      }),
    );
    return { files: files.flat() };
  };

  dispose(): void {
    this.#subscription.dispose();
  }
}

/** Loads the file without showing it, and waits for its problems. Nothing if no language server is known to have looked. */
async function check(uri: vscode.Uri, deadline: number) {
  if (!vscode.workspace.getWorkspaceFolder(uri)) return undefined;
  if (!filesInTabs().some((each) => each.toString() === uri.toString()) && !mayLoad(uri)) return undefined;
  const until = async (isOver: () => boolean) => {
    while (!isOver() && Date.now() < deadline) await sleep(pollMs);
    return isOver();
  };
  let heardMs: number | undefined;
  const listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
    if (uris.some((each) => each.toString() === uri.toString())) heardMs = Date.now();
  });
  try {
    const document = await vscode.workspace.openTextDocument(uri);
    if (document.languageId === 'plaintext') return undefined;
    // A loaded file follows the disk after a moment. Unsaved text has been given the change already.
    const saved = (await vscode.workspace.decode(await vscode.workspace.fs.readFile(uri), { uri })).replaceAll(
      '\r',
      '',
    );
    const isCurrent = () => document.isDirty || document.getText().replaceAll('\r', '') === saved;
    if (!isCurrent()) {
      if (!(await until(isCurrent))) return undefined;
      heardMs = undefined;
    }

    const loadedMs = Date.now();
    const fromTypeScript = await typeScriptProblems(document);
    const isInTab = filesInTabs().includes(document.uri);
    if (isInTab || !fromTypeScript)
      await until(() => Date.now() > (heardMs ? heardMs + quietMs : loadedMs + firstWordMs));
    const published = vscode.languages.getDiagnostics(uri);
    if (fromTypeScript)
      return [
        ...fromTypeScript.slice(0, mostProblems),
        ...problemsOf(published.filter(({ source }) => source !== typeScriptSource)),
      ];
    return isInTab || published.length > 0 ? problemsOf(published) : undefined;
  } finally {
    listener.dispose();
  }
}
