import { homedir } from 'node:os';
import * as vscode from 'vscode';

export type Log = Record<'info' | 'warn', (text: string) => void>;

/** The bundled server runs on the editor's own runtime, and away from the workspace, which must not supply its programs. */
export function bundledOptions() {
  // The user's own settings: a workspace must not choose where requests go.
  const http = vscode.workspace.getConfiguration('http');
  const [proxy, exceptions] = [
    http.inspect<string>('proxy')?.globalValue,
    http.inspect<string[]>('noProxy')?.globalValue,
  ];
  const network = { ...(proxy && { HTTPS_PROXY: proxy }), ...(exceptions?.length && { NO_PROXY: exceptions.join() }) };
  return { cwd: homedir(), env: { ...process.env, ...network, ELECTRON_RUN_AS_NODE: '1' } };
}
