import { accessSync, constants, type Dirent, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Pace } from '../pace';
import { limits } from '../protocol/limits';
import { TreeWatch } from '../workspace/tree-watch';
import { entryAt, isWithin, realLocation } from './paths';

/** Paths are named from the root. Those of directories that may be entered end in a slash. */
export interface Search {
  /** A directory that is wanted is not entered. */
  wants(path: string, name: string): boolean;
  enters(directory: string, name: string): boolean;
  /** Links to directories are followed down to this depth, and below it if they lead out of the tree. Else never. */
  linkDepth?: number;
  mostFolders: number;
}

export interface Finds {
  paths: string[];
  /** Directories that could not be looked into. */
  closed: string[];
  isWhole: boolean;
}

interface Folder {
  below: Set<string>;
  /** Changes with its entries. Empty if it was too fresh to tell. */
  stamp: string;
  isWatched: boolean;
}

/** Some file systems keep times to two seconds. */
const timeGrainMs = 2000;
const idleMs = 30 * 60_000;
const mostIndexes = 64;

/**
 * The entries of a tree that a search wants, ignored folders included. The first look reads every directory but no file.
 * Later ones read what the watch says was touched, and compare the times of the directories that have no watch.
 */
export class TreeIndex {
  static readonly #open = new Map<string, TreeIndex>();

  /** `name` tells one search of a root from another. */
  static find(root: string, name: string, search: () => Search): Promise<Finds> {
    const key = `${root}\0${name}`;
    const open = TreeIndex.#open;
    const index = open.get(key) ?? new TreeIndex(root, search(), key);
    open.delete(key);
    open.set(key, index);
    if (open.size > mostIndexes) (open.values().next().value as TreeIndex).#close();
    index.#idle.refresh();
    const finds = index.#queue.then(() => index.#update());
    index.#queue = finds.catch(() => index.#close());
    return finds;
  }

  readonly #folders = new Map<string, Folder>();
  /** By the directory that holds them. */
  readonly #found = new Map<string, Set<string>>();
  readonly #closed = new Set<string>();
  /** The link by which each directory outside the tree was entered. */
  readonly #followed = new Map<string, string>();
  readonly #watch: TreeWatch;
  readonly #idle = setTimeout(() => this.#close(), idleMs).unref();
  /** Directories that are still to be read, the shallowest first. */
  readonly #unread = new Set(['']);
  #rootIdentity = '';
  #queue: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly root: string,
    private readonly search: Search,
    private readonly key: string,
  ) {
    this.#watch = new TreeWatch(root);
  }

  #close(): void {
    clearTimeout(this.#idle);
    this.#watch.close();
    if (TreeIndex.#open.get(this.key) === this) TreeIndex.#open.delete(this.key);
  }

  async #update(): Promise<Finds> {
    await TreeWatch.settle();
    const { touched, isComplete } = this.#watch.take();
    const pace = new Pace();
    const top = entryAt(this.root);
    const identity = `${top?.ino} ${top?.birthtimeMs}`;
    for (const directory of identity === this.#rootIdentity ? [...this.#closed] : ['']) this.#readAgain(directory);
    this.#rootIdentity = identity;
    for (const [directory, names] of touched) {
      for (const name of this.#folders.has(directory) ? names : []) {
        this.#found.get(directory)?.delete(name);
        this.#forget(`${directory}${name}/`);
        const entry = entryAt(join(this.root, directory, name));
        if (entry) this.#visit(directory, name, entry);
        if (pace.isDue) await pace.pause();
      }
    }
    for (const [directory, { isWatched, stamp }] of this.#folders) {
      if (isComplete && isWatched) continue;
      if (!stamp || stamp !== this.#stampOf(directory)) this.#unread.add(directory);
      if (pace.isDue) await pace.pause();
    }
    let isWhole = true;
    for (const directory of this.#unread) {
      if (this.#folders.size >= this.search.mostFolders && !this.#folders.has(directory)) isWhole = false;
      else this.#read(directory);
      if (pace.isDue) await pace.pause();
    }
    const paths = [...this.#found].flatMap(([directory, names]) =>
      [...names].map((name) => join(this.root, directory, name)),
    );
    return { paths, closed: [...this.#closed].map((directory) => resolve(this.root, directory)), isWhole };
  }

  #readAgain(directory: string): void {
    this.#forget(directory);
    this.#unread.add(directory);
  }

  #stampOf(directory: string): string {
    const entry = entryAt(`${this.root}/${directory}`);
    return entry && entry.ctimeMs < Date.now() - timeGrainMs ? `${entry.ino} ${entry.ctimeMs}` : '';
  }

  #read(directory: string): void {
    const location = `${this.root}/${directory}`;
    const before = this.#folders.get(directory);
    const isWatched = before?.isWatched ?? this.#folders.size < limits.watchedIndexFolders;
    if (isWatched) this.#watch.add(directory);
    const folder = { below: new Set<string>(), stamp: this.#stampOf(directory), isWatched };
    this.#unread.delete(directory);
    this.#found.delete(directory);
    this.#folders.set(directory, folder);
    try {
      accessSync(location, constants.X_OK);
      for (const entry of readdirSync(location, { withFileTypes: true })) this.#visit(directory, entry.name, entry);
    } catch (error) {
      if (!['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) this.#closed.add(directory);
    }
    for (const gone of before?.below ?? []) if (!folder.below.has(gone)) this.#forget(gone);
  }

  #visit(directory: string, name: string, entry: Pick<Dirent, 'isDirectory' | 'isSymbolicLink'>): void {
    const path = directory + name;
    if (this.search.wants(path, name)) {
      this.#found.set(directory, (this.#found.get(directory) ?? new Set<string>()).add(name));
      return;
    }
    if (!entry.isDirectory() && !entry.isSymbolicLink()) return;
    const below = `${path}/`;
    if (!this.search.enters(below, name) || (entry.isSymbolicLink() && !this.#follows(below))) return;
    this.#folders.get(directory)?.below.add(below);
    if (!this.#folders.has(below)) this.#unread.add(below);
  }

  #follows(link: string): boolean {
    const { linkDepth } = this.search;
    if (linkDepth === undefined) return false;
    const target = realLocation(resolve(this.root, link));
    if (!entryAt(target)?.isDirectory()) return false;
    if (link.split('/').length - 1 <= linkDepth) return true;
    if (isWithin(this.root, target) || isWithin(target, this.root)) return false;
    const first = this.#followed.get(target) ?? link;
    if (first !== link && (this.#folders.has(first) || this.#unread.has(first))) return false;
    this.#followed.set(target, link);
    return true;
  }

  #forget(directory: string): void {
    const folder = this.#folders.get(directory);
    for (const group of [this.#folders, this.#found, this.#closed, this.#unread]) group.delete(directory);
    this.#watch.remove(directory);
    for (const below of folder?.below ?? []) this.#forget(below);
  }
}
