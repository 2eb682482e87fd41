import { type SyntheticEvent, useState } from 'react';
import { messageOf } from '../../server/protocol/errors';
import type { Result } from '../../server/protocol/methods';
import { useChat } from '../context';
import { Button, Notice } from '../controls';
import { useAction } from '../use-request';
import { ModelChoice } from './model-choice';

type Provider = Result<'reins/providers/list'>['providers'][number];

interface Listing {
  provider: { id: string; name: string };
  models: { id: string; name: string }[];
  problem?: string | undefined;
}

function describeKey({ key, name, envKey }: Provider): string {
  if (key === 'chatgpt') return 'A key takes the place of your ChatGPT sign-in.';
  if (key === 'saved') return `A key for ${name} is saved. A new one takes its place.`;
  if (key === 'environment') return `The key comes from ${envKey}. One that you save here takes its place.`;
  if (key === 'notNeeded') return `${name} needs a key only if it was started with one.`;
  return `Or set ${envKey} in the environment that Reins starts in.`;
}

/** A key for a known provider or for an address, and then a choice of its models. */
export function KeyForm({ providers, configured }: { providers: Provider[]; configured: string }) {
  const chat = useChat();
  const { request } = chat.host;
  const [providerId, setProviderId] = useState(providers.some(({ id }) => id === configured) ? configured : 'openai');
  const [address, setAddress] = useState('');
  const [wire, setWire] = useState('chat');
  const [apiKey, setApiKey] = useState('');
  const [listing, setListing] = useState<Listing>();
  const { run, busy, error } = useAction();
  const known = providers.find(({ id }) => id === providerId);
  const hasKey = apiKey.trim() !== '';

  /** It is named after its host, so that a saved key never goes to another. */
  async function addProvider() {
    const url = new URL(address.trim());
    if (url.username || url.password || url.search)
      throw new Error('Give the address without a password or a query. Those go in config.toml.');
    await request('config/value/write', {
      keyPath: `model_providers.${JSON.stringify(url.host || url.href)}`,
      value: { base_url: url.href.replace(/\/+$/, ''), wire_api: wire },
      mergeStrategy: 'upsert',
    });
    return { id: url.host, name: url.host };
  }

  async function connect() {
    setListing(undefined);
    const provider = known ?? (await addProvider());
    if (hasKey) await request('account/login/start', { type: 'apiKey', apiKey, 'reins/provider': provider.id });
    setApiKey('');
    // The configured provider has its model already.
    if (hasKey && known?.id === configured) return chat.show('chat');
    const listed = await request('reins/providers/models', { modelProvider: provider.id }).catch((failure) => ({
      models: [],
      problem: messageOf(failure).split('\n')[0],
    }));
    setListing({ provider, ...listed });
  }

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    if (!busy) run(connect);
  }

  function pick(id: string) {
    setProviderId(id);
    // It was meant for another provider.
    setApiKey('');
    setListing(undefined);
  }

  return (
    <section>
      <h2>Use a key or an address</h2>
      <form onSubmit={submit}>
        <div className="field">
          <label htmlFor="provider">Provider</label>
          <select id="provider" value={providerId} onChange={({ target }) => pick(target.value)}>
            {providers.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
            <option value="">Another address…</option>
          </select>
        </div>
        {!known && (
          <>
            <label className="field">
              Address
              <input
                type="url"
                required
                placeholder="https://example.com/v1"
                value={address}
                onChange={({ target }) => setAddress(target.value)}
              />
            </label>
            <div className="field">
              <label htmlFor="wire">Format</label>
              <select id="wire" value={wire} onChange={({ target }) => setWire(target.value)}>
                <option value="chat">Chat Completions</option>
                <option value="responses">Responses</option>
              </select>
            </div>
          </>
        )}
        <label className="field">
          API key
          <input type="password" autoComplete="off" value={apiKey} onChange={({ target }) => setApiKey(target.value)} />
        </label>
        <p className="muted hint">
          {known ? describeKey(known) : 'Leave it empty if the server needs none.'} A key is kept in your keychain, or a
          file that only you can read.
        </p>
        <div className="actions">
          <Button type="submit" disabled={!hasKey && known?.key === 'missing'}>
            {busy ? 'Connecting…' : hasKey || known?.key === 'missing' ? 'Save Key' : 'List Models'}
          </Button>
          {known?.key === 'saved' && (
            <Button onClick={() => run(() => request('account/logout', { 'reins/provider': known.id }))}>
              Remove Key
            </Button>
          )}
        </div>
        {error && <Notice severity="error">{error}</Notice>}
      </form>
      {listing?.models.length === 0 && (
        <Notice severity="warning">
          {listing.problem ?? `${listing.provider.name} lists no models.`}
          {'\n'}Try again, or type the name of a model.
        </Notice>
      )}
      {listing && <ModelChoice autoFocus={listing.models.length > 0} {...listing} />}
    </section>
  );
}
