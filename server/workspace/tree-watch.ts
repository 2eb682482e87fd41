import { type FSWatcher, readdirSync, readFileSync, statfsSync, watch } from 'node:fs';
import { setImmediate as nextEvent } from 'node:timers/promises';
import { limits } from '../protocol/limits';
import { entryAt } from '../sandbox/paths';

/** NFS, SMB, CIFS, 9p, FUSE, Ceph and VirtualBox: changes from the other side raise no event. */
const sharedFileSystems = [0x6969, 0x517b, 0xfe534d42, 0xff534d42, 0x01021997, 0x65735546, 0x00c36400, 0x786f4256];

/**
 * The kernel drops events when its queue is full, and Node does not pass on the notice of that. But a full queue
 * arrives in one go, so a burst near its length stands for a loss. All watches of the process share the queue.
 */
const bursts = { length: 0, suspect: 0, losses: 0 };

function countEvent(): void {
  if (bursts.length++ === 0)
    setImmediate(() => {
      bursts.length = 0;
    });
  if (bursts.length === bursts.suspect) bursts.losses++;
}

/**
 * Tells which entries of a tree have been touched. Only Linux queues an event before the call that caused it returns, so
 * only there is the answer known to be complete. Directories are named from the root, and end in a slash.
 */
export class TreeWatch {
  readonly #watchers = new Map<string, FSWatcher>();
  readonly #ignored = new Map<string, FSWatcher>();
  #touched = new Map<string, Set<string>>();
  /** By the ignored directory that holds them. */
  #touchedIgnored = new Map<string, Set<string>>();
  #losses = -1;
  #works: boolean;

  constructor(private readonly root: string) {
    try {
      this.#works = process.platform === 'linux' && !sharedFileSystems.includes(statfsSync(root).type);
      if (this.#works) bursts.suspect ||= Number(readFileSync('/proc/sys/fs/inotify/max_queued_events')) >> 1;
    } catch {
      this.#works = false;
    }
  }

  /** Waits for the events of all that has happened so far: the event loop polls once between two immediates. */
  static async settle(): Promise<void> {
    await nextEvent();
    await nextEvent();
  }

  /** What was touched since the last call. Unless `isComplete`, anything else may have been as well. */
  take() {
    const news = {
      touched: this.#touched,
      ignored: this.#touchedIgnored,
      isComplete: this.#works && this.#losses === bursts.losses,
    };
    [this.#touched, this.#touchedIgnored, this.#losses] = [new Map(), new Map(), bursts.losses];
    return news;
  }

  /** Call it before reading the directory, so that nothing falls between. */
  add(directory: string): void {
    const hasRoom = this.#open(this.#watchers, directory, (name) => remember(this.#touched, directory, name));
    if (!hasRoom) this.close();
  }

  remove(directory: string): void {
    this.#watchers.get(directory)?.close();
    this.#watchers.delete(directory);
  }

  /** Watches as much of ignored directories as the limit allows, from the top down. */
  *addIgnored(starts: { top: string; directory: string }[]): Generator<undefined> {
    for (const { directory } of starts) this.removeIgnored(directory);
    const queue = [...starts];
    for (const { top, directory } of queue) {
      if (!this.#works) return;
      if (directory !== top && this.#ignored.size >= limits.watchedIgnoredDirectories) continue;
      const location = `${this.root}/${directory}`;
      if (!entryAt(location.slice(0, -1))?.isDirectory()) continue;
      const onEvent = (name: string) => remember(this.#touchedIgnored, top, directory + name);
      if (!this.#open(this.#ignored, directory, onEvent)) return;
      if (Math.max(queue.length - starts.length, this.#ignored.size) < limits.watchedIgnoredDirectories)
        for (const name of subdirectories(location)) queue.push({ top, directory: `${directory}${name}/` });
      yield;
    }
  }

  removeIgnored(directory: string): void {
    if (!this.#ignored.has(directory)) return;
    for (const [each, watcher] of this.#ignored) {
      if (!each.startsWith(directory)) continue;
      watcher.close();
      this.#ignored.delete(each);
    }
  }

  close(): void {
    this.#works = false;
    for (const watchers of [this.#watchers, this.#ignored]) {
      for (const watcher of watchers.values()) watcher.close();
      watchers.clear();
    }
  }

  /** False if the system has no watch to spare. */
  #open(watchers: Map<string, FSWatcher>, directory: string, onEvent: (name: string) => void): boolean {
    if (!this.#works) return true;
    const previous = watchers.get(directory);
    try {
      const watcher = watch(`${this.root}/${directory}`, { persistent: false }, (_, name) => {
        countEvent();
        if (name) onEvent(name);
      });
      watchers.set(
        directory,
        watcher.on('error', () => this.close()),
      );
      previous?.close();
      return true;
    } catch (error) {
      return ['ENOENT', 'ENOTDIR', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '');
    }
  }
}

function remember(groups: Map<string, Set<string>>, key: string, member: string): void {
  const group = groups.get(key) ?? new Set();
  // Editors and build tools make endless names for temporary files while no one asks.
  if (group.size < limits.snapshotEntries) groups.set(key, group.add(member));
  else bursts.losses++;
}

function subdirectories(location: string): string[] {
  try {
    return readdirSync(location, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));
  } catch {
    return [];
  }
}
