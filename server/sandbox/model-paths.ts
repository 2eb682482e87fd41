import { resolveUserPath } from '../config/home';
import { realLocation } from './paths';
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
  return path;
}
