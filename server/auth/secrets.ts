import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AsyncEntry } from '@napi-rs/keyring';
import { nativeFile } from '../installation';
import { learnFields } from '../masking/known-secrets';
import { invalidRequest, messageOf } from '../protocol/errors';
import { type ReportDamage, setAside } from '../store/damaged';
import { replaceFile } from '../store/files';
import { withLock } from '../store/locks';

/** The secret itself, or a stamp that changes whenever the keychain's copy does. */
type Entry = { value: unknown } | { keychain: string };

/** Long enough for the user to unlock it. */
const keychainLimitMs = 30_000;

/**
 * Secrets by name: in the system's keychain, or where there is none, in a file that only the user can read.
 * The file lists them either way, so the keychain is never opened for a secret that is not there.
 */
export class Secrets {
  readonly #path: string;
  readonly #fromKeychain = new Map<string, { stamp: string; value: unknown }>();

  constructor(
    private readonly home: string,
    private readonly preference: () => 'auto' | 'keyring' | 'file' | 'ephemeral' | undefined,
    private readonly report: ReportDamage,
  ) {
    this.#path = join(home, 'secrets.json');
  }

  async get<Value>(name: string): Promise<Value | undefined> {
    const entry = (this.#read() ?? (await withLock('secrets', () => this.#readOrSetAside()))).get(name);
    if (!entry || 'value' in entry) return entry?.value as Value | undefined;
    if (this.#fromKeychain.get(name)?.stamp !== entry.keychain) {
      try {
        const json = await this.#keychain(name).getPassword(AbortSignal.timeout(keychainLimitMs));
        this.#fromKeychain.set(name, { stamp: entry.keychain, value: json ? JSON.parse(json) : undefined });
      } catch (error) {
        // As when the same home is used over SSH. The user can sign in again, and the file takes over.
        console.error(`Could not read ${name} from the keychain: ${messageOf(error)}`);
        return undefined;
      }
    }
    const value = this.#fromKeychain.get(name)?.value;
    learnFields(value);
    return value as Value | undefined;
  }

  /** Undefined removes it. */
  set(name: string, value: unknown): Promise<void> {
    learnFields(value);
    return withLock('secrets', async () => {
      const entries = this.#readOrSetAside();
      const before = entries.get(name);
      const entry = value === undefined ? undefined : await this.#keep(name, value);
      if (entry) entries.set(name, entry);
      else entries.delete(name);
      if (entry || before) replaceFile(this.#path, JSON.stringify(Object.fromEntries(entries)));
      if (before && 'keychain' in before && !(entry && 'keychain' in entry)) await this.#erase(name);
    });
  }

  async #keep(name: string, value: unknown): Promise<Entry> {
    const preference = this.preference() ?? 'auto';
    if (preference === 'file') return { value };
    if (preference === 'ephemeral')
      throw invalidRequest(
        'cli_auth_credentials_store = "ephemeral" lets no credential be saved. Use an environment variable.',
      );
    try {
      await this.#keychain(name).setPassword(JSON.stringify(value), AbortSignal.timeout(keychainLimitMs));
      return { keychain: randomUUID() };
    } catch (error) {
      if (preference === 'keyring') throw new Error(`Could not save to the keychain: ${messageOf(error)}`);
      return { value };
    }
  }

  async #erase(name: string): Promise<void> {
    try {
      await this.#keychain(name).deleteCredential(AbortSignal.timeout(keychainLimitMs));
    } catch (error) {
      console.error(`Could not remove ${name} from the keychain: ${messageOf(error)}`);
    }
  }

  #keychain(name: string): AsyncEntry {
    if (process.platform === 'linux' && !process.env.DBUS_SESSION_BUS_ADDRESS)
      throw new Error('there is no session bus');
    const native = { exports: {} as { AsyncEntry: typeof AsyncEntry } };
    process.dlopen(native, nativeFile('keyring.node'));
    // Linux's other store, the kernel's, forgets everything at a restart.
    return new native.exports.AsyncEntry('Reins', `${name} in ${this.home}`, { linux: { store: 'secret-service' } });
  }

  /** Call it under the lock, so that what is set aside is not another process's new file. */
  #readOrSetAside(): Map<string, Entry> {
    const entries = this.#read();
    if (entries) return entries;
    const path = setAside(this.#path);
    this.report({
      summary: 'The saved sign-ins were damaged.',
      details: `Sign in again. The old file is kept as ${path}`,
      path,
    });
    return new Map();
  }

  /** Nothing if the file is damaged. */
  #read(): Map<string, Entry> | undefined {
    let json: string;
    try {
      json = new TextDecoder().decode(readFileSync(this.#path));
    } catch (error) {
      // Another process may set it aside at any moment.
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return new Map();
      throw error;
    }
    try {
      const saved = JSON.parse(json);
      learnFields(saved);
      const entries = Object.entries<Entry>(saved);
      return entries.every(([, entry]) => 'value' in entry || 'keychain' in entry) ? new Map(entries) : undefined;
    } catch {
      // A JSON error would quote the secrets.
      return undefined;
    }
  }
}
