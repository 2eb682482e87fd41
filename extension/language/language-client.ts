// A bundle of its own, which is read only when the language server is first needed.
import * as vscode from 'vscode';
import { LanguageClient, RevealOutputChannelOn } from 'vscode-languageclient/node';
import { type LanguageOptions, sidebarMessages, type Task } from '../../server/client/language';
import type { Method } from '../../server/protocol/methods';
import { bundledOptions } from '../servers/processes';

export interface LanguageHost {
  script: string;
  log: vscode.LogOutputChannel;
  request(method: Method, params: never): Promise<unknown>;
  compose(task: Task): void;
}

export async function startLanguageClient({ script, log, request, compose }: LanguageHost): Promise<LanguageClient> {
  const client = new LanguageClient(
    'reins.language',
    'Reins',
    { command: process.execPath, args: [script, 'lsp'], options: bundledOptions() },
    {
      documentSelector: [{ scheme: 'file' }],
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      // The whole section, because the library leaves out a single setting that is false.
      synchronize: { configurationSection: 'reins' },
      initializationOptions: (): LanguageOptions => ({
        sidebar: true,
        todoLens: vscode.workspace.getConfiguration('reins').get('todoLens', true),
      }),
    },
  );
  client.onRequest(sidebarMessages.request, ({ method, params }: { method: Method; params: never }) =>
    request(method, params),
  );
  client.onNotification(sidebarMessages.compose, compose);
  await client.start();
  return client;
}
