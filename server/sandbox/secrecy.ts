// The one deny list: what is kept from commands, file tools, search, mentions and the ledger.
import { existsSync, readdirSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { credentialStores } from '../config/deny-read';
import { defaultHome, reinsHome, resolveUserPath } from '../config/home';
import { projectDirectories } from '../config/project';
import type { Config } from '../config/schema';
import { inProject } from '../worktree/places';
import { type Glob, globsOf, globTest } from './globs';
import { entryAt, existing, isWithin, realLocation } from './paths';

/** All paths have their links resolved. */
export interface Secrecy {
  /** Not even readable. Once surveyed, these include all that `denied` matches. */
  hidden: string[];
  /** Readable, although inside a hidden directory. */
  visible: string[];
  /** The user's `deny_read`. */
  denied?: Glob[];
  /** A task of `reins web` sees its own directory, and none of those beside it. */
  taskDirectory?: string | undefined;
}

export interface Place {
  cwd: string;
  roots?: string[] | undefined;
}

const storePaths = credentialStores.map((store) => ({ store, path: resolveUserPath('/', store) }));
const ownSecrets: string[] = [];

/** For a secret of this server's that lies outside its home. */
export const hideFromAgent = (path: string) => void ownSecrets.push(resolve(path));

export const ownPaths = () => existing([reinsHome(), defaultHome(), ...ownSecrets]);

/** The folders of a thread, their repositories' roots, and for a worktree the project from which it came. */
export function workspaceFolders({ cwd, roots = [] }: Place): string[] {
  const own = [...new Set([cwd, inProject(cwd), ...roots])].map(realLocation);
  // A repository of dotfiles does not make the whole home a workspace.
  const tops = own
    .map((folder) => projectDirectories(folder)[0])
    .filter((top) => own.includes(top) || top !== realLocation(homedir()));
  return [...new Set([...own, ...tops])];
}

/** What is known without a look through the workspace. */
export function secrecyOf(place: Place, { deny_read = [], deny_read_exempt = [] }: Config): Secrecy {
  const folders = deny_read.length > 0 ? workspaceFolders(place) : [];
  const denied = deny_read.flatMap((pattern) => globsOf(pattern, folders));
  const named = [
    ...storePaths.flatMap(({ store, path }) => (deny_read_exempt.includes(store) ? [] : path)),
    ...denied.flatMap(({ base, pattern }) => (pattern ? [] : base)),
  ];
  const skills = join(reinsHome(), 'skills');
  return {
    hidden: [...new Set([...ownPaths(), ...withLinkTargets(named)])],
    // Where it is a link, the link itself is mounted over, so that the path which the model is told still works.
    visible: entryAt(skills) ? [join(realLocation(reinsHome()), 'skills')].filter(existsSync) : [],
    denied,
    taskDirectory: process.env.REINS_TASK_DIR ? realLocation(process.env.REINS_TASK_DIR) : undefined,
  };
}

/** Those that exist. Dotfile managers keep the keys elsewhere, and link them in. */
export function withLinkTargets(paths: string[]): string[] {
  const present = existing(paths);
  const links = present.flatMap(entriesOf).filter((entry) => entry.isSymbolicLink());
  const targets = links.map(({ parentPath, name }) => realLocation(join(parentPath, name)));
  return [...present, ...targets.filter((target) => entryAt(target)?.isFile())];
}

function entriesOf(directory: string) {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** A browser's profile has too many files to look at before each command. */
const mostEntriesOfFolder = 200;

export const identityOf = ({ dev, ino }: Stats) => `${dev} ${ino}`;

/** The hidden files that have other names too. */
export function hardLinked({ hidden }: Secrecy): Set<string> {
  const own = ownPaths();
  const identities = new Set<string>();
  for (const top of hidden) {
    const queue = [top];
    for (const path of queue) {
      const entry = entryAt(path);
      if (entry?.isFile() && entry.nlink > 1) identities.add(identityOf(entry));
      if (!entry?.isDirectory() || queue.length > mostEntriesOfFolder || (path !== top && own.includes(top))) continue;
      for (const { name } of entriesOf(path).slice(0, mostEntriesOfFolder)) queue.push(join(path, name));
    }
  }
  return identities;
}

/** The sandbox has its own of these. Ours hold the server's environment, and so its keys. */
const systemView = /^\/(?:proc|sys|dev(?!\/shm(?:\/|$)))(?:\/|$)/;

/**
 * Whether a path is kept from what reads without a sandbox around it. Make it once for many paths.
 * With null for the entry, it goes by the name alone.
 */
export function privacyTest(secrecy: Secrecy): (location: string, entry?: Stats | null) => boolean {
  const { visible, taskDirectory } = secrecy;
  const hidden = new Set(secrecy.hidden);
  const isHidden = (path: string): boolean => hidden.has(path) || (dirname(path) !== path && isHidden(dirname(path)));
  const isDenied = globTest(secrecy.denied ?? []);
  const within = (directories: string[], path: string) => directories.some((directory) => isWithin(directory, path));
  let linked: Set<string> | undefined;
  // Files mostly come folder by folder.
  let last = { folder: '', isHidden: false };
  return (location, entry = entryAt(location)) => {
    if (taskDirectory && isWithin(dirname(taskDirectory), location) && !isWithin(taskDirectory, location)) return true;
    if (systemView.test(location) || isDenied(location)) return true;
    const folder = dirname(location);
    if (folder !== last.folder) last = { folder, isHidden: isHidden(folder) };
    if (last.isHidden || hidden.has(location)) return !within(visible, location);
    if (!entry?.isFile() || entry.nlink === 1) return false;
    linked ??= hardLinked(secrecy);
    return linked.has(identityOf(entry));
  };
}

/** By its own name, or by where its links lead. */
export function isPrivate(path: string, secrecy: Secrecy): boolean {
  return globTest(secrecy.denied ?? [])(path) || privacyTest(secrecy)(realLocation(path));
}
