import {
  CodeActionKind,
  CodeLensRefreshRequest,
  CompletionRequest,
  createConnection,
  ErrorCodes,
  HoverRequest,
  MessageType,
  ResponseError,
  StreamMessageReader,
  StreamMessageWriter,
  TextDocumentSyncKind,
} from 'vscode-languageserver/node';
import type { Request } from '../../client/client';
import { type LanguageOptions, sidebarMessages } from '../../client/language';
import { parseCommandLine } from '../../command-line';
import { version } from '../../installation';
import { messageOf } from '../../protocol/errors';
import { type Commands, commandsOf } from './commands';
import { explainConfigKey } from './config-check';
import { completeConfig } from './config-completion';
import { pathOf, rootOf } from './files';
import { Findings, findingActions } from './findings';
import { Harness } from './harness';
import { OwnTurns, tell, warningOnce } from './own-turns';
import { Project } from './project';
import { todoLenses } from './todos';

const completion = { triggerCharacters: ['[', '.', '"'] };
const pathsOf = (folders: { uri: string }[]) => folders.flatMap(({ uri }) => pathOf(uri) ?? []);

export const usage = `Usage: reins lsp

Serves the Language Server Protocol on standard input and output.`;

/** Returns at the end of the input. At the editor's `exit`, the library ends the process. */
export function run(args: string[]): Promise<number> {
  // Editors add these when they start a language server.
  const { overrides } = parseCommandLine(args, { stdio: { type: 'boolean' }, clientProcessId: { type: 'string' } });
  const [reader, writer] = [new StreamMessageReader(process.stdin), new StreamMessageWriter(process.stdout)];
  // The library would pass over what it cannot read, without a word.
  reader.onError(({ message }) => {
    const refusal = { jsonrpc: '2.0', id: null, error: { code: ErrorCodes.ParseError, message } };
    writer.write(refusal).catch(() => {});
  });
  const connection = createConnection(reader, writer);
  const harness = new Harness(overrides, warningOnce(connection));
  let options: LanguageOptions = {};
  let commands: Commands = {};
  let can = { refreshLenses: false, changeFolders: false };
  const request: Request = (method, params) =>
    options.sidebar
      ? connection.sendRequest(sidebarMessages.request, { method, params })
      : harness.request(method, params);
  const project = new Project(connection, new Findings(request));

  connection.onInitialize(({ initializationOptions, workspaceFolders, rootUri, capabilities: { workspace } }) => {
    options = { ...initializationOptions };
    can = { refreshLenses: !!workspace?.codeLens?.refreshSupport, changeFolders: !!workspace?.workspaceFolders };
    project.roots = pathsOf(workspaceFolders ?? (rootUri ? [{ uri: rootUri }] : []));
    commands = commandsOf(
      connection,
      project,
      request,
      options.sidebar ? undefined : new OwnTurns(connection, harness),
    );
    return {
      serverInfo: { name: 'reins', version },
      capabilities: {
        textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: true },
        codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix] },
        codeLensProvider: {},
        executeCommandProvider: { commands: Object.keys(commands) },
        workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
        ...(!options.sidebar && { completionProvider: completion, hoverProvider: true }),
      },
    };
  });

  connection.onInitialized(() => {
    if (options.sidebar) {
      // So that completion in other files never waits for this process.
      const documentSelector = [{ scheme: 'file', pattern: '**/*config.toml' }];
      void connection.client.register(CompletionRequest.type, { documentSelector, ...completion });
      void connection.client.register(HoverRequest.type, { documentSelector });
    }
    if (can.changeFolders)
      connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
        project.roots = [...project.roots.filter((root) => !pathsOf(removed).includes(root)), ...pathsOf(added)];
        void project.refresh();
      });
    void project.refresh();
  });

  connection.onDidChangeConfiguration(({ settings }) => {
    options.todoLens = settings?.reins?.todoLens ?? options.todoLens;
    if (can.refreshLenses) connection.sendRequest(CodeLensRefreshRequest.type).catch(() => {});
  });
  connection.onNotification(sidebarMessages.refresh, () => project.refresh());

  connection.onCodeAction(({ textDocument: { uri }, range }) => findingActions(uri, project.findingsIn(uri), range));
  connection.onCodeLens(({ textDocument: { uri } }) => {
    const document = project.documents.get(uri);
    const isInProject = rootOf(project.roots, pathOf(uri) ?? '/') !== undefined;
    return document && isInProject && options.todoLens !== false ? todoLenses(document) : [];
  });
  connection.onCompletion(({ textDocument: { uri }, position }) => {
    const document = project.config(uri);
    return document ? completeConfig(document, position) : null;
  });
  connection.onHover(({ textDocument: { uri }, position }) => {
    const document = project.config(uri);
    return document ? explainConfigKey(document, position) : null;
  });

  connection.onExecuteCommand(async ({ command, arguments: args = [] }) => {
    const perform = Object.hasOwn(commands, command) ? commands[command] : undefined;
    if (!perform) throw new ResponseError(ErrorCodes.InvalidParams, `There is no command ${command}.`);
    // As a message, since many editors only log the error of a command.
    await perform(...(args as never[])).catch((error) => tell(connection, MessageType.Error, messageOf(error)));
    await project.refresh();
    return null;
  });

  let exitCode = 1;
  connection.onShutdown(() => {
    exitCode = 0;
  });
  connection.listen();
  return new Promise((resolve) => reader.onClose(() => resolve(exitCode)));
}
