// Where secrets are learnt from.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { FileState } from '../changes/file-state';
import { TextFile } from '../changes/text-file';
import type { Config } from '../config/schema';
import { limits } from '../protocol/limits';
import { secretVariables } from '../sandbox/environment';
import { isEnvFile, parseEnvFile } from './env-file';
import { learn, learnFields } from './known-secrets';

const learnt = new WeakMap<object, Config>();

export function learnEnvironment(environment: NodeJS.ProcessEnv, config: Config): void {
  if (learnt.get(environment) === config) return;
  learnt.set(environment, config);
  learn(secretVariables(environment, config));
  for (const { experimental_bearer_token, http_headers, query_params } of Object.values(config.model_providers ?? {}))
    learnFields({ bearer_token: experimental_bearer_token, http_headers, query_params });
  for (const { env, http_headers, url } of Object.values(config.mcp_servers ?? {}))
    learnFields({ env, http_headers, url });
  learnFields(config.shell_environment_policy?.set);
}

export const settingsIn = (location: string, state: FileState) =>
  state?.kind === 'file' && isEnvFile(basename(location)) && state.bytes.length <= limits.envFileBytes
    ? parseEnvFile(new TextFile(state.bytes).text)
    : [];

/** For bytes that are at hand, and may be on the disk no longer or not yet. */
export function learnStates(location: string, ...states: FileState[]): void {
  for (const state of states) learn(settingsIn(location, state), dirname(location));
}

const stamps = new Map<string, string>();

/** Whether it has changed since the last call. A change within the clock's tick could look like none. */
function hasChanged(path: string): boolean {
  const { ino, size, ctimeMs } = statSync(path);
  const [last, stamp] = [stamps.get(path), `${ino} ${size} ${ctimeMs}`];
  stamps.set(path, Math.abs(Date.now() - ctimeMs) > 20 ? stamp : '');
  return stamp !== last;
}

/** Returns those that are too large to read. */
export function learnFiles(paths: string[]): string[] {
  return paths.filter((path) => {
    try {
      if (!hasChanged(path)) return false;
      const stats = statSync(path);
      // Password managers put a pipe there, which would block.
      if (!stats.isFile()) return false;
      if (stats.size > limits.envFileBytes) return true;
      learnStates(path, { kind: 'file', bytes: readFileSync(path) });
    } catch {
      // What we cannot read, no tool can.
    }
    return false;
  });
}

const mostNamedFolders = 8;

/** Where a command may write a `.env` file and then print it, before any survey has found that. */
export function foldersNamedIn(command: string, cwd: string): string[] {
  const words = command.split(/[\s'"=;|&<>()]+/);
  const named = words.flatMap((word, index) =>
    words[index - 1] === 'cd' ? word : isEnvFile(basename(word)) ? dirname(word) : [],
  );
  return [...new Set([cwd, ...named.map((name) => resolve(cwd, name))])].slice(0, mostNamedFolders);
}

const listed = new Map<string, string[]>();

/** The `.env` files right in these folders. Quick enough to call for each piece of a command's output. */
export function learnFolders(folders: string[]): string[] {
  return folders.flatMap((folder) => {
    try {
      if (hasChanged(`${folder}/`)) listed.set(folder, readdirSync(folder).filter(isEnvFile));
    } catch {
      listed.delete(folder);
    }
    return learnFiles((listed.get(folder) ?? []).map((name) => join(folder, name)));
  });
}
