import type { Chat } from '../chat';
import type { ChatState } from '../chat-state';

export interface SlashCommand {
  name: string;
  description: string;
  /** `words` are what follows the name. */
  run(chat: Chat, words: string): void;
}

const initPrompt =
  'Study this project and write an AGENTS.md at its root, or bring the one that is there up to date. Keep it to what an agent ' +
  'cannot quickly see for itself: how to build, test and lint, where things are, and the conventions to follow. Check each command that you name.';

const needsThread =
  (run: (chat: Chat, threadId: string, words: string) => Promise<unknown>) => (chat: Chat, words: string) => {
    if (chat.store.state.threadId) chat.sender.withThread((threadId) => run(chat, threadId, words));
    else chat.report('There is no thread yet.');
  };

const slashCommands: SlashCommand[] = [
  {
    name: 'new',
    description: 'Start a new thread',
    run(chat, text) {
      chat.open();
      if (text) chat.sender.send({ text, attachments: [] });
    },
  },
  {
    name: 'compact',
    description: 'Shorten the context to a summary',
    run: needsThread(({ host }, threadId) => host.request('thread/compact/start', { threadId })),
  },
  {
    name: 'review',
    description: 'Review the uncommitted changes, or what you describe',
    run: ({ host, sender }, instructions) =>
      sender.withThread((threadId) =>
        host.request('review/start', {
          threadId,
          target: instructions ? { type: 'custom', instructions } : { type: 'uncommittedChanges' },
        }),
      ),
  },
  {
    name: 'fork',
    description: 'Go on in a copy of this thread',
    run: needsThread(async (chat, threadId) =>
      chat.open((await chat.host.request('thread/fork', { threadId, excludeTurns: true })).thread.id),
    ),
  },
  {
    name: 'init',
    description: 'Write an AGENTS.md for this project',
    run: ({ sender }, words) => sender.send({ text: `${initPrompt}\n\n${words}`.trim(), attachments: [] }),
  },
  {
    name: 'plan',
    description: 'Plan before changing anything',
    run({ sender }, text) {
      sender.setPlanning(true);
      if (text) sender.send({ text, attachments: [] });
    },
  },
  { name: 'model', description: 'Pick the model', run: ({ store }) => store.set({ picker: 'model' }) },
  { name: 'mode', description: 'Pick what Reins may do', run: ({ store }) => store.set({ picker: 'mode' }) },
  { name: 'export', description: 'Open this thread as Markdown', run: (chat) => void chat.export() },
];

export const offeredCommands = ({ isForeign }: ChatState) =>
  slashCommands.filter(({ name }) => name !== 'plan' || !isForeign);

/** Runs the draft if it is a command. A path such as /usr/bin is none. */
export function runSlashCommand(chat: Chat): boolean {
  const { text } = chat.drafts.get();
  const [, name, words = ''] = /^\/(\w+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  const command = offeredCommands(chat.store.state).find((each) => each.name === name);
  if (!command) return false;
  chat.drafts.remember(text);
  chat.drafts.setText('');
  command.run(chat, words);
  return true;
}
