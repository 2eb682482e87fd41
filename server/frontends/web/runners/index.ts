import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { type parseCommandLine, UsageError } from '../../../command-line';
import { ensureHome } from '../../../config/home';
import { keptSecret } from '../../../store/files';
import { ContainedRunner } from './contained';
import { ContainerEngine } from './container';
import { KubernetesEngine } from './kubernetes';
import { LocalRunner } from './local';
import type { Runner, RunnerContext } from './runner';

const word = { type: 'string' } as const;
const sharedOptions = { image: word, cpus: word, memory: word, pids: word, 'agent-network': word };
const ownOptions = {
  local: {},
  container: { ...sharedOptions, engine: word, 'setup-network': word },
  kubernetes: { ...sharedOptions, namespace: word, storage: word, 'storage-class': word, 'start-seconds': word },
};

export const runnerOptions = {
  runner: { type: 'string', default: 'local' },
  ...ownOptions.container,
  ...ownOptions.kubernetes,
} as const;

export const runnerUsage = `  --runner NAME           local (the default), container or kubernetes.

With container or kubernetes:
  --image NAME            The tasks' image, by default reins-task.
  --cpus N                The limits of each task: by default 2 CPUs,
  --memory SIZE           4g of memory,
  --pids N                and 1024 processes and threads.
  --agent-network NAME    none (the default), or a network of the engine. With kubernetes, none or internet.
With container:
  --engine PROGRAM        podman (the default) or docker.
  --setup-network NAME    The network of the set-up command, by default the engine's own.
With kubernetes:
  --namespace NAME        Where tasks run, by default reins-tasks.
  --storage SIZE          Each task's volume, by default 10g.
  --storage-class NAME    Its class, by default the cluster's own.
  --start-seconds N       How long a pod may take to start, by default 300.
`;

type Values = ReturnType<typeof parseCommandLine<typeof runnerOptions>>['values'];

export function makeRunner(values: Values, context: RunnerContext): Runner {
  const { runner, image = 'reins-task', 'agent-network': agentNetwork = 'none' } = values;
  if (!Object.hasOwn(ownOptions, runner)) throw new UsageError(`There is no runner "${runner}".`);
  // Someone who sets a limit must not get tasks without one.
  const known = { runner, ...ownOptions[runner as keyof typeof ownOptions] };
  const stray = Object.keys(values).find((name) => name in runnerOptions && !(name in known));
  if (stray) throw new UsageError(`--${stray} does not go with --runner ${runner}.`);
  if (runner === 'local') return new LocalRunner(context);

  const settings = {
    image,
    cpus: numberFrom('cpus', values.cpus ?? '2', /^\d+(?:\.\d{1,3})?$/, 'a number, such as 2 or 0.5'),
    memoryMiB: mebibytes('memory', values.memory ?? '4g'),
    pids: numberFrom('pids', values.pids ?? '1024'),
    owner: createHash('sha256')
      .update(keptSecret(join(ensureHome(), 'web', 'identity')))
      .digest('hex')
      .slice(0, 16),
  };
  if (runner === 'container') {
    const networks = { setup: values['setup-network'], agent: agentNetwork || 'none' };
    return new ContainedRunner(new ContainerEngine(values.engine ?? 'podman', settings, networks), context.backend);
  }
  if (agentNetwork !== 'none' && agentNetwork !== 'internet')
    throw new UsageError('With kubernetes, --agent-network takes none or internet.');
  const cluster = new KubernetesEngine({
    ...settings,
    namespace: values.namespace ?? 'reins-tasks',
    storageMiB: mebibytes('storage', values.storage ?? '10g'),
    storageClass: values['storage-class'],
    startSeconds: numberFrom('start-seconds', values['start-seconds'] ?? '300'),
    agentHasNetwork: agentNetwork === 'internet',
  });
  return new ContainedRunner(cluster, context.backend);
}

/** Never 0, which engines take for no limit. */
function numberFrom(name: string, given: string, form = /^\d+$/, wanted = 'a whole number from 1 up'): number {
  if (form.test(given) && Number.parseFloat(given) > 0) return Number.parseFloat(given);
  throw new UsageError(`--${name} takes ${wanted}.`);
}

const mebibytes = (name: string, given: string) =>
  numberFrom(name, given, /^\d+[mg]i?$/i, 'a size, such as 512m or 4g') * (/g/i.test(given) ? 1024 : 1);
