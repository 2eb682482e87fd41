import { createHash } from 'node:crypto';
import type { Database } from './database';
import { asBuffer } from './sqlite';

/** Shorter data is not worth a row of its own. */
const shortest = 4096;
const dataUrlPrefix = /^data:[\w/+.-]{1,100};base64,/;

interface Reference {
  $blob: string;
  prefix: string;
}

const isReference = (field: Partial<Reference> | null): field is Reference =>
  typeof field?.$blob === 'string' && typeof field.prefix === 'string';

/** JSON for the store. Images and other base64 data are kept once, as bytes under their hash, however often they appear. */
export class Blobs {
  constructor(private readonly db: Database) {}

  stringify(turnKey: number, value: object): string {
    const json = JSON.stringify(value);
    if (json.length < shortest) return json;
    return JSON.stringify(
      value,
      (_, field) => (typeof field === 'string' && field.length >= shortest && this.#keep(turnKey, field)) || field,
    );
  }

  parse<T>(json: string): T {
    if (!json.includes('{"$blob":')) return this.db.parse(json);
    return this.db.parse(json, (_, field) => (isReference(field) ? this.#restore(field) : field));
  }

  /** Makes a copied turn hold what its original holds. */
  copy(from: Blobs, fromTurnKey: number, turnKey: number): void {
    for (const { hash } of from.db.sql('SELECT hash FROM blob_uses WHERE turn_key = ?').all(fromTurnKey)) {
      this.#use(turnKey, hash as string, () => from.#bytes(hash as string));
    }
  }

  dropUnused(): void {
    this.db.sql('DELETE FROM blobs WHERE NOT EXISTS (SELECT 1 FROM blob_uses WHERE blob_uses.hash = blobs.hash)').run();
  }

  #keep(turnKey: number, text: string): Reference | undefined {
    const prefix = dataUrlPrefix.exec(text)?.[0] ?? '';
    const base64 = text.slice(prefix.length);
    if (/[^\w+/=]/.test(base64)) return undefined;
    const bytes = Buffer.from(base64, 'base64');
    if (bytes.toString('base64') !== base64) return undefined;
    const hash = createHash('sha256').update(bytes).digest('hex');
    this.#use(turnKey, hash, () => bytes);
    return { $blob: hash, prefix };
  }

  #use(turnKey: number, hash: string, read: () => Uint8Array | undefined): void {
    const bytes = this.db.sql('SELECT 1 FROM blobs WHERE hash = ?').get(hash) ? undefined : read();
    if (bytes) this.db.sql('INSERT INTO blobs VALUES (?, ?)').run(hash, bytes);
    this.db.sql('INSERT OR IGNORE INTO blob_uses VALUES (?, ?)').run(turnKey, hash);
  }

  /** Data that was lost to damage is empty. */
  #restore({ $blob, prefix }: Reference): string {
    return prefix + asBuffer(this.#bytes($blob) ?? new Uint8Array()).toString('base64');
  }

  #bytes(hash: string): Uint8Array | undefined {
    return this.db.sql('SELECT bytes FROM blobs WHERE hash = ?').get(hash)?.bytes as Uint8Array | undefined;
  }
}
