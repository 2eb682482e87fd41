// Podman with a store of its own, and the shipped Containerfile built on a base that is made of this machine's programs.
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram, root } from '../../scripts/lib/commands.mjs';

export type Podman = Awaited<ReturnType<typeof makePodman>>;

export const deployFile = (name: string) => join(root, 'scripts', 'deploy', name);

export const output = async (program: string, args: string[], env?: object) =>
  (await promisify(execFile)(program, args, { env: { ...process.env, ...env } })).stdout.trim();

const basePrograms = 'bash sh git env cat chmod chown grep id ln ls mkdir rm sed sha256sum sleep tail touch'.split(' ');

/** Copies programs to /bin of a new root, with the libraries that they load. */
function copyPrograms(directory: string, programs: string[]): void {
  const copy = (from: string, to: string) => cpSync(realpathSync(from), join(directory, to));
  for (const program of programs) {
    copy(program, join('bin', basename(program)));
    // It fails for a static program.
    const listing = execFileSync('sh', ['-c', 'ldd "$0" 2>/dev/null; :', program], { encoding: 'utf8' });
    for (const [path] of listing.matchAll(/\/.*(?= \(0x)/g))
      copy(path, /^\/(?:usr\/)?lib/.test(path) ? path : join('lib', basename(path)));
  }
}

export async function makePodman() {
  const directory = mkdtempSync('/var/tmp/reins-');
  const at = (...names: string[]) => join(directory, ...names);
  const env = { CONTAINERS_CONF: at('containers.conf'), CONTAINERS_STORAGE_CONF: at('storage.conf') };
  writeFileSync(
    env.CONTAINERS_CONF,
    `[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[network]
network_config_dir = "${at('networks')}"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
tmp_dir = "${at('tmp')}"`,
  );
  writeFileSync(
    env.CONTAINERS_STORAGE_CONF,
    `[storage]\ndriver = "overlay"\ngraphroot = "${at('store')}"\nrunroot = "${at('run')}"`,
  );
  const run = (...args: string[]) => output('podman', args, env);

  /** An image of nothing but these programs. */
  async function imageOf(name: string, programs: string[], ...changes: string[]) {
    for (const folder of ['etc', 'tmp']) mkdirSync(at(name, folder), { recursive: true });
    copyPrograms(at(name), programs);
    await output('tar', ['-C', at(name), '-cf', at(`${name}.tar`), '.']);
    await run('import', ...changes.map((change) => `--change=${change}`), at(`${name}.tar`), `localhost/${name}`);
  }

  const build = (name: string, ...options: string[]) =>
    run(
      ...['build', '--pull-never', '--network=none', '--layers', '--build-arg=BASE=localhost/base', ...options],
      ...['--file', deployFile('Containerfile'), '--tag', `localhost/${name}:test`, join(root, 'dist')],
    );

  async function remove() {
    await run('rm', '--all', '--force', '--time=0');
    for (const [, mount] of readFileSync('/proc/mounts', 'utf8').matchAll(/^\S+ (\S+)/gm))
      if (mount.startsWith(`${directory}/`)) await output('umount', ['--lazy', mount]);
    rmSync(directory, { recursive: true, force: true });
  }

  await imageOf(
    'base',
    [process.execPath, ...basePrograms.map((name) => findProgram(name))],
    'ENV PATH=/usr/local/bin:/bin',
  );
  await build('reins-task');
  return { at, env, run, imageOf, build, remove };
}
