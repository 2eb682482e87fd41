import { accessSync, constants, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve, sep } from 'node:path';

/** The editor writes `c:` where Windows writes `C:`. */
const comparable = (path: string) => (process.platform === 'win32' ? path.toLowerCase() : path);

export const isWithin = (directory: string, path: string) =>
  comparable(path + sep).startsWith(comparable(directory.endsWith(sep) ? directory : directory + sep));

/** macOS shows the folders of its data volume at the root too, without a link. Rules know them by that name. */
function withoutDataVolume(path: string): string {
  const short = process.platform === 'darwin' ? path.replace(/^\/System\/Volumes\/Data(?=\/)/, '') : path;
  return short !== path && entryAt(short)?.ino === entryAt(path)?.ino ? short : path;
}

/** The directory entry itself, or nothing where there is none that this user can reach. */
export function entryAt(path: string) {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Where a write to `path` would land: every link is followed, even one to a file that does not exist yet. */
export function realLocation(path: string): string {
  const entry = entryAt(path);
  if (entry) {
    try {
      return withoutDataVolume(realpathSync.native(path));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || !entry.isSymbolicLink()) return path;
      return realLocation(resolve(realLocation(dirname(path)), readlinkSync(path)));
    }
  }
  return dirname(path) === path ? path : join(realLocation(dirname(path)), basename(path));
}

export const existing = (paths: string[]) => [...new Set(paths.filter(entryAt).map(realLocation))].filter(entryAt);

/** Without those that lie inside another. */
export function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  const isInner = (path: string): boolean =>
    dirname(path) !== path && (all.has(dirname(path)) || isInner(dirname(path)));
  return [...all].filter((path) => !isInner(path));
}

/** A program that runs outside the sandbox must not come from a place where a sandboxed command could have put it. */
export function findTrustedProgram(name: string, writable: string[]): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter((directory) => isAbsolute(directory) && basename(directory) !== '.bin')
    .filter((directory) => !writable.some((root) => isWithin(root, realLocation(directory))))
    .map((directory) => join(directory, name))
    .find(isExecutable);
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
