import type { Chat } from '../chat';

/** Writes the choice to config.toml and returns to the chat. Without a model, it is the default one. */
export async function chooseModel(chat: Chat, provider: string, model: string | null): Promise<void> {
  await chat.host.request('config/batchWrite', {
    edits: [
      { keyPath: 'model_provider', value: provider },
      { keyPath: 'model', value: model },
    ],
  });
  await chat.refreshSetup();
  const { setup, thread } = chat.store.state;
  if (setup && (setup.provider.id !== provider || (model && setup.model !== model))) {
    throw new Error(
      `The choice is saved, but a profile or this project's .reins/config.toml overrides it with ${setup.model} from ${setup.provider.name}.`,
    );
  }
  // A thread keeps its provider.
  if (thread && thread.provider !== provider) chat.open();
  else chat.show('chat');
}
