import { commonCommands, initMessage, reviewTarget, slashCommandIn } from '../../server/client/composing';
import type { Chat } from '../chat';
import type { ChatState } from '../chat-state';

interface SlashCommand {
  name: string;
  description: string;
  icon: string;
  /** `words` are what follows the name. */
  run(chat: Chat, words: string): void;
}

const needsThread =
  (run: (chat: Chat, threadId: string, words: string) => Promise<unknown>) => (chat: Chat, words: string) => {
    if (chat.store.state.threadId) chat.sender.withThread((threadId) => run(chat, threadId, words));
    else chat.report('There is no thread yet.');
  };

const slashCommands: SlashCommand[] = [
  {
    ...commonCommands.new,
    icon: 'add',
    run(chat, text) {
      chat.open();
      if (text) chat.sender.send({ text, attachments: [] });
    },
  },
  {
    ...commonCommands.compact,
    icon: 'fold',
    run: needsThread(({ host }, threadId) => host.request('thread/compact/start', { threadId })),
  },
  {
    ...commonCommands.review,
    icon: 'search',
    run: ({ host, sender }, instructions) =>
      sender.withThread((threadId) =>
        host.request('review/start', {
          threadId,
          target: reviewTarget(instructions),
        }),
      ),
  },
  {
    ...commonCommands.fork,
    icon: 'repo-forked',
    run: needsThread((chat, threadId) => chat.fork(threadId, chat.store.state.thread?.name)),
  },
  {
    ...commonCommands.init,
    icon: 'new-file',
    run: ({ sender }, words) => sender.send({ text: initMessage(words), attachments: [] }),
  },
  {
    ...commonCommands.plan,
    icon: 'checklist',
    run({ sender }, text) {
      sender.setPlanning(true);
      if (text) sender.send({ text, attachments: [] });
    },
  },
  { ...commonCommands.model, icon: 'sparkle', run: ({ store }) => store.set({ picker: 'model' }) },
  { ...commonCommands.mode, icon: 'shield', run: ({ store }) => store.set({ picker: 'mode' }) },
  {
    name: 'export',
    icon: 'markdown',
    description: 'Export this thread as Markdown',
    run: (chat) => void chat.export(),
  },
];

export const offeredCommands = ({ isForeign, inBrowser }: ChatState) =>
  slashCommands.filter(({ name }) => !(name === 'plan' && isForeign) && !(name === 'fork' && inBrowser));

/** Runs the draft if it is a command. */
export function runSlashCommand(chat: Chat): boolean {
  const { text } = chat.drafts.get();
  const { name, words } = slashCommandIn(text);
  const command = offeredCommands(chat.store.state).find((each) => each.name === name);
  if (!command) return false;
  chat.drafts.remember(text);
  chat.drafts.setText('');
  command.run(chat, words);
  return true;
}
