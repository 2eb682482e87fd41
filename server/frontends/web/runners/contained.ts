import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '../../../client/connection';
import { plainOutput } from '../../../client/display';
import { messageOf } from '../../../protocol/errors';
import { limits } from '../../../protocol/limits';
import type { Link } from '../../../protocol/peer';
import { jsonlClient } from '../../../transport/jsonl';
import { untilAborted } from '../../../until-aborted';
import { checked } from './checked';
import type { Engine, Stage } from './engine';
import { withRelay } from './relay';
import { type Place, type Preparation, type Runner, setupLimitMs } from './runner';
import * as scripts from './scripts';

const stopLimitMs = 10_000;
const heartbeatMs = (limits.web.silenceSeconds * 1000) / 8;

interface Running {
  child: ChildProcessWithoutNullStreams;
  /** Once the container is gone. */
  ended: Promise<{ code: number | null; cause: string }>;
}

/** Each task's files are on a volume, and all that touches them runs in a container. */
export class ContainedRunner implements Runner {
  readonly sharesFolder = false;

  constructor(
    private readonly engine: Engine,
    private readonly backend: Connection,
  ) {}

  open(): Promise<void> {
    return this.engine.open();
  }

  cwdOf(): string {
    return scripts.workspacePath;
  }

  async prepare(place: Place, { bundle, setup, log, signal }: Preparation): Promise<void> {
    // Refused before a long set-up. A task that has its files starts anyway, so that its work can be had.
    const { obstacle } = await this.backend.request('reins/forward/settings', {});
    if (obstacle) throw new Error(obstacle);
    await this.remove(place);
    await this.engine.createVolume(place.id);

    const checkout = await this.#run(place, 'checkout', scripts.checkOut, signal);
    bundle.on('error', () => checkout.child.stdin.end()).pipe(checkout.child.stdin);
    await finish('The checkout', checkout, log, signal);
    if (!setup) return;
    const running = await this.#run(place, 'setup', scripts.setUp, signal);
    keepInTouch(running).write(scripts.asInput(setup));
    await finish('The set-up command', running, log, signal);
  }

  async start(place: Place, signal: AbortSignal): Promise<Link> {
    const { modelProvider, config, instructions } = await this.backend.request('reins/forward/settings', {});
    const running = await this.#run(place, 'agent', scripts.serve(this.engine.agentHasNetwork), signal);
    const { child, ended } = running;
    keepInTouch(running).write(scripts.asInput(config, instructions));

    let offence: string | undefined;
    const cutOff = (reason: string) => {
      offence ??= `It was stopped, as it ${reason}.`;
      child.kill('SIGKILL');
    };
    const tooLong = () => cutOff(`sent a message of over ${limits.messageBytes} bytes`);
    const peer = jsonlClient(child.stdout, child.stdin, tooLong);
    child.stdout.on('data', () => child.stdin.writableLength > limits.messageBytes && cutOff('left its input unread'));
    return {
      peer: checked(withRelay(peer, this.backend, modelProvider)),
      closed: ended.then(({ code, cause }) => `${endOf("The task's container", code)}\n${offence ?? cause}`.trim()),
      async close() {
        // Closing its input lets the server save its running turns as interrupted.
        child.stdin.end();
        await Promise.race([ended, sleep(stopLimitMs, undefined, { ref: false })]);
        child.kill('SIGKILL');
        await ended;
      },
    };
  }

  async remove({ id }: Place): Promise<void> {
    await this.engine.removeContainer(id);
    await this.engine.removeVolume(id);
  }

  async #run({ id }: Place, stage: Stage, script: string, signal: AbortSignal): Promise<Running> {
    const { engine } = this;
    // The next start, or the next backend, tries again.
    const tidy = () => engine.removeContainer(id).catch((error) => console.error(`Task ${id}: ${messageOf(error)}`));
    await engine.removeContainer(id);
    signal.throwIfAborted();
    const child = await engine.run(id, stage, script, signal).catch(async (error) => {
      await tidy();
      throw error;
    });
    let lastWords = '';
    const hear = (text: string) => {
      lastWords = (lastWords + text).slice(-1000);
    };
    child.on('error', ({ message }) => hear(message));
    child.stderr.setEncoding('utf8').on('data', hear);
    const ended = new Promise<number | null>((resolve) => child.on('close', resolve)).then(async (code) => {
      const known = code === 0 ? undefined : await engine.causeOfEnd?.(id).catch(() => undefined);
      await tidy();
      return { code, cause: known ?? plainOutput(lastWords).trim() };
    });
    return { child, ended };
  }
}

const endOf = (what: string, code: number | null) =>
  code === null ? `${what} was cut off.` : `${what} ended with exit code ${code}.`;

/** Empty lines tell the container that the backend lives, and keep proxies from closing a quiet channel. */
function keepInTouch({ child }: Running) {
  const timer = setInterval(() => child.stdin.writable && child.stdin.write('\n'), heartbeatMs);
  child.on('close', () => clearInterval(timer));
  return child.stdin;
}

async function finish(what: string, { child, ended }: Running, log: (text: string) => void, signal: AbortSignal) {
  child.stdout.setEncoding('utf8').on('data', log);
  const limit = AbortSignal.timeout(setupLimitMs);
  const { code, cause } = await untilAborted(ended, AbortSignal.any([signal, limit])).catch(async (error) => {
    child.kill('SIGKILL');
    await ended;
    throw limit.aborted ? new Error(`${what} did not end within ${setupLimitMs / 60_000} minutes.`) : error;
  });
  if (code !== 0) throw new Error(`${endOf(what, code)}\n${cause}`.trim());
}
