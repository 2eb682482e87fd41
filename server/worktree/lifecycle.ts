// Makes and removes worktrees. The user's HEAD, index, branches and files are only read.

import { randomBytes } from 'node:crypto';
import { constants, copyFileSync, mkdirSync, readdirSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join, relative, sep } from 'node:path';
import { projectDirectories } from '../config/project';
import type { Config } from '../config/schema';
import { Pace } from '../pace';
import { invalidRequest } from '../protocol/errors';
import type { Worktree } from '../protocol/threads';
import { entryAt, isWithin, realLocation } from '../sandbox/paths';
import { privacyTest, secrecyOf } from '../sandbox/secrecy';
import { surveyDenied } from '../sandbox/survey';
import { IgnoreRules } from '../workspace/ignore-rules';
import { fileNames } from './file-names';
import { git } from './git';
import { notesOf, originOf, worktreesHome } from './places';

/** A worktree with the project's files as they are now. `cwd` is the place in it that stands for `project`. */
export async function makeWorktree(project: string, config: Config): Promise<{ worktree: Worktree; cwd: string }> {
  const directories = projectDirectories(realLocation(project));
  const [root] = directories;
  await requireSuitable(root);
  const isPrivate = privacyTest(await surveyDenied(secrecyOf({ cwd: project }, config), [root]));
  // A copy of what is hidden from the agent would not be hidden.
  const { names = [], denied = [] } = Object.groupBy(await namesToCopy(directories), (name) =>
    isPrivate(join(root, name)) ? 'denied' : 'names',
  );
  const inside = relative(root, realLocation(project));
  const prefix = `${inside.replaceAll(sep, '/')}/`;
  if (inside && readdirSync(project).length > 0 && !names.some((name) => name.startsWith(prefix)))
    throw invalidRequest(`A worktree would hold nothing of ${project}, because the repository ${root} ignores it.`);

  const worktree = { project, path: join(worktreesHome(), randomBytes(6).toString('hex'), basename(root)) };
  const { base, origin } = notesOf(worktree.path);
  for (const directory of [dirname(worktree.path), base]) mkdirSync(directory, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(origin, root);
    // A checkout would run filters, and would lack what is not committed.
    await git(root, 'worktree', 'add', '--detach', '--no-checkout', worktree.path, 'HEAD');
    await git(root, '-C', worktree.path, 'read-tree', 'HEAD');
    await markAsLeftOut(root, worktree.path, new Set(denied));
    const pace = new Pace();
    for (const name of names) {
      // The second copy is made from the first, so that they agree even if the user saves in between.
      if (copy(root, base, name)) copy(base, worktree.path, name);
      if (pace.isDue) await pace.pause();
    }
    const cwd = join(worktree.path, inside);
    mkdirSync(cwd, { recursive: true });
    return { worktree, cwd };
  } catch (error) {
    await removeWorktree(worktree).catch(console.error);
    throw error;
  }
}

/** Otherwise git takes them for deleted, and a commit of everything would delete them. */
async function markAsLeftOut(root: string, path: string, names: Set<string>): Promise<void> {
  if (names.size === 0) return;
  const tracked = (await git(root, '-C', path, 'ls-files', '-z')).split('\0').filter((name) => names.has(name));
  while (tracked.length > 0)
    await git(root, '-C', path, 'update-index', '--skip-worktree', '--', ...tracked.splice(0, 200));
}

export async function removeWorktree({ path }: Worktree): Promise<void> {
  const root = originOf(path);
  for (const folder of [dirname(path), notesOf(path).folder])
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  // Git forgets this one alone, where `prune` would take the user's own too. The repository may be gone by now.
  await git(root, 'worktree', 'remove', '--force', path).catch(console.error);
}

async function requireSuitable(root: string): Promise<void> {
  if (!entryAt(join(root, '.git')))
    throw invalidRequest(`A worktree needs a git repository, and ${root} is not in one.`);
  if (isWithin(root, worktreesHome()))
    throw invalidRequest(`The repository ${root} is too wide for a worktree: it holds ${worktreesHome()}.`);
  await git(root, 'rev-parse', '--verify', '--quiet', 'HEAD').catch((error) => {
    throw error.exitCode === 1 ? invalidRequest(`A worktree needs a commit, and ${root} has none yet.`) : error;
  });
}

/** What git tracks or could, and the user's own instructions, which are often ignored. */
async function namesToCopy(directories: [string, ...string[]]): Promise<string[]> {
  const [root] = directories;
  const tracked = (await git(root, 'ls-files', '-z')).split('\0').filter(Boolean);
  const instructions = directories.flatMap((directory) =>
    readdirSync(directory)
      .filter((name) => /^agents(?:\.override)?\.md$/i.test(name))
      .map((name) => relative(root, join(directory, name)).replaceAll(sep, '/')),
  );
  return [...new Set([...tracked, ...(await fileNames(root, IgnoreRules.above(root))), ...instructions])];
}

/** Returns whether there was a file or a link to copy. */
function copy(from: string, to: string, name: string): boolean {
  const [source, target] = [join(from, name), join(to, name)];
  const entry = realLocation(dirname(source)) === dirname(source) ? entryAt(source) : undefined;
  if (!entry?.isFile() && !entry?.isSymbolicLink()) return false;
  mkdirSync(dirname(target), { recursive: true });
  if (entry.isFile()) copyFileSync(source, target, constants.COPYFILE_FICLONE);
  else symlinkSync(readlinkSync(source, 'buffer'), target);
  return true;
}
