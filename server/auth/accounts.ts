import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { learnFields } from '../masking/known-secrets';
import { ModelError } from '../model/model';
import type { Credential } from '../model/models';
import type { Provider } from '../model/providers';
import { invalidRequest, messageOf } from '../protocol/errors';
import { replaceFile } from '../store/files';
import { withLock } from '../store/locks';
import type { Registration, Session } from './chatgpt';
import type { Secrets } from './secrets';

/** A provider has one or the other, so a new sign-in replaces the old. */
type Saved = { apiKey: string } | { chatgpt: Session };

const signInLimitMs = 10 * 60_000;
const refreshMarginMs = 60_000;

const secretName = ({ keyOwner }: Pick<Provider, 'keyOwner'>) => `provider ${keyOwner}`;
const openai = secretName({ keyOwner: 'openai' });

function checkedKey(pasted: string): string {
  const key = pasted.trim();
  if (!/^[!-~]+$/.test(key)) throw invalidRequest('An API key is one word of letters, digits and punctuation.');
  return key;
}

/** How each provider is signed in to. */
export class Accounts {
  readonly #registrationPath: string;
  /** Keys that are only in memory, by the name of the secret that they stand in for. */
  readonly #lent = new Map<string, string>();
  #signIn: { id: string; cancel: AbortController } | undefined;

  constructor(
    home: string,
    private readonly secrets: Secrets,
  ) {
    this.#registrationPath = join(home, 'chatgpt.json');
  }

  /** What is saved wins over the environment, so that a stale variable can be overruled without restarting the editor. */
  async describe(provider: Provider): Promise<(Credential & { session?: Session }) | undefined> {
    const lent = this.#lent.get(secretName(provider));
    if (lent) return { source: 'environment', key: lent };
    const saved = await this.secrets.get<Saved>(secretName(provider));
    if (saved)
      return 'apiKey' in saved
        ? { source: 'saved', key: saved.apiKey }
        : { source: 'chatgpt', key: saved.chatgpt.accessToken, session: saved.chatgpt };
    const inherited = provider.envKey && process.env[provider.envKey]?.trim();
    return inherited ? { source: 'environment', key: inherited } : undefined;
  }

  async keySource(provider: Provider): Promise<Credential['source'] | 'missing' | 'notNeeded'> {
    return (await this.describe(provider))?.source ?? (provider.envKey ? 'missing' : 'notNeeded');
  }

  /** A credential that is good for a request now. `rejected` is one that the provider has just refused. */
  async find(provider: Provider, rejected?: string): Promise<Credential | undefined> {
    const isStale = ({ accessToken, expiresMs }: Session) =>
      accessToken === rejected || expiresMs - Date.now() < refreshMarginMs;
    const found = await this.describe(provider);
    if (!found?.session || !isStale(found.session)) return found && { source: found.source, key: found.key };

    // A refresh token works once, so one process refreshes, and the others find its result.
    return withLock('chatgpt', async () => {
      const latest = await this.describe(provider);
      if (!latest?.session || latest.key !== found.key) return latest && { source: latest.source, key: latest.key };
      const { refreshSession } = await import('./chatgpt');
      const session = await refreshSession(latest.session).catch((error) => {
        const kind = { httpConnectionFailed: { httpStatusCode: null } };
        throw new ModelError(`Could not renew the ChatGPT sign-in: ${messageOf(error)}`, kind, {
          limit: provider.requestRetries,
        });
      });
      await this.secrets.set(openai, session && { chatgpt: session });
      if (!session) throw new ModelError('The ChatGPT sign-in has ended. Sign in again.', 'unauthorized');
      return { source: 'chatgpt', key: session.accessToken };
    });
  }

  async saveKey(provider: Provider, pasted: string): Promise<void> {
    const apiKey = checkedKey(pasted);
    await withLock('chatgpt', () => this.#save(secretName(provider), { apiKey }));
  }

  /** Until the process ends, or the provider is signed in to or out of. */
  lendKey(provider: Provider, key: string): void {
    this.#lent.set(secretName(provider), checkedKey(key));
    learnFields({ apiKey: key });
  }

  #save(name: string, saved: Saved): Promise<void> {
    this.#lent.delete(name);
    return this.secrets.set(name, saved);
  }

  /** A newer sign-in cancels one that still waits. */
  async beginChatgpt(issuer = 'https://auth.openai.com'): Promise<{ id: string; url: string; done: Promise<void> }> {
    this.#signIn?.cancel.abort();
    const signIn = { id: randomUUID(), cancel: new AbortController() };
    this.#signIn = signIn;
    const register = (registration: Registration) => replaceFile(this.#registrationPath, JSON.stringify(registration));
    if (!existsSync(this.#registrationPath)) register({ hostId: `urn:uuid:${randomUUID()}` });
    const registration = JSON.parse(readFileSync(this.#registrationPath, 'utf8'));

    const { beginSignIn } = await import('./chatgpt');
    const save = (chatgpt: Session) => withLock('chatgpt', () => this.#save(openai, { chatgpt }));
    const signal = AbortSignal.any([signIn.cancel.signal, AbortSignal.timeout(signInLimitMs)]);
    const { url, done } = await beginSignIn(issuer, registration, { register, save }, signal).catch((error) => {
      throw new Error(`Could not start the sign-in at ${issuer}: ${messageOf(error.cause ?? error)}`);
    });
    return { id: signIn.id, url, done: done.finally(() => signIn.cancel.abort()) };
  }

  cancelChatgpt(id: string): boolean {
    const waiting = this.#signIn?.id === id && !this.#signIn.cancel.signal.aborted;
    if (waiting) this.#signIn?.cancel.abort();
    return waiting;
  }

  /** The credentials are gone from this machine even if it throws. */
  async signOut(provider: Provider): Promise<void> {
    this.#lent.delete(secretName(provider));
    const session = await withLock('chatgpt', async () => {
      const before = await this.describe(provider);
      await this.secrets.set(secretName(provider), undefined);
      return before?.session;
    });
    if (!session) return;
    const { revokeSession } = await import('./chatgpt');
    await revokeSession(session).catch(() => {
      throw new Error(
        'Reins is signed out, but OpenAI did not confirm it. You can disconnect Reins in the ChatGPT settings.',
      );
    });
  }
}
