// Tests against real programs that are too large for every run: llama.cpp, a desktop keychain, Podman and Kubernetes.
import { fail } from './lib/commands.mjs';
import { ensureKubernetes, ensureLlamaServer, ensureSystemPackages, runTool } from './lib/setup.mjs';
import { packageExtension } from './lib/vsix.mjs';

const forContainers = ['podman', 'runc', 'catatonit', 'slirp4netns', 'containerd', 'iproute2'];
const missing = ensureSystemPackages('bubblewrap', 'chromium', 'git', 'dbus', 'gnome-keyring', ...forContainers);
if (missing) fail(missing);
ensureLlamaServer();
ensureKubernetes();
await packageExtension();
runTool('vitest', 'vitest', ['run', '--project=heavy', ...process.argv.slice(2)]);
