import { dirname, join } from 'node:path';
import { entryAt, existing, isWithin, outermost } from './paths';
import { type Profile, protectedPaths } from './profile';
import { fileWith, gitAttributes } from './stand-ins';

/** The arguments that confine a command to a profile. The seccomp filter is read from descriptor 4. */
export function bubblewrapArguments(profile: Profile, cwd: string): string[] {
  const writable = [...profile.scratch, ...profile.workspace];
  const readOnly = existing(protectedPaths(profile));
  // A hidden path inside another needs no mount, and the outer one would leave it no place.
  const hidden = outermost(profile.hidden);
  const { denied = [], guarded = [] } = profile;
  // Git stops at a device where it expects a file.
  const emptyFile = denied.length > 0 ? ['--ro-bind', fileWith('')] : ['--dev-bind', '/dev/null'];

  const uncover = (directory: string) =>
    profile.visible.filter((path) => isWithin(directory, path)).flatMap((path) => ['--ro-bind', path, path]);

  const { taskDirectory } = profile;
  const allTasks = taskDirectory ? [dirname(taskDirectory)] : [];
  const isInTask = (path: string) => taskDirectory !== undefined && isWithin(taskDirectory, path);
  const bind = (paths: string[]) => paths.sort().flatMap((path) => ['--bind', path, path]);

  // A mount point cannot be renamed. Otherwise a command could move a guarded path away by its parent, for the next to find.
  const pinned = new Set(writable);
  for (const path of [...readOnly, ...hidden, ...allTasks, ...profile.workspace]) {
    for (
      let parent = dirname(path);
      writable.some((root) => root !== parent && isWithin(root, parent));
      parent = dirname(parent)
    ) {
      pinned.add(parent);
    }
  }

  return [
    // With its own process namespace, nothing that a command starts outlives it, or us.
    ...['--die-with-parent', '--new-session', '--unshare-user', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL'],
    ...(profile.network ? [] : ['--unshare-net']),
    ...[pinned.delete('/') ? '--bind' : '--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
    // Later mounts cover earlier ones: parents come before children, and guards last.
    ...bind([...pinned].filter((path) => !isInTask(path))),
    ...allTasks.flatMap((all) => [
      '--tmpfs',
      all,
      '--ro-bind',
      `${taskDirectory}`,
      `${taskDirectory}`,
      '--remount-ro',
      all,
    ]),
    ...bind([...pinned].filter(isInTask)),
    ...readOnly.flatMap((path) => ['--ro-bind', path, path]),
    // Their parents are not pinned, as that would break ordinary renames within the workspace.
    ...guarded.filter((path) => !readOnly.includes(path)).flatMap((path) => ['--ro-bind-try', path, path]),
    // Hidden paths look empty, since many tools stop at a config file that they cannot read.
    ...hidden.flatMap((path) =>
      entryAt(path)?.isDirectory() ? ['--tmpfs', path, ...uncover(path), '--remount-ro', path] : [...emptyFile, path],
    ),
    ...(denied.length > 0 ? gitArguments(gitAttributes(denied, cwd)) : []),
    // The sandbox's own /dev is writable and ends with it.
    ...(profile.scratch.length === 0 ? ['--setenv', 'TMPDIR', '/dev/shm'] : []),
    ...cacheVariables(profile).flatMap((variable) => ['--setenv', ...variable]),
    ...['--seccomp', '4', '--chdir', cwd, '--'],
  ];
}

const gitArguments = (attributes: string) => [
  ...['--ro-bind', fileWith(attributes), '/dev/gitattributes'],
  ...['--setenv', 'GIT_CONFIG_PARAMETERS', "'core.attributesFile=/dev/gitattributes'"],
];

/** These tools stop if they cannot write their caches. They get others, as the user's own are trusted outside the sandbox. */
export function cacheVariables({ scratch: [scratch] }: Profile): string[][] {
  const user = process.getuid?.();
  const own = scratch && join(scratch, `reins-cache-${user}`);
  // Another user may have taken the name.
  const directory = own && (entryAt(own)?.uid ?? user) === user ? own : '/dev/shm';
  return Object.entries({ GOCACHE: 'go', UV_CACHE_DIR: 'uv', CCACHE_DIR: 'ccache' }).map(([name, folder]) => [
    name,
    join(directory, folder),
  ]);
}
