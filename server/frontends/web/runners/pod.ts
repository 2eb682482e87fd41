// The objects that a task has in a cluster. They pass the `restricted` Pod Security level.
import { createHash } from 'node:crypto';
import { limits } from '../../../protocol/limits';
import { type ContainerSettings, labelsOf, nameOf, type Stage } from './engine';
import { volumePath } from './scripts';

export interface ClusterSettings extends ContainerSettings {
  namespace: string;
  storageMiB: number;
  storageClass: string | undefined;
  /** How long a pod may wait for a node, its volume and its image. */
  startSeconds: number;
  agentHasNetwork: boolean;
}

const pidFile = '/tmp/.reins-pid';

/**
 * The work is done by `kubectl exec`, whose streams no node logs. The pod's own process only waits for that to come and
 * go, so a pod whose backend has died ends by itself.
 */
const keeper = `trap exit TERM
until [ -s ${pidFile} ]; do [ $SECONDS -lt ${limits.web.silenceSeconds} ] || exit; sleep 0.2; done
read -r pid < ${pidFile}
while kill -0 "$pid" 2>/dev/null; do sleep 1 & wait $!; done`;

/** A pod's spec has no limit on processes. This one counts by user, and each task is a user of its own. */
export const inPod = (script: string, { pids }: ClusterSettings) => `echo $$ > ${pidFile}
ulimit -u ${pids}
${script}`;

const userOf = (taskId: string) => 1_000_000 + (createHash('sha256').update(taskId).digest().readUInt32BE() % 2 ** 30);

export const claimOf = (taskId: string, settings: ClusterSettings) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: nameOf(taskId), labels: labelsOf(settings, taskId) },
  spec: {
    accessModes: ['ReadWriteOnce'],
    storageClassName: settings.storageClass,
    resources: { requests: { storage: `${settings.storageMiB}Mi` } },
  },
});

export function podOf(taskId: string, stage: Stage, settings: ClusterSettings) {
  const { image, cpus, memoryMiB, agentHasNetwork } = settings;
  const user = userOf(taskId);
  const isOnline = stage === 'setup' || (stage === 'agent' && agentHasNetwork);
  const memory = `${memoryMiB}Mi`;
  const container = {
    name: 'task',
    image,
    command: ['bash', '-c', keeper],
    // An agent mostly waits for its model, so it reserves little of the CPU that it may use.
    resources: { limits: { cpu: cpus, memory }, requests: { cpu: `${Math.ceil(cpus * 100)}m`, memory } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    volumeMounts: [
      { name: 'task', mountPath: volumePath },
      { name: 'tmp', mountPath: '/tmp' },
    ],
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: nameOf(taskId),
      labels: { ...labelsOf(settings, taskId, stage), 'reins/network': isOnline ? 'internet' : 'none' },
    },
    spec: {
      restartPolicy: 'Never',
      terminationGracePeriodSeconds: 1,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      // Makes the pod's pause process its init, which reaps.
      shareProcessNamespace: true,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: user,
        runAsGroup: user,
        fsGroup: user,
        fsGroupChangePolicy: 'OnRootMismatch',
        seccompProfile: { type: 'RuntimeDefault' },
      },
      containers: [container],
      volumes: [
        { name: 'task', persistentVolumeClaim: { claimName: nameOf(taskId) } },
        { name: 'tmp', emptyDir: { medium: 'Memory', sizeLimit: memory } },
      ],
    },
  };
}
