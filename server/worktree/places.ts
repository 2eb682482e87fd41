// Where worktrees are, and what is kept about each.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { reinsHome } from '../config/home';
import { invalidRequest } from '../protocol/errors';
import { isWithin, realLocation } from '../sandbox/paths';
import type { ThreadRecord } from '../store/records';

/** Beside the home and not in it, since nothing in the home may be seen from the sandbox. */
export const worktreesHome = () => realLocation(`${reinsHome()}-worktrees`);

/** For the worktree at `path`: a copy of how it began, and a file that names its repository. No command reaches them. */
export function notesOf(path: string) {
  const folder = join(realLocation(reinsHome()), 'worktrees', basename(dirname(path)));
  return { folder, base: join(folder, 'base'), origin: join(folder, 'origin') };
}

export const worktreeIsGone = (path: string) => invalidRequest(`The worktree ${path} is gone.`);

/** The root of the repository from which the worktree at `path` was made. */
export function originOf(path: string): string {
  const { origin } = notesOf(path);
  if (!existsSync(origin)) throw worktreeIsGone(path);
  return readFileSync(origin, 'utf8');
}

/** Nothing for a thread that a client has since moved to another directory. */
export const worktreeOf = ({ worktree, settings }: Pick<ThreadRecord, 'worktree' | 'settings'>) =>
  worktree && isWithin(worktree.path, settings.cwd) ? worktree : null;

/** For a directory in a worktree, the same one in the project. Its trust, rules and configuration hold in the worktree. */
export function inProject(directory: string): string {
  const home = worktreesHome();
  const [id, name, ...below] = isWithin(home, directory) ? relative(home, directory).split(sep) : [];
  return id && name ? join(originOf(join(home, id, name)), ...below) : directory;
}
