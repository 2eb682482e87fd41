import type { Setup } from '../chat-state';
import { useChat } from '../context';
import { Button } from '../controls';
import { useAction, useRequest } from '../use-request';
import { Section } from './section';

export function Account({ setup }: { setup: Setup }) {
  const chat = useChat();
  const { key, model, provider } = setup;
  const account = useRequest('account/read', {}, setup).data?.account;
  const { run, error } = useAction();
  const email = account?.type === 'chatgpt' && account.email;
  const credentials = {
    chatgpt: `Signed in with ChatGPT${email ? ` as ${email}` : ''}`,
    saved: 'With a saved API key',
    environment: `With the key in ${provider.envKey}`,
    notNeeded: 'No key is needed',
    missing: 'Not signed in',
  };
  return (
    <Section title="Account" error={error}>
      <p>
        <strong>{model}</strong> ({provider.name})<span className="detail">{credentials[key]}</span>
      </p>
      <div className="actions">
        <Button onClick={() => chat.show('setup')}>Connect a Model</Button>
        {(key === 'chatgpt' || key === 'saved') && (
          <Button onClick={() => run(() => chat.host.request('account/logout', { 'reins/provider': provider.id }))}>
            {key === 'saved' ? 'Remove Key' : 'Sign Out'}
          </Button>
        )}
      </div>
    </Section>
  );
}
