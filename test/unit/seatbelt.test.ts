import { expect, test } from 'vitest';
import { seatbeltArguments } from '../../server/sandbox/seatbelt-profile';
import { seatbelt } from '../support/seatbelt';

const project = '/Users/me/my "project") (allow default';
const profile = {
  workspace: [project],
  scratch: ['/private/tmp', '/private/var/folders/ab/cd/T'],
  hidden: ['/Users/me/.ssh', '/Users/me/.reins', `${project}/config/live/.env`],
  visible: ['/Users/me/.reins/skills'],
  network: false,
};
const readOnly = [`${project}/vendor/lib/.git`, `${project}/linked settings`];
const allows = seatbelt(seatbeltArguments(profile, readOnly));
const inProject = (...names: string[]) => names.map((name) => `${project}/${name}`);

function expectOnly(operation: string, allowed: string[], denied: string[], policy = allows) {
  expect([...allowed, ...denied].filter((subject) => policy(operation, subject))).toEqual(allowed);
}

test('no path is part of the text', () => {
  expect(seatbeltArguments(profile, readOnly)[1]).not.toMatch(/Users|allow default/);
});

test.each(['file-write-data', 'file-write-create', 'file-write-unlink', 'file-write-mode', 'file-link'])(
  '%s works in the workspace and scratch, and nowhere else',
  (operation) =>
    expectOnly(
      operation,
      [...inProject('a', '.gitignore', '.github/x', 'a.git/x', 'vendor/lib/a'), '/private/tmp/clone/.git/config'],
      [
        ...inProject('.git', '.git/config', '.GIT/config', 'a/b/c/d/.vscode/x', '.vſcode', '.Reins/config.toml'),
        ...inProject('linked settings/tasks.json', 'config/live/.env'),
        ...[`${project}2/a`, '/Users/me/.zshrc', '/Users/me/.reins/skills/a', '/dev/disk0'],
        '/private/var/folders/ab/cd/T/xcrun_db',
      ],
    ),
);

test('credentials, our own store and other terminals cannot be read', () =>
  expectOnly(
    'file-read-data',
    ['/usr/bin/git', `${project}/.git/config`, '/Users/me/.reins/skills/a/SKILL.md', '/dev/urandom', '/dev/fd/0'],
    ['/Users/me/.ssh', '/Users/me/.ssh/id', '/Users/me/.reins/secrets.json', profile.hidden[2], '/dev/ttys001'],
  ));

test('the folders above a guarded path stay where they are, and can be written in', () => {
  const parents = [project, ...inProject('vendor', 'vendor/lib', 'config', 'config/live')];
  expectOnly('file-write-unlink', inProject('src', 'config/other'), parents);
  expectOnly('file-write-create', inProject('vendor/new', 'config/live/new'), []);
});

test('a workspace may lie below a protected name, or in scratch', () => {
  const [below, inScratch] = ['/Users/me/.vscode/mine', '/private/tmp/a/mine'];
  const policy = seatbelt(seatbeltArguments({ ...profile, workspace: [below, inScratch] }, []));
  expectOnly('file-write-data', [`${below}/a`, `${inScratch}/a`], [`${below}/.git/a`, `${inScratch}/.git/a`], policy);
  expectOnly('file-write-unlink', ['/private/tmp/b'], ['/private/tmp/a', inScratch], policy);
});

test('empty lists allow nothing', () => {
  const policy = seatbelt(seatbeltArguments({ ...profile, workspace: [], scratch: [], visible: [] }, []));
  expectOnly('file-write-data', ['/dev/null'], [`${project}/a`, '/private/tmp/a'], policy);
  expectOnly('file-read-data', [`${project}/a`], ['/Users/me/.reins/skills/a'], policy);
});

test('a task sees none of those beside it', () => {
  const [own, other] = ['/private/tmp/tasks/1', '/private/tmp/tasks/2'];
  const policy = seatbelt(seatbeltArguments({ ...profile, workspace: [`${own}/work`], taskDirectory: own }, []));
  expectOnly('file-read-data', [`${own}/a`], [`${other}/a`], policy);
  expectOnly('file-write-data', [`${own}/work/a`], [`${own}/a`, `${other}/a`], policy);
});

test.each([false, true])('with the network %s, no other process or service is in reach', (network) => {
  const policy = seatbelt(seatbeltArguments({ ...profile, network }, []));
  expect(policy('network-outbound', '127.0.0.1:80')).toBe(network);
  expectOnly('network-outbound', [], ['/private/var/run/docker.sock', '/private/tmp/agent.sock'], policy);
  const services = ['SecurityServer', 'pasteboard.1', 'coreservices.launchservicesd', 'coreservices.appleevents'];
  const denied = services.map((name) => `com.apple.${name}`);
  expectOnly('mach-lookup', ['com.apple.system.opendirectoryd.libinfo'], denied, policy);
  expectOnly('sysctl-read', ['hw.ncpu', 'kern.osrelease'], ['kern.procargs2.1', 'kern.proc.all'], policy);
  for (const operation of ['signal', 'process-info-pidinfo'])
    expectOnly(operation, ['same-sandbox'], ['others'], policy);
  expectOnly('system-fcntl', ['3'], ['80', '110'], policy);
  expect(['appleevent-send', 'job-creation', 'lsopen', 'user-preference-write'].filter((op) => policy(op))).toEqual([]);
});
