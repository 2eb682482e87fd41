import { useEffect, useState } from 'react';
import type { Result } from '../../server/protocol/methods';
import { currentModel } from '../chat-state';
import { useChat, useChatState } from '../context';
import { type Option, Picker } from './picker';

/** The model, and its effort if it reasons. A choice is saved in config.toml, so that new threads have it too. */
export function ModelPickers() {
  const chat = useChat();
  const model = useChatState((state) =>
    state.setup?.key === 'missing' && !state.thread ? undefined : currentModel(state),
  );
  const configured = useChatState((state) => state.setup?.provider.id);
  const provider = useChatState((state) => state.thread?.provider) ?? configured;
  const key = useChatState((state) => state.setup?.key);
  const pickedEffort = useChatState((state) => state.effort ?? state.thread?.effort);
  const isOpen = useChatState((state) => state.picker === 'model');
  const isReady = useChatState((state) => state.host.type === 'ready');
  const [models, setModels] = useState<Result<'model/list'>['data']>([]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: other credentials may see other models, and a local server may have more by now
  useEffect(() => {
    let isWanted = true;
    if (isReady && provider && model)
      chat.host.request('model/list', { modelProvider: provider }).then(
        ({ data }) => isWanted && setModels(data),
        (error) => isOpen && chat.report(error),
      );
    return () => {
      isWanted = false;
    };
  }, [chat, provider, model, key, isOpen, isReady]);

  const save = (keyPath: string, value: string) =>
    provider === configured &&
    chat.host
      .request('config/value/write', { keyPath, value })
      .then(
        ({ overriddenMetadata }) =>
          overriddenMetadata ? chat.report(overriddenMetadata.message) : chat.refreshSetup(),
        chat.report,
      );
  const options: Option[] = [
    ...models.map(({ id, displayName }) => ({
      label: displayName,
      isChosen: id === model,
      pick() {
        const { thread } = chat.store.state;
        chat.store.set({ effort: undefined, thread: thread && { ...thread, model: id } });
        void save('model', id);
      },
    })),
    { label: 'Connect a Model…', icon: 'plug', pick: () => chat.show('setup') },
  ];
  const current = models.find(({ id }) => id === model);
  const effort = pickedEffort ?? current?.defaultReasoningEffort ?? '';
  const efforts = (current?.supportedReasoningEfforts ?? []).map(({ reasoningEffort: label, description }) => ({
    label,
    description,
    isChosen: label === effort,
    pick() {
      chat.store.set({ effort: label });
      void save('model_reasoning_effort', label);
    },
  }));
  const onPlan = key === 'chatgpt' && provider === 'openai';
  return (
    <>
      <Picker id="model" name="Model" value={model ?? 'No model'} className="model" options={options}>
        {model ?? (configured && 'No model')}
        {onPlan && ' · Using ChatGPT plan'}
      </Picker>
      {efforts.length > 0 && (
        <Picker id="effort" name="Effort" value={effort} className="effort" options={efforts}>
          {effort}
        </Picker>
      )}
    </>
  );
}
