import { basename, dirname, join } from 'node:path';
import { resolveUserPath } from '../config/home';
import { limits } from '../protocol/limits';
import { entryAt, realLocation } from './paths';
import { windowsPathProblem } from './windows';

/** Why a path that the model has named must not even be looked at. It is judged by its text alone. */
export function pathProblem(cwd: string, path: string): string | undefined {
  if (process.platform === 'win32') return windowsPathProblem(path, [cwd, realLocation(cwd)]);
  if (process.platform === 'darwin' && /^\/\.(?:vol|file|nofollow|resolve)(?:\/|$)/i.test(path))
    return 'it is an alias that hides which file is meant';
  return undefined;
}

export function resolveModelPath(cwd: string, name: string): string {
  const path = resolveUserPath(cwd, name);
  const problem = pathProblem(cwd, path);
  if (problem) throw new Error(`${name} cannot be used: ${problem}.`);
  return path.length > limits.patchPathChars ? path : asStored(path);
}

/** A model writes é as one character, and a Mac may have saved a name with two. Each name of a path has its own form. */
function asStored(path: string): string {
  if (!/[^ -~]/.test(path) || entryAt(path) || dirname(path) === path) return path;
  const [folder, name] = [asStored(dirname(path)), basename(path)];
  const spellings = [name, name.normalize('NFC'), name.normalize('NFD')];
  return spellings.map((each) => join(folder, each)).find(entryAt) ?? join(folder, name);
}
