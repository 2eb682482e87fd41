import { existsSync, readdirSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { defaultHome, reinsHome, resolveUserPath } from '../config/home';
import type { SandboxPolicy } from '../protocol/permissions';
import { entryAt, isWithin, realLocation } from './paths';

/** What an action may touch. All paths have their links resolved. */
export interface Profile {
  /** The user's projects: writable, apart from the protected names. */
  workspace: string[];
  /** Writable directories for temporary files. */
  scratch: string[];
  /** Not even readable. */
  hidden: string[];
  /** Readable, although inside a hidden directory. */
  visible: string[];
  /** A task of `reins web` sees its own directory, and none of those beside it. */
  taskDirectory?: string | undefined;
  network: boolean;
}

/** Git and the editor run what these hold, outside any sandbox, and the last one configures Reins. */
export const protectedNames = ['.git', '.vscode', '.reins'];

/** Under the user's home directory. */
const credentialStores = [
  '.ssh',
  '.gnupg',
  '.aws',
  '.azure',
  '.kube',
  '.docker/config.json',
  '.config/gcloud',
  '.config/gh',
  '.config/git/credentials',
  '.git-credentials',
  '.netrc',
  '.npmrc',
  '.pypirc',
  '.pgpass',
  '.cargo/credentials',
  '.cargo/credentials.toml',
  '.gem/credentials',
  '.terraform.d/credentials.tfrc.json',
  '.vault-token',
  '.password-store',
  '.local/share/keyrings',
  '.codex/auth.json',
  '.claude/.credentials.json',
  '.bash_history',
  '.zsh_history',
  '.mozilla',
  '.config/google-chrome',
  '.config/chromium',
  'Library/Keychains',
];

const ownSecrets: string[] = [];

/** For a secret of this server's that lies outside its home. */
export const hideFromAgent = (path: string) => void ownSecrets.push(resolve(path));

export function secrecyOf(): Pick<Profile, 'hidden' | 'visible' | 'taskDirectory'> {
  const home = homedir();
  const stores = credentialStores.map((store) => join(home, store)).filter(entryAt);
  const skills = join(reinsHome(), 'skills');
  return {
    hidden: existing([reinsHome(), defaultHome(), ...ownSecrets, ...stores, ...stores.flatMap(linksIn)]),
    // Where it is a link, the link itself is mounted over, so that the path which the model is told still works.
    visible: entryAt(skills) ? [join(realLocation(reinsHome()), 'skills')].filter(existsSync) : [],
    taskDirectory: process.env.REINS_TASK_DIR ? realLocation(process.env.REINS_TASK_DIR) : undefined,
  };
}

/** Dotfile managers keep the keys elsewhere, and link them in. */
function linksIn(store: string): string[] {
  try {
    const links = readdirSync(store, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
    return links.map(({ name }) => realLocation(join(store, name))).filter((target) => entryAt(target)?.isFile());
  } catch {
    return [];
  }
}

/** The sandbox has its own of these. Ours hold the server's environment, and so its keys. */
const systemViews = ['/proc', '/sys', '/dev'];

/** Whether a path, with its links resolved, is kept from the tools that read without a sandbox around them. */
export function isPrivate(location: string, { hidden, visible, taskDirectory } = secrecyOf()): boolean {
  const within = (directories: string[]) => directories.some((directory) => isWithin(directory, location));
  if (taskDirectory && within([dirname(taskDirectory)]) && !within([taskDirectory])) return true;
  return (within(systemViews) && !within(['/dev/shm'])) || (within(hidden) && !within(visible));
}

/** The working directory and the writable roots, as they are named. */
export const foldersOf = (policy: SandboxPolicy, cwd: string) => [
  cwd,
  ...(policy.type === 'workspaceWrite' ? policy.writableRoots.map((root) => resolveUserPath(cwd, root)) : []),
];

/** Null where the user has chosen to have no sandbox of ours. */
export function profileOf(policy: SandboxPolicy, cwd: string): Profile | null {
  if (policy.type === 'dangerFullAccess' || policy.type === 'externalSandbox') return null;
  const secrecy = secrecyOf();
  if (policy.type === 'readOnly') return { workspace: [], scratch: [], ...secrecy, network: policy.networkAccess };
  return {
    workspace: existing(foldersOf(policy, cwd)),
    scratch: existing([
      ...(policy.excludeSlashTmp || process.platform === 'win32' ? [] : ['/tmp']),
      ...(policy.excludeTmpdirEnvVar || tmpdir() === '/tmp' ? [] : [tmpdir()]),
    ]),
    ...secrecy,
    network: policy.networkAccess,
  };
}

export const protectedPaths = ({ workspace }: Profile) =>
  workspace.flatMap((root) => protectedNames.map((name) => join(root, name)));

export const existing = (paths: string[]) => [...new Set(paths.filter(entryAt).map(realLocation))].filter(entryAt);
