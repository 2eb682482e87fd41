import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../protocol/errors';
import { type ContainerSettings, type Engine, labelsOf, nameOf, ownerLabel, type Stage } from './engine';
import { Program } from './program';
import { checkImage, volumePath } from './scripts';

export interface Networks {
  /** Without one, the engine's default. */
  setup: string | undefined;
  agent: string;
}

/** Both engines copy these from the host, and they can hold a password. */
const proxyVariables = ['http', 'https', 'ftp', 'all'].flatMap((name) => [
  `${name}_proxy`,
  `${name.toUpperCase()}_PROXY`,
]);

const asLabels = (labels: object) => Object.entries(labels).map(([name, value]) => `--label=${name}=${value}`);

/** Podman or Docker, in the words that both understand. */
export class ContainerEngine implements Engine {
  readonly agentHasNetwork: boolean;
  readonly #program: Program;

  constructor(
    program: string,
    private readonly settings: ContainerSettings,
    private readonly networks: Networks,
  ) {
    this.#program = new Program(program);
    this.agentHasNetwork = networks.agent !== 'none';
  }

  async open(): Promise<void> {
    const { image, owner } = this.settings;
    const explain = (advice: string) => (error: unknown) => Promise.reject(new Error(`${messageOf(error)}\n${advice}`));
    await this.#removeAll(`label=${ownerLabel}=${owner}`).catch(
      explain('The container runner needs Podman or Docker, and leave to use it. --engine names the program.'),
    );
    await this.#program
      .run(['image', 'inspect', '--format={{.Id}}', image])
      .catch(explain(`Build or pull the image ${image}, as docs/runners.md shows, or name another with --image.`));
    await this.#program.run(this.#runArguments('none', [`--label=${ownerLabel}=${owner}`], checkImage));
  }

  async createVolume(taskId: string): Promise<void> {
    await this.#program.run(['volume', 'create', ...asLabels(labelsOf(this.settings, taskId)), nameOf(taskId)]);
  }

  async removeVolume(taskId: string): Promise<void> {
    await this.#program.run(['volume', 'rm', '--force', nameOf(taskId)]);
  }

  async run(taskId: string, stage: Stage, script: string) {
    const options = [
      '--interactive',
      `--name=${nameOf(taskId)}`,
      `--volume=${nameOf(taskId)}:${volumePath}`,
      ...asLabels(labelsOf(this.settings, taskId, stage)),
    ];
    const network = stage === 'checkout' ? 'none' : this.networks[stage];
    return this.#program.start(this.#runArguments(network, options, script));
  }

  removeContainer(taskId: string): Promise<void> {
    return this.#removeAll(`name=${nameOf(taskId)}`);
  }

  async #removeAll(filter: string): Promise<void> {
    const list = () => this.#program.run(['ps', '--all', '--quiet', `--filter=${filter}`]);
    // The engine may be removing one by itself, and then refuses to.
    for (let tries = 1, found = await list(); found; tries++, found = await list()) {
      await this.#program.run(['rm', '--force', ...found.split('\n')]).catch((error) => {
        if (tries >= 20) throw error;
        return sleep(500);
      });
    }
  }

  #runArguments(network: string | undefined, options: string[], script: string): string[] {
    const { image, cpus, memoryMiB, pids } = this.settings;
    return [
      'run',
      '--rm',
      '--pull=never',
      '--init',
      '--stop-timeout=0',
      '--user=1000:1000',
      '--read-only',
      '--tmpfs=/tmp:rw,exec,nosuid,nodev,mode=1777',
      '--cap-drop=ALL',
      '--security-opt=no-new-privileges',
      `--cpus=${cpus}`,
      `--memory=${memoryMiB}m`,
      `--memory-swap=${memoryMiB}m`,
      `--pids-limit=${pids}`,
      // The output is the whole conversation.
      '--log-driver=none',
      ...(network ? [`--network=${network}`] : []),
      ...(network === 'none' ? proxyVariables.map((name) => `--env=${name}=`) : []),
      ...options,
      '--entrypoint=bash',
      image,
      '-c',
      script,
    ];
  }
}
