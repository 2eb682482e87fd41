// The sandbox of macOS, in Seatbelt's language. Of the rules for one operation, the last that matches wins. A rule for a
// single operation beats one for its family (`file-read*`) in any order, so an allowance and its exceptions name the same.
import { posix } from 'node:path';
import { type Profile, protectedNames } from './profile';

const each = (filter: string, names: string) =>
  names
    .split(/\s+/)
    .map((name) => `(${filter} "${name}")`)
    .join(' ');

const processRules = [
  '(allow process-exec process-fork)',
  '(allow signal (target same-sandbox))',
  // Either this or a sysctl yields a process's arguments and environment, and the default does not cover it.
  '(deny process-info* process-info-pidinfo)',
  '(allow process-info* process-info-pidinfo (target same-sandbox))',
  `(allow sysctl-read ${each('sysctl-name-prefix', 'hw. machdep.cpu. kern.os kern.max sysctl.')})`,
  `(allow sysctl-read ${each(
    'sysctl-name',
    `kern.argmax kern.boottime kern.hostname kern.ngroups kern.secure_kernel kern.usrstack64 kern.version vm.loadavg`,
  )})`,
  // The names of users and groups, and where the temporary directory is.
  `(allow mach-lookup ${each(
    'global-name',
    'com.apple.system.opendirectoryd.libinfo com.apple.system.opendirectoryd.membership com.apple.bsd.dirhelper',
  )})`,
  '(deny mach-lookup (xpc-service-name-prefix ""))',
  // Python's process pools.
  '(allow ipc-posix-sem)',
  // F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file that is open only for reading.
  '(deny system-fcntl (fcntl-command 80 110))',
];

/** The user's other terminals are devices too. A command gets only those that it has made. */
const deviceRules = [
  '(deny file-read* (subpath "/dev"))',
  `(allow file-read* ${each('literal', '/dev /dev/random /dev/urandom /dev/autofs_nowait')})`,
  `(allow file-read* file-write-data file-ioctl (subpath "/dev/fd") ${each('literal', '/dev/null /dev/zero /dev/tty /dev/ptmx')})`,
  '(allow pseudo-tty)',
  '(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))',
];

/** Addresses, names and certificates. The resolver's is the only unix socket. */
const networkRules = [
  '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))',
  '(allow sysctl-read (sysctl-name-prefix "net.routetable."))',
  `(allow mach-lookup ${each(
    'global-name',
    'com.apple.SystemConfiguration.DNSConfiguration com.apple.SystemConfiguration.configd com.apple.trustd.agent',
  )})`,
];

/** The file system ignores case, by which the long s, outside ASCII, is an s too. */
const anyCase = (name: string) =>
  name
    .replace(/[a-z]/g, (letter) => (letter === 's' ? '([sS]|[^ -~]+)' : `[${letter}${letter.toUpperCase()}]`))
    .replaceAll('.', '[.]');

/** Skips the root by its depth, since its own path may hold such a name. */
const protectedBelow = (root: string) =>
  `(regex #"^${'/[^/]+'.repeat(root.split('/').filter(Boolean).length)}/(.*/)?(${protectedNames.map(anyCase).join('|')})(/.*)?$")`;

const parentsOf = (path: string): string[] =>
  path === '/' ? [] : [posix.dirname(path), ...parentsOf(posix.dirname(path))];

/**
 * The arguments of `sandbox-exec`. Paths are parameters, so no name can become a rule. `readOnly` holds the protected
 * paths that exist, with their links resolved.
 */
export function seatbeltArguments(profile: Profile, readOnly: string[]): string[] {
  const { workspace, hidden, visible, taskDirectory } = profile;
  const names = new Map<string, string>();
  const parameter = (path: string) => {
    if (!names.has(path)) names.set(path, `P${names.size}`);
    return `(param "${names.get(path)}")`;
  };
  // One rule a path: a rule with an empty list of paths would hold for all.
  const rules = (action: string, paths: string[], filter = 'subpath') =>
    [...new Set(paths)].map((path) => `(${action} (${filter} ${parameter(path)}))`);

  const writable = [...profile.scratch, ...workspace];
  const task = taskDirectory ? [taskDirectory] : [];
  const allTasks = task.map((path) => posix.dirname(path));
  const inTask = writable.filter((path) => task.some((own) => `${path}/`.startsWith(`${own}/`)));
  // A hard link would be a second name, under other rules.
  const change = 'file-write* file-link';

  const text = [
    '(version 1)',
    '(deny default)',
    ...processRules,
    ...(profile.network ? networkRules : []),
    '(allow file-read*)',
    '(deny file-link)',
    ...deviceRules,
    ...rules(`allow ${change}`, writable),
    ...rules(`deny file-read* ${change}`, allTasks),
    ...rules('allow file-read*', task),
    ...rules(`allow ${change}`, inTask),
    ...workspace.map((root) => `(deny ${change} (require-all (subpath ${parameter(root)}) ${protectedBelow(root)}))`),
    ...rules(`deny ${change}`, readOnly),
    // In the temporary directory, it tells /usr/bin/git and its like which program to run, also outside the sandbox.
    `(deny ${change} (regex #"^/private/var/folders/.*/${anyCase('xcrun_db')}$"))`,
    ...rules(`deny file-read* ${change}`, hidden),
    ...rules('allow file-read*', visible),
    // Programs look at each folder on the way to a file.
    '(allow file-read-metadata)',
    // Rules go by path, so a guarded file would leave them behind if a folder above it were moved.
    ...rules(
      'deny file-write-unlink',
      [...writable, ...[...writable, ...readOnly, ...hidden, ...allTasks].flatMap(parentsOf)],
      'literal',
    ),
  ].join('\n');
  return ['-p', text, ...[...names].flatMap(([path, name]) => ['-D', `${name}=${path}`]), '--'];
}
