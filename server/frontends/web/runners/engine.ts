import type { ChildProcessWithoutNullStreams } from 'node:child_process';

export interface ContainerSettings {
  image: string;
  cpus: number;
  memoryMiB: number;
  pids: number;
  /** Tells this backend's containers from those of others on the same engine. */
  owner: string;
}

/** What a container is for, which decides its network. */
export type Stage = 'checkout' | 'setup' | 'agent';

/** What differs between Podman or Docker, and Kubernetes. A task has one volume, and one container at a time. */
export interface Engine {
  readonly agentHasNetwork: boolean;
  /** Removes the containers that a dead backend has left. Fails with the cause if none could be started. */
  open(): Promise<void>;
  createVolume(taskId: string): Promise<void>;
  removeVolume(taskId: string): Promise<void>;
  /** Runs the script in a new container. The process that it returns carries the script's streams and exit code. */
  run(taskId: string, stage: Stage, script: string, signal: AbortSignal): Promise<ChildProcessWithoutNullStreams>;
  /** What the engine knows of why the container has ended. */
  causeOfEnd?(taskId: string): Promise<string | undefined>;
  /** It is gone when this returns. */
  removeContainer(taskId: string): Promise<void>;
}

export const nameOf = (taskId: string) => `reins-${taskId}`;

export const ownerLabel = 'reins/owner';

export const labelsOf = ({ owner }: ContainerSettings, taskId: string, stage?: Stage) => ({
  [ownerLabel]: owner,
  'reins/task': taskId,
  ...(stage && { 'reins/stage': stage }),
});
