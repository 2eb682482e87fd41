// The backend's own copy of a task's repository. Credentials stay on this side, and git never runs here on what an agent wrote.
import { createReadStream, existsSync, type ReadStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { resolveUserPath } from '../../config/home';
import { invalidRequest, messageOf } from '../../protocol/errors';
import { git } from './git';

const isRemote = (repository: string) => /^(?:[a-z][a-z+]+:\/\/|[^/\\]{2,}:)/i.test(repository);

/** A URL as it is, or an absolute path. */
export function locateRepository(repository: string, folder: string): string {
  if (!isRemote(repository)) {
    const path = resolveUserPath(folder, repository);
    if (!existsSync(path)) throw invalidRequest(`There is no repository at ${path}.`);
    return path;
  }
  const url = URL.parse(repository);
  if (url?.password || (url?.username && url.protocol.startsWith('http')))
    throw invalidRequest("Leave credentials out of the URL. Git's own credential helpers and SSH keys are used.");
  return repository;
}

export function checkRefName(name: string): string {
  if (/^[-+^]|[\s:*?[\\~^]/.test(name)) throw invalidRequest(`"${name}" is not the name of a branch, tag or commit.`);
  return name;
}

export class Repository {
  readonly #bare: string;

  constructor(
    private readonly directory: string,
    private readonly origin: string,
  ) {
    this.#bare = join(directory, 'repository.git');
  }

  /** Returns the commit. */
  async fetch(ref: string | null, signal: AbortSignal): Promise<string> {
    await rm(this.#bare, { recursive: true, force: true });
    await git(['init', '--quiet', '--bare', '--initial-branch=main', this.#bare], { signal });
    const run = (...args: string[]) => git(['--git-dir', this.#bare, ...args], { signal });
    const fetch = (what: string) => run('fetch', '--quiet', '--no-tags', '--', this.origin, what);
    // A server cannot be asked for a commit by a short name.
    const isShortCommit = /^[\da-f]{7,39}$/.test(ref ?? '');
    const found = await fetch(ref ?? 'HEAD').then(
      () => 'FETCH_HEAD',
      (error) => (isShortCommit ? fetch('refs/heads/*:refs/remotes/origin/*').then(() => ref) : Promise.reject(error)),
    );
    const commit = await run('rev-parse', '--verify', `${found}^{commit}`);
    await run('update-ref', 'refs/heads/main', commit);
    return commit;
  }

  async withBundle(signal: AbortSignal, use: (bundle: ReadStream) => Promise<void>): Promise<void> {
    const file = join(this.directory, 'bundle');
    await git(['--git-dir', this.#bare, 'bundle', 'create', '--quiet', file, 'HEAD', 'main'], { signal });
    const bundle = createReadStream(file).on('error', () => {});
    try {
      await use(bundle);
    } finally {
      bundle.destroy();
      await rm(file, { force: true });
    }
  }

  /**
   * Commits the patch, and pushes it as a new branch. `previous` is the commit that this task has pushed there before.
   * No other branch is ever moved.
   */
  async pushBranch(name: string, patch: string, message: string, previous: string | undefined): Promise<string> {
    const work = await mkdtemp(join(this.directory, 'branch-'));
    const run = (args: string[], input = '') => git(args, { cwd: work, input });
    try {
      // A checkout, as the patch is of files with their line endings converted.
      await git(['clone', '--quiet', '--shared', this.#bare, work]);
      await run(['apply', '--index', '--whitespace=nowarn'], patch).catch((error) => {
        throw new Error(
          `The result does not fit the commit, as when the set-up has changed its lines. ${messageOf(error)}`,
        );
      });
      const isKnown = await run(['var', 'GIT_AUTHOR_IDENT']).then(Boolean, () => false);
      const identity = isKnown ? [] : ['-c', 'user.name=Reins', '-c', 'user.email=reins@localhost'];
      const tree = await run(['write-tree']);
      const commit = await run([...identity, 'commit-tree', tree, '-p', previous ?? 'HEAD'], message);
      await run(['push', '--quiet', this.#bare, `${commit}:refs/pushed/${commit}`]);
      const branch = `refs/heads/${name}`;
      const lease = `--force-with-lease=${branch}:${previous ?? ''}`;
      await run(['push', '--quiet', lease, '--', this.origin, `${commit}:${branch}`]).catch((error) => {
        const isTaken = messageOf(error).includes('stale info');
        throw isTaken ? new Error(`The branch ${name} has other work on it. Choose another name.`) : error;
      });
      return commit;
    } catch (error) {
      throw invalidRequest(messageOf(error));
    } finally {
      await rm(work, { recursive: true, force: true });
    }
  }
}
