// What makes a set of writes all-or-nothing across a crash: it is noted first, and taken back if the note outlives its process.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { entryAt, realLocation } from '../sandbox/paths';
import { withLock } from '../store/locks';
import type { Presence } from '../store/presence';
import { commitWrites, putBack, requireUnchanged, stepsOf, type Write } from './commit';
import { type FileState, sameContent, stateAt } from './file-state';

export class Journal {
  readonly #directory: string;

  constructor(
    home: string,
    private readonly presence: Presence,
  ) {
    this.#directory = join(home, 'journal');
  }

  /** Carries out the writes, if their files are still as they were found. */
  commit(writes: Write[], save: () => void, options?: { unlock: boolean }): void {
    requireUnchanged(writes);
    const note = join(this.#directory, this.presence.holder('').id);
    if (!entryAt(this.#directory)) mkdirSync(this.#directory, { mode: 0o700 });
    try {
      writeFileSync(`${note}.draft`, serialize(writes), { mode: 0o600 });
    } catch (error) {
      rmSync(`${note}.draft`, { force: true });
      throw error;
    }
    renameSync(`${note}.draft`, note);
    try {
      commitWrites(writes, save, options);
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
        if (!name.endsWith('.draft')) takeBack(deserialize(readFileSync(note)));
        unlinkSync(note);
      }
    });
  }

  #abandoned(): string[] {
    const names = entryAt(this.#directory) ? readdirSync(this.#directory) : [];
    return names.filter((name) => !this.presence.isLive(name.replace(/\.draft$/, '')));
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

/** The start of the new bytes, over the rest of the old. */
function isTorn(now: FileState, { before, after }: Write): boolean {
  if (now?.kind !== 'file' || after?.kind !== 'file') return false;
  let written = 0;
  while (written < now.bytes.length && now.bytes[written] === after.bytes[written]) written++;
  if (written < after.bytes.length) written -= written % pageBytes;
  const rest = before?.bytes.subarray(written);
  return rest ? now.bytes.subarray(written).equals(rest) : written === now.bytes.length;
}
