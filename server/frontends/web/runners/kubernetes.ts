import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../protocol/errors';
import { type Engine, nameOf, ownerLabel, type Stage } from './engine';
import { type ClusterSettings, claimOf, inPod, podOf } from './pod';
import { Program } from './program';
import { outOfMemory } from './scripts';

interface Explained {
  reason?: string;
  message?: string;
}

interface PodStatus extends Explained {
  phase: string;
  conditions?: (Explained & { type: string; status: string })[];
  containerStatuses?: { state: { waiting?: Explained; terminated?: Explained } }[];
}

const pollMs = { first: 200, longest: 3000 };
const removalLimitMs = 120_000;
/** Reasons that waiting does not cure. */
const hopeless = /^(?:ErrImage|ImagePullBackOff|InvalidImageName|CreateContainer|RunContainer)/;

/** What keeps a pod from running, or has ended it. */
function troubleOf({ conditions, containerStatuses, ...pod }: PodStatus): Explained {
  const { waiting, terminated } = containerStatuses?.[0]?.state ?? {};
  const unscheduled = conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  return pod.reason ? pod : (terminated ?? waiting ?? unscheduled ?? {});
}

const inWords = ({ reason = 'Pending', message }: Explained) => (message ? `${reason}: ${message}` : reason);

/** Calls `look` until it returns something, or the time is up. */
async function poll<T>(limitMs: number, look: () => Promise<T | undefined>, signal?: AbortSignal) {
  const deadline = Date.now() + limitMs;
  for (let pause = pollMs.first; ; pause = Math.min(pause * 1.3, pollMs.longest)) {
    const found = await look();
    if (found !== undefined || Date.now() > deadline) return found;
    await sleep(pause, undefined, { signal });
  }
}

/** A pod and a claim for each task, through `kubectl` and whatever cluster it is set up for. */
export class KubernetesEngine implements Engine {
  readonly agentHasNetwork: boolean;
  readonly #kubectl: Program;

  constructor(private readonly settings: ClusterSettings) {
    this.#kubectl = new Program('kubectl', [`--namespace=${settings.namespace}`]);
    this.agentHasNetwork = settings.agentHasNetwork;
  }

  async open(): Promise<void> {
    const { settings } = this;
    const trial = randomUUID();
    try {
      await this.#kubectl.run(['delete', 'pods', `--selector=${ownerLabel}=${settings.owner}`, '--wait=false']);
      await this.#create(podOf(trial, 'agent', settings), '--dry-run=server');
    } catch (error) {
      // A full namespace must not keep the user from deleting tasks.
      if (messageOf(error).includes('exceeded quota')) return;
      throw new Error(`${messageOf(error)}\ndocs/runners.md shows how to set up the namespace ${settings.namespace}.`);
    }
  }

  createVolume(taskId: string): Promise<void> {
    return this.#create(claimOf(taskId, this.settings));
  }

  removeVolume(taskId: string): Promise<void> {
    return this.#remove(`persistentvolumeclaim/${nameOf(taskId)}`);
  }

  async run(taskId: string, stage: Stage, script: string, signal: AbortSignal) {
    const { settings } = this;
    await this.#create(podOf(taskId, stage, settings));
    let trouble: Explained = {};
    const hasStarted = async () => {
      const status = await this.#statusOf(taskId);
      if (!status) throw new Error('The pod was deleted before it started.');
      if (status.phase === 'Running') return true;
      trouble = troubleOf(status);
      if (status.phase === 'Pending' && !hopeless.test(trouble.reason ?? '')) return undefined;
      throw new Error(`The pod cannot start. ${inWords(trouble)}`);
    };
    if (!(await poll(settings.startSeconds * 1000, hasStarted, signal)))
      throw new Error(`The pod did not start within ${settings.startSeconds} s. ${inWords(trouble)}`);
    const command = ['bash', '-c', inPod(script, settings)];
    return this.#kubectl.start(['exec', '--stdin', '--container=task', nameOf(taskId), '--', ...command]);
  }

  async causeOfEnd(taskId: string): Promise<string | undefined> {
    // Where the whole container is killed for its memory, the node takes a moment to say so.
    const status = await poll(3000, async () => {
      const latest = await this.#statusOf(taskId);
      return latest?.phase === 'Running' ? undefined : (latest ?? null);
    });
    if (status === null) return 'Its pod was deleted.';
    if (status?.reason) return inWords(status);
    return status && troubleOf(status).reason === 'OOMKilled' ? outOfMemory : undefined;
  }

  removeContainer(taskId: string): Promise<void> {
    return this.#remove(`pod/${nameOf(taskId)}`);
  }

  async #statusOf(taskId: string): Promise<PodStatus | undefined> {
    const json = await this.#kubectl.run(['get', `pod/${nameOf(taskId)}`, '--ignore-not-found', '--output=json']);
    return json ? JSON.parse(json).status : undefined;
  }

  async #create(object: object, ...options: string[]): Promise<void> {
    await this.#kubectl.run(['create', '--filename=-', ...options], JSON.stringify(object));
  }

  /** kubectl's own waiting needs the right to watch. */
  async #remove(object: string): Promise<void> {
    const isThere = (...args: string[]) => this.#kubectl.run([...args, object, '--ignore-not-found', '--output=name']);
    if (!(await isThere('delete', '--wait=false'))) return;
    if (!(await poll(removalLimitMs, async () => ((await isThere('get')) ? undefined : true))))
      throw new Error(`The cluster has not removed ${object} within ${removalLimitMs / 1000} s. Is its node down?`);
  }
}
