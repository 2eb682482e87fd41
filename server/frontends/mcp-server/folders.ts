// A thread can write all of its working directory, so the caller's choice of that is a choice of permissions.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { UsageError } from '../../command-line';
import { resolveUserPath } from '../../config/home';
import { messageOf } from '../../protocol/errors';

/** What such folders hold gets run outside any sandbox, as with `.git/hooks` or `~/.nvm`. */
const holdsPrograms = (name: string) => /^(?:\..*|Library|AppData|homebrew)$/i.test(name);

/** The names that lead from a folder down to a path. Nothing if the path is elsewhere. */
function namesBelow(folder: string, path: string): string[] | undefined {
  const way = relative(folder, path);
  const names = way.split(sep);
  return isAbsolute(way) || names[0] === '..' ? undefined : names;
}

const isWide = (folder: string) =>
  dirname(folder) === folder || (existsSync(homedir()) && namesBelow(folder, realpathSync(homedir())) !== undefined);

const isInRepository = (folder: string): boolean =>
  !isWide(folder) && (existsSync(join(folder, '.git')) || isInRepository(dirname(folder)));

const isOutOfSight = (folder: string) => folder.split(sep).some(holdsPrograms);

/** A desktop app starts its servers in the home, in `/`, or in a folder of its own. */
const isProject = (folder: string) => isInRepository(folder) || !(isWide(folder) || isOutOfSight(folder));

function realDirectory(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`There is no directory ${path}.`);
  return realpathSync.native(path);
}

/** The folders in which the user lets calls write. */
export class Folders {
  /** None where the host has started us in no project. Then any git repository will do. */
  readonly #roots: string[];

  constructor(named: string[]) {
    try {
      const roots = named.map((root) => realDirectory(resolveUserPath('.', root)));
      this.#roots = roots.length > 0 ? roots : [realDirectory('.')].filter(isProject);
    } catch (error) {
      throw new UsageError(`--root: ${messageOf(error)}`);
    }
  }

  /** With links followed, so that the thread works in the very place that was checked. */
  find(cwd = '.'): string {
    return realDirectory(resolveUserPath(this.#roots[0] ?? resolve(), cwd));
  }

  requireWritable(cwd: string): void {
    const folder = this.find(cwd);
    const roots = this.#roots;
    const isAllowed =
      roots.length > 0
        ? roots.some((root) => namesBelow(root, folder)?.some(holdsPrograms) === false)
        : isInRepository(folder) && !isOutOfSight(folder);
    if (isAllowed) return;
    throw new Error(
      `Reins may not write in ${folder}. It may in ${roots.join(', ') || 'git repositories'}, apart from hidden folders. ` +
        'Start a thread with such a cwd, or with the sandbox "read-only". ' +
        'The user can allow another folder by adding --root DIR to the command line of reins mcp-server.',
    );
  }
}
