import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { join, resolve } from 'node:path';
import * as vscode from 'vscode';

/** All of its settings have the scope `machine`, so the editor ignores what a workspace says of them. */
export const serverSettings = 'reins.server';

export type ServerChoice =
  | { type: 'remote'; address: string }
  | { type: 'program'; path: string }
  | { type: 'bundled'; script: string }
  /** The bundled server, in a process that outlasts a reload. `files` is the path of its files, without their endings. */
  | { type: 'kept'; script: string; files: string };

/** How a window finds the server that it had before a reload. */
export interface KeptRecord {
  socketPath: string;
  token: string;
  pid: number;
  build: string;
}

/** The server is started in the user's home directory, so a relative path starts there. */
export const reinsHome = () => resolve(homedir(), process.env.REINS_HOME || '.reins');

export function chosenServer(context: vscode.ExtensionContext): ServerChoice {
  const settings = vscode.workspace.getConfiguration(serverSettings);
  const [address, path] = ['address', 'path'].map((name) => String(settings.get(name) ?? '').trim());
  if (address) return { type: 'remote', address };
  if (path) return { type: 'program', path: path.replace(/^~(?=[/\\])/, homedir) };
  const script = context.asAbsolutePath('dist/reins.js');
  if (!settings.get('keepRunning')) return { type: 'bundled', script };
  const { workspaceFile, workspaceFolders } = vscode.workspace;
  // Machines can share a home, and editors a workspace.
  const owner = [hostname(), context.globalStorageUri.fsPath, workspaceFile ?? workspaceFolders?.[0]?.uri];
  const name = createHash('sha256').update(owner.join('\n')).digest('hex').slice(0, 16);
  return { type: 'kept', script, files: join(reinsHome(), 'servers', name) };
}

export function readRecord(files: string): KeptRecord | undefined {
  try {
    return JSON.parse(readFileSync(`${files}.json`, 'utf8'));
  } catch {
    return undefined;
  }
}

/** Whether a turn may be running there, which must not wait for the view to be opened. */
export const mayBeAtWork = (choice: ServerChoice) =>
  choice.type === 'remote' || (choice.type === 'kept' && existsSync(readRecord(choice.files)?.socketPath ?? ''));
