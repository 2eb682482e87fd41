import { basename } from 'node:path';
import { entryAt, realLocation } from '../sandbox/paths';
import type { Secrecy } from '../sandbox/secrecy';
import type { SnapshotEntry, SnapshotStore } from '../store/snapshot-store';
import { type Difference, Differences } from './differences';
import { IgnoreRules } from './ignore-rules';
import { type Sighting, TreeReader } from './tree-reader';
import { TreeWatch } from './tree-watch';

/** Work in small steps. A step may come with a difference. */
type Steps = Generator<Difference | undefined>;

const isUnread = (kind: SnapshotEntry['kind'] | undefined) => kind?.endsWith('Directory') ?? false;

/** A directory that is being looked through. */
interface Place {
  directory: string;
  rules: IgnoreRules;
  isIgnored(path: string): boolean;
  /** Missing where differences are taken in without a word. */
  report: Differences | undefined;
}

/**
 * A workspace's files as they were last seen, which is how the bytes from before a command are known.
 * The first look reads the whole tree. Later ones read what the watch says was touched.
 */
export class Snapshot {
  readonly #watch: TreeWatch;
  /** Of each directory whose entries are stored. */
  readonly #rules = new Map<string, IgnoreRules>();
  #rootIdentity = '';
  #reader!: TreeReader;
  #touched = new Map<string, Set<string>>();
  #newlyIgnored: { top: string; directory: string }[] = [];

  constructor(
    private readonly root: string,
    readonly store: SnapshotStore,
  ) {
    this.#watch = new TreeWatch(root);
  }

  /** Brings the snapshot up to date. With `sinceMs`, the time of the last look, it yields what has changed. */
  *update(sinceMs: number | undefined, secrecy: Secrecy): Steps {
    const { touched, ignored, isComplete } = this.#watch.take();
    const top = entryAt(this.root);
    // With another deny list, other files are held.
    const identity = `${top?.ino} ${top?.birthtimeMs} ${JSON.stringify(secrecy.denied)}`;
    const isWhole = !isComplete || identity !== this.#rootIdentity;
    this.#rootIdentity = identity;
    if (!isWhole && touched.size + ignored.size === 0) return;

    const report = sinceMs === undefined ? undefined : new Differences(this.root, this.store, sinceMs);
    this.#reader = new TreeReader(this.root, this.store.totals, secrecy);
    this.#touched = touched;
    if (isWhole) yield* this.#scan('', IgnoreRules.above(this.root), report);
    // Parents come first, and a scan of one settles all below it.
    for (const directory of [...touched.keys()].sort()) yield* this.#revisit(directory, report);

    for (const [top, paths] of ignored) {
      // An event about a directory itself comes with its own name as the entry.
      const real = [...paths].filter((path) => !path.endsWith(`${basename(path)}/${basename(path)}`));
      if (report && real.length > 0) yield* report.inIgnored(top, real);
      for (const path of real) this.#newlyIgnored.push({ top, directory: `${path}/` });
    }
    yield* this.#watch.addIgnored(this.#newlyIgnored.splice(0));
    if (report) yield* report.creations();
  }

  /** Whether changes to this file, named from the root, are seen for certain. */
  covers(path: string): boolean {
    return this.#rules.has(path.slice(0, path.lastIndexOf('/') + 1));
  }

  close(options?: { discard: boolean }): void {
    this.#watch.close();
    this.store.close(options);
  }

  *#revisit(directory: string, report: Differences | undefined): Steps {
    const [names, rules] = [this.#touched.get(directory), this.#rules.get(directory)];
    const location = `${this.root}/${directory}`.slice(0, -1);
    if (!names || !rules || realLocation(location) !== location) return;
    if (names.has('.gitignore')) {
      const parent = directory ? this.#rules.get(directory.replace(/[^/]*\/$/, '')) : IgnoreRules.above(this.root);
      if (parent) yield* this.#scan(directory, parent, report);
      return;
    }
    const place = { directory, rules, isIgnored: rules.test(), report };
    for (const name of names) {
      const old = this.store.entry(directory, name);
      yield* this.#visit(place, name, old, this.#reader.look(place, name, old, true));
    }
  }

  *#scan(directory: string, above: IgnoreRules, report: Differences | undefined): Steps {
    this.#watch.add(directory);
    const listed = this.#reader.list(directory);
    // What cannot be listed just now has not been deleted.
    if (!listed) return;
    const rules = listed.some(({ name }) => name === '.gitignore') ? above.enter(this.root, directory) : above;
    this.#rules.set(directory, rules);
    const touched = this.#touched.get(directory);
    this.#touched.delete(directory);
    const place = { directory, rules, isIgnored: rules.test(), report };
    const known = new Map(this.store.entries(directory).map((entry) => [entry.name, entry]));
    for (const [name, old] of known)
      yield* this.#visit(place, name, old, this.#reader.look(place, name, old, touched?.has(name) ?? false));
    for (const entry of listed) {
      const { name } = entry;
      if (known.has(name)) continue;
      const now = entry.isFile()
        ? this.#reader.lookAtNewFile(place, name)
        : this.#reader.look(place, name, undefined, false);
      yield* this.#visit(place, name, undefined, now);
    }
  }

  *#visit(place: Place, name: string, old: SnapshotEntry | undefined, now: Sighting | undefined): Steps {
    const { directory, rules, report } = place;
    const [below, kind] = [`${directory}${name}/`, now?.entry.kind];
    if (old?.kind === 'directory' && kind !== 'directory') {
      const isOnlyHidden = isUnread(kind);
      // The command that has it ignored may have changed something in it too.
      if (isOnlyHidden && report) yield* this.#scan(below, rules, report);
      yield* this.#forget(below, isOnlyHidden ? undefined : report);
    }
    if (old?.kind === 'ignoredDirectory' && kind !== old.kind) this.#watch.removeIgnored(below);
    yield now?.entry === old ? undefined : this.#replace(directory, old, now, report);

    if (kind === 'ignoredDirectory') this.#newlyIgnored.push({ top: below, directory: below });
    // What was hidden until now is new only to us.
    const wasHidden = isUnread(old?.kind);
    if (kind === 'directory') yield* this.#scan(below, rules, wasHidden ? undefined : report);
  }

  *#forget(directory: string, report: Differences | undefined): Steps {
    this.#watch.remove(directory);
    this.#rules.delete(directory);
    for (const entry of this.store.entries(directory)) {
      if (entry.kind === 'directory') yield* this.#forget(`${directory}${entry.name}/`, report);
      if (entry.kind === 'ignoredDirectory') this.#watch.removeIgnored(`${directory}${entry.name}/`);
      yield this.#replace(directory, entry, undefined, report);
    }
  }

  #replace(
    directory: string,
    old: SnapshotEntry | undefined,
    now: Sighting | undefined,
    report: Differences | undefined,
  ) {
    const difference = report?.between(directory, old, now);
    this.store.replace(directory, old, now?.entry, now?.bytes);
    return difference;
  }
}
