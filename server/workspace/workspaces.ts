import { isWithin } from '../sandbox/paths';
import type { Secrecy } from '../sandbox/secrecy';
import type { Presence } from '../store/presence';
import type { Stores } from '../store/stores';
import type { Workspace } from './workspace';

/** After this its watches go back to the system, and the next look compares the whole tree. */
const idleMs = 30 * 60_000;

/** The folders that this process follows. */
export class Workspaces {
  readonly #open = new Map<string, { workspace: Workspace; idle: NodeJS.Timeout }>();
  readonly #held = new Map<string, number>();

  constructor(
    private readonly home: string,
    private readonly stores: Stores,
    private readonly presence: Presence,
  ) {}

  async at(root: string, secrecy: Secrecy): Promise<Workspace> {
    const { Workspace } = await import('./workspace');
    const { home, presence } = this;
    const entry = this.#open.get(root) ?? {
      workspace: new Workspace(root, { home, presence, store: this.stores.durable, held: this.#held }),
      idle: setTimeout(() => this.#rest(root), idleMs),
    };
    this.#open.set(root, entry);
    entry.idle.refresh();
    entry.workspace.keepFrom(secrecy);
    return entry.workspace;
  }

  /**
   * Call it before writing to these paths, or below them, and call the function that it returns afterwards.
   * The write is then not taken for the doing of a command that is running.
   */
  async hold(paths: string[]): Promise<() => Promise<void>> {
    const look = () =>
      Promise.all(
        [...this.#open.values()]
          .filter(({ workspace }) => workspace.isBusy && paths.some((path) => isWithin(workspace.root, path)))
          .map(({ workspace }) => workspace.look().catch(console.error)),
      );
    const count = (step: number) => {
      for (const path of paths) {
        const holders = (this.#held.get(path) ?? 0) + step;
        if (holders > 0) this.#held.set(path, holders);
        else this.#held.delete(path);
      }
    };
    await look();
    count(1);
    return async () => {
      await look();
      count(-1);
    };
  }

  /** Records what the commands of a thread had changed when their process died. */
  async recover(threadId: string, survey: () => Promise<Secrecy>): Promise<void> {
    for (const { root, holder, threadId: owner } of this.stores.durable.actions.all())
      if (owner === threadId && !this.presence.isLive(holder)) await (await this.at(root, await survey())).recover();
  }

  #rest(root: string): void {
    const entry = this.#open.get(root);
    if (entry?.workspace.isBusy) entry.idle.refresh();
    else void entry?.workspace.close();
  }
}
