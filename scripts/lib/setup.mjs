// Installs what a command needs and the machine lacks. It runs on Node 20, with nothing but Node's own modules.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fail, findProgram, root, run, tools } from './commands.mjs';

/** It brings VS Code 1.114, and Node 22. */
const codeServerVersion = '4.114.0';

/** Runs `install`, unless it has finished before for the same `version`. */
function once(directory, version, install) {
  const stamp = join(directory, '.installed');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === version) return;
  install();
  writeFileSync(stamp, version);
}

export const ensurePackages = () => installLocked(root);

/** Installs what the lock of `project` names. */
export function installLocked(project) {
  const lock = createHash('sha256')
    .update(readFileSync(join(project, 'package-lock.json')))
    .digest('hex');
  // No dependency needs its install script. An npm that has started this script would pass on its own two flags.
  const flags = ['--include=dev', '--ignore-scripts', '--loglevel=error', '--no-global', '--no-dry-run'];
  once(join(project, 'node_modules'), lock, () => run(findProgram('npm') ?? 'npm', ['ci', ...flags], { cwd: project }));
}

function fromCondaForge(name, specification, otherwise) {
  const prefix = join(tools, name);
  once(prefix, specification, () => {
    const conda =
      findProgram('micromamba', 'mamba', 'conda') ??
      fail(`${otherwise} Or install micromamba, and this command will do the rest.`);
    console.log(`Installing ${specification} into ${prefix}`);
    rmSync(prefix, { recursive: true, force: true });
    run(conda, [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      prefix,
      '--override-channels',
      '--channel',
      'conda-forge',
      ...specification.split(' '),
    ]);
  });
  return prefix;
}

/** Returns the program and leading arguments that start code-server. Its own launcher breaks on paths with spaces. */
export function ensureCodeServer(version = process.env.CODE_SERVER_VERSION ?? codeServerVersion) {
  const prefix = fromCondaForge(
    `code-server-${version}`,
    `code-server=${version}`,
    'code-server was not found: `npm start` also works with desktop VS Code, as `code` on the PATH.',
  );
  return [join(prefix, 'bin', 'node'), join(prefix, 'share', 'code-server', 'out', 'node', 'entry.js')];
}

/** Returns a Node that is new enough for the server and the tools, and puts it first on the PATH of all that this script starts. */
export function ensureNode() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return process.execPath;
  const prefix = fromCondaForge(
    'node',
    'nodejs=22',
    `Reins needs Node 22.19 or later, and this is ${process.version}. Install a newer Node.`,
  );
  const node = process.platform === 'win32' ? join(prefix, 'node.exe') : join(prefix, 'bin', 'node');
  process.env.PATH = dirname(node) + delimiter + process.env.PATH;
  // With this link, `npx vitest` and other npm scripts use it too.
  const link = join(root, 'node_modules', '.bin', 'node');
  if (process.platform !== 'win32' && !existsSync(link)) {
    mkdirSync(dirname(link), { recursive: true });
    rmSync(link, { force: true });
    symlinkSync(node, link);
  }
  return node;
}

/** Returns the directory of the oldest Node that `npm start` and `npm test` begin with. */
export const ensureNode20 = () =>
  join(fromCondaForge('node-20', 'nodejs=20', 'Node 20 was not found in .tools/.'), 'bin');

export const ensureLlamaServer = () =>
  join(fromCondaForge('llama', 'llama.cpp=*=cpu*', 'llama.cpp was not found in .tools/.'), 'bin', 'llama-server');

export const ensurePowerShell = () =>
  join(fromCondaForge('powershell', 'powershell', 'PowerShell was not found in .tools/.'), 'bin', 'pwsh');

/** Returns the directory of etcd, the control plane, the kubelet and kubectl. */
export const ensureKubernetes = () =>
  join(
    fromCondaForge(
      'kubernetes',
      'kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34 etcd',
      'Kubernetes was not found in .tools/.',
    ),
    'bin',
  );

const systemPrograms = {
  bubblewrap: ['bwrap'],
  chromium: ['chromium', 'chromium-browser', 'google-chrome'],
  git: ['git'],
  tmux: ['tmux'],
  'gnome-keyring': ['gnome-keyring-daemon'],
  dbus: ['dbus-run-session'],
  podman: ['podman'],
  runc: ['runc'],
  catatonit: ['catatonit'],
  slirp4netns: ['slirp4netns'],
  containerd: ['ctr'],
  iproute2: ['ip'],
};

export const findChromium = () => findProgram(...systemPrograms.chromium);

/** Installs Debian packages where that needs no password. Returns what the user must do otherwise. */
export function ensureSystemPackages(...packages) {
  const missing = packages.filter((name) => !findProgram(...systemPrograms[name]));
  if (missing.length === 0) return undefined;
  if (process.getuid?.() !== 0 || !findProgram('apt-get'))
    return `Install ${missing.join(' and ')}, for example with: sudo apt install ${missing.join(' ')}`;
  const options = {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
    stdio: ['ignore', 'ignore', 'inherit'],
  };
  console.log(`Installing ${missing.join(' and ')}`);
  run('apt-get', ['update', '-qq'], options);
  run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...missing], options);
  return undefined;
}

/** The program and script that start a tool from node_modules, on a Node that is new enough for it. */
export function toolCommand(packageName, command) {
  const directory = join(root, 'node_modules', packageName);
  const { bin } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
  return [ensureNode(), join(directory, bin[command] ?? bin)];
}

export function runTool(packageName, command, args, options) {
  const [node, script] = toolCommand(packageName, command);
  run(node, [script, ...args], options);
}
