import { createWriteStream } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { reinsHome } from '../../../config/home';
import { messageOf } from '../../../protocol/errors';
import { untilAborted } from '../../../until-aborted';
import { childServer, withConnection } from '../../servers';
import { git } from '../git';
import { type Place, type Preparation, type Runner, type RunnerContext, setupLimitMs } from './runner';

/** Each task's server is a child process, with the user's own home and the usual sandbox. */
export class LocalRunner implements Runner {
  readonly sharesFolder = true;

  constructor(private readonly context: RunnerContext) {}

  cwdOf(place: Place): string {
    return place.hasCheckout ? join(directoryOf(place), 'workspace') : this.context.folder;
  }

  async prepare(place: Place, { bundle, setup, log, signal }: Preparation): Promise<void> {
    await this.remove(place);
    const file = join(await makeScratch(place), 'bundle');
    await pipeline(bundle, createWriteStream(file), { signal });
    const cwd = this.cwdOf(place);
    await git(['clone', '--quiet', file, cwd], { signal });
    await git(['remote', 'remove', 'origin'], { cwd, signal });
    await rm(file);
    if (!setup) return;
    // It runs the repository's code, so it stays in the sandbox.
    const { stdout, stderr, exitCode } = await withConnection('reins_web', this.#server(place), (connection) =>
      untilAborted(
        connection.request('command/exec', {
          command: ['bash', '-c', `exec 2>&1\n${setup}`],
          cwd,
          timeoutMs: setupLimitMs,
          sandboxPolicy: { type: 'workspaceWrite', networkAccess: true, excludeSlashTmp: true },
          env: { npm_config_cache: join(scratchOf(place), 'npm'), XDG_CACHE_HOME: join(scratchOf(place), 'cache') },
        }),
        signal,
      ),
    );
    log(stdout + stderr);
    if (exitCode !== 0) throw new Error(`The set-up command ended with exit code ${exitCode}.`);
  }

  async start(place: Place) {
    await makeScratch(place);
    return this.#server(place).dial();
  }

  async remove(place: Place): Promise<void> {
    await this.context.backend.request('thread/delete', { threadId: place.id }).catch((error) => {
      if (!/not found/i.test(messageOf(error))) throw error;
    });
    await rm(directoryOf(place), { recursive: true, force: true });
  }

  /** `/tmp` would be a place where tasks see each other's files. */
  #server(place: Place) {
    const overrides = [...this.context.overrides, 'sandbox_workspace_write.exclude_slash_tmp=true'];
    const env = { ...process.env, REINS_TASK_DIR: directoryOf(place), TMPDIR: scratchOf(place) };
    return childServer(overrides, (text) => process.stderr.write(text), { env, inBackground: true });
  }
}

/** Beside the home, which the sandbox hides whole. */
const directoryOf = ({ id }: Place) => join(`${reinsHome()}-tasks`, id);
const scratchOf = (place: Place) => join(directoryOf(place), 'tmp');

async function makeScratch(place: Place): Promise<string> {
  await mkdir(scratchOf(place), { recursive: true, mode: 0o700 });
  return scratchOf(place);
}
