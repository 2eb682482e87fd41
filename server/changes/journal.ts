// What makes a set of writes all-or-nothing across a crash: it is noted first, and taken back if the note outlives its process.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { entryAt, realLocation } from '../sandbox/paths';
import { type ReportDamage, setAside } from '../store/damaged';
import { withLock } from '../store/locks';
import type { Presence } from '../store/presence';
import type { Store } from '../store/store';
import type { Stores } from '../store/stores';
import { commitWrites, putBack, requireUnchanged, stepsOf, type Write } from './commit';
import { type FileState, noBytes, sameContent, stateAt } from './file-state';

/** Call it in the transaction that enters the writes in the ledger. From its commit on, a crash leaves them standing. */
export type Settle = (store: Store) => void;

export class Journal {
  readonly #directory: string;
  #serial = 0;

  constructor(
    private readonly home: string,
    private readonly presence: Presence,
    private readonly stores: Stores,
    private readonly report: ReportDamage,
  ) {
    this.#directory = join(home, 'journal');
  }

  /** Carries out the writes, if their files are still as they were found. */
  commit(writes: Write[], save: (settle: Settle) => void, options?: { unlock: boolean }): void {
    requireUnchanged(writes);
    const name = `${this.presence.holder('').id}.${++this.#serial}`;
    const note = join(this.#directory, name);
    mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
    try {
      writeFileSync(`${note}.draft`, serialize(writes), { mode: 0o600 });
    } catch (error) {
      rmSync(`${note}.draft`, { force: true });
      throw error;
    }
    renameSync(`${note}.draft`, note);
    try {
      commitWrites(writes, () => save((store) => store.changes.settleNote(name, this.#names())), options);
    } finally {
      unlinkSync(note);
    }
  }

  /** Takes back whatever dead processes left half done. */
  async recover(): Promise<void> {
    if (this.#abandoned().length === 0) return;
    await withLock('journal', () => {
      for (const name of this.#abandoned()) {
        const note = join(this.#directory, name);
        if (!name.endsWith('.draft') && !this.stores.durable.changes.isNoteSettled(name)) takeBack(this.#read(note));
        rmSync(note, { force: true });
      }
    });
  }

  #read(note: string): Write[] {
    const bytes = readFileSync(note);
    try {
      return deserialize(bytes);
    } catch {
      const path = setAside(note, this.home);
      const details = `Its record is damaged, so check your latest changes. The record is kept as ${path}`;
      this.report({ summary: 'An edit that a crash cut short could not be taken back.', details, path });
      return [];
    }
  }

  /** Each starts with the id of its process. */
  #names(): string[] {
    return entryAt(this.#directory) ? readdirSync(this.#directory).filter((name) => /^\d+-/.test(name)) : [];
  }

  #abandoned(): string[] {
    return this.#names().filter((name) => !this.presence.isLive(name.replace(/\..*/, '')));
  }
}

/** A file that someone has changed since the crash is theirs, and stays. */
function takeBack(writes: Write[]): void {
  for (const step of stepsOf(writes).reverse()) {
    const { location, before, after } = step;
    const now = stateAt(location);
    if (realLocation(dirname(location)) !== dirname(location)) continue;
    const trouble = (sameContent(now, after) || isTorn(now, step)) && putBack(location, before);
    if (trouble) console.error(trouble);
  }
}

/** Writes stop between pages. */
const pageBytes = 4096;

/** Pieces of the old bytes and the new, as a write leaves them that was cut short, or the taking back of one. */
function isTorn(now: FileState, { before, after }: Write): boolean {
  if (now?.kind !== 'file' || [before, after].some((state) => state && state.kind !== 'file')) return false;
  const versions = [before?.bytes ?? noBytes, after?.bytes ?? noBytes];
  const [{ length }, lengths] = [now.bytes, versions.map((bytes) => bytes.length)];
  const shorter = Math.min(...lengths);
  if (length < shorter || (length % pageBytes > 0 && !lengths.includes(length))) return false;
  for (let start = 0, end = 0; start < length; start = end) {
    end = Math.min(start - (start % pageBytes) + pageBytes, start < shorter ? shorter : length);
    if (!versions.some((bytes) => bytes.subarray(start, end).equals(now.bytes.subarray(start, end)))) return false;
  }
  return true;
}
