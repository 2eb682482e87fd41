import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { vi } from 'vitest';
import { findProgram } from '../../scripts/lib/commands.mjs';
import { ensureKubernetes } from '../../scripts/lib/setup.mjs';
import { deployFile, output, type Podman } from './podman';

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

const script = fileURLToPath(new URL('cluster.sh', import.meta.url));
const patience = { timeout: 120_000, interval: 500 };

/** With cgroups v1, each controller has a tree of its own. */
const cgroupTrees = () =>
  [...readFileSync('/proc/mounts', 'utf8').matchAll(/^\S+ (\S+) cgroup2? /gm)].map(([, path]) => path);

function removeCgroup(path: string): void {
  if (!existsSync(path)) return;
  for (const entry of readdirSync(path, { withFileTypes: true }))
    if (entry.isDirectory()) removeCgroup(join(path, entry.name));
  rmdirSync(path);
}

/** The cluster of cluster.sh, with the shipped namespaces and Role. It needs root. */
export async function startCluster(podman: Podman) {
  const programs = ensureKubernetes();
  const at = (...names: string[]) => podman.at('cluster', ...names);
  mkdirSync(at('bin'), { recursive: true });

  await podman.imageOf('pause', [findProgram('catatonit')], 'ENTRYPOINT ["/bin/catatonit", "-P"]');
  await podman.imageOf('kubectl', [join(programs, 'kubectl')]);
  await podman.build('reins-backend', '--target=backend', '--build-arg=KUBECTL=localhost/kubectl');
  const images = ['pause', 'reins-task:test', 'reins-backend:test'].map((name) => `localhost/${name}`);
  await podman.run('save', '--multi-image-archive', '--output', at('images.tar'), ...images);

  function writeKubeconfig(name: string, token: string) {
    const cluster = { server: 'https://10.96.0.1', 'certificate-authority': at('apiserver.crt') };
    const config = {
      clusters: [{ name, cluster }],
      users: [{ name, user: { token } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      'current-context': name,
    };
    writeFileSync(at(`${name}.json`), JSON.stringify(config));
    return at(`${name}.json`);
  }
  const adminToken = randomUUID();
  const admin = writeKubeconfig('admin', adminToken);
  writeFileSync(at('tokens.csv'), `${adminToken},admin,admin,system:masters\n`);
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  writeFileSync(at('accounts.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));

  const cgroup = basename(podman.at());
  for (const tree of cgroupTrees()) mkdirSync(join(tree, cgroup));
  const namespaces = ['--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
  const node = spawn('unshare', [...namespaces, 'bash', script, at(), cgroup], {
    env: { PATH: programs + delimiter + process.env.PATH, HOME: at() },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const ended = once(node, 'close');
  async function stop() {
    node.stdin.end();
    await ended;
    await vi.waitFor(() => cgroupTrees().map((tree) => removeCgroup(join(tree, cgroup))), patience);
  }

  const enter = `#!/bin/sh\nexec nsenter --net=/proc/${node.pid}/ns/net '${join(programs, 'kubectl')}' "$@"\n`;
  writeFileSync(at('bin', 'kubectl'), enter, { mode: 0o755 });
  const kubectl = (...args: string[]) => output(at('bin', 'kubectl'), args, { KUBECONFIG: admin, HOME: at() });
  async function apply(manifest: string) {
    writeFileSync(at('manifest'), manifest);
    await kubectl('apply', '--validate=strict', '--warnings-as-errors', '--filename', at('manifest'));
  }

  // There is no provisioner, so the volumes are made beforehand.
  const volumes = Array.from({ length: 12 }, (_, index) => {
    const name = `volume-${index}`;
    mkdirSync(at(name));
    chmodSync(at(name), 0o777);
    const spec = { capacity: { storage: '20Gi' }, accessModes: ['ReadWriteOnce'], hostPath: { path: at(name) } };
    return { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name }, spec };
  });

  try {
    await Promise.race([once(node.stdout, 'data'), ended.then(() => Promise.reject(new Error('The cluster ended.')))]);
    await apply(readFileSync(deployFile('tasks.yaml'), 'utf8'));
    await apply(JSON.stringify({ apiVersion: 'v1', kind: 'List', items: volumes }));
    await vi.waitFor(() => kubectl('wait', '--for=condition=Ready', 'node/node'), patience);
    await vi.waitFor(() => kubectl('get', '--namespace=reins-tasks', 'serviceaccount/default'), patience);
    await kubectl('wait', '--namespace=reins-tasks', '--for=jsonpath={.status.used.pods}=0', 'quota/all-tasks');
    const token = await kubectl('create', 'token', 'backend', '--namespace=reins');
    /** With no more rights than the shipped Role gives. */
    const env = { PATH: at('bin') + delimiter + process.env.PATH, KUBECONFIG: writeKubeconfig('backend', token) };
    return { env, kubectl, apply, stop };
  } catch (error) {
    console.error(await output('tail', ['-n', '15', at('kubelet.log'), at('containerd.log')]).catch(String));
    await stop();
    throw error;
  }
}
