import { type SyntheticEvent, useId, useState } from 'react';
import { useChat, useChatState } from '../context';
import { Button, Notice } from '../controls';
import { useAction } from '../use-request';
import { chooseModel } from './choose';

interface Props {
  provider: { id: string; name: string };
  /** With none, the user types a name. */
  models: { id: string; name: string }[];
  autoFocus?: boolean;
}

/** One provider's models, and the button that takes one of them. */
export function ModelChoice({ provider, models, autoFocus }: Props) {
  const chat = useChat();
  const current = useChatState(({ setup }) => (setup?.provider.id === provider.id ? setup.model : undefined));
  const [picked, setPicked] = useState(current ?? '');
  const { run, error } = useAction();
  const model = models.length === 0 ? picked.trim() : (models.find(({ id }) => id === picked) ?? models[0])?.id;

  function use(event: SyntheticEvent) {
    event.preventDefault();
    if (model) run(() => chooseModel(chat, provider.id, model));
  }

  const field = { id: useId(), autoFocus };
  return (
    <form className="field" onSubmit={use}>
      <label htmlFor={field.id}>Model from {provider.name}</label>
      <div className="field-row">
        {models.length > 0 ? (
          <select {...field} value={model} onChange={({ target }) => setPicked(target.value)}>
            {models.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        ) : (
          <input {...field} spellCheck={false} value={picked} onChange={({ target }) => setPicked(target.value)} />
        )}
        <Button type="submit" disabled={!model} aria-label={`Use ${provider.name}`}>
          Use
        </Button>
      </div>
      {error && <Notice severity="error">{error}</Notice>}
    </form>
  );
}
