import type { AvailableCommand } from '@agentclientprotocol/sdk/unstable';
import { counted, undoSummary } from '../../client/change-words';
import { commonCommands, initMessage, reviewTarget, slashCommandIn } from '../../client/composing';
import type { FollowedThread } from '../../client/followed-thread';
import type { UserInput } from '../../protocol/items';

interface Context {
  thread: FollowedThread;
  /** Returns the id of the turn. */
  send(input: UserInput[]): Promise<string>;
  say(text: string): void;
}

interface Command extends AvailableCommand {
  /** `words` follow the name, and `attached` the words. Returns the id of the turn, if it starts one. */
  run(context: Context, words: string, attached: UserInput[]): Promise<string | undefined>;
}

const commands: Command[] = [
  {
    ...commonCommands.compact,
    async run({ thread }) {
      const started = Promise.withResolvers<string>();
      const stopListening = thread.listen({
        notification: ({ method, params }) => method === 'turn/started' && started.resolve(params.turn.id),
      });
      return thread.connection
        .request('thread/compact/start', { threadId: thread.id })
        .then(() => started.promise)
        .finally(stopListening);
    },
  },
  {
    ...commonCommands.review,
    input: { hint: 'what to review' },
    async run({ thread }, words, attached) {
      const parts = attached.map((part) => ('text' in part ? part.text : 'path' in part ? part.path : ''));
      const instructions = [words, ...parts].join('\n').trim();
      const { turn } = await thread.connection.request('review/start', {
        threadId: thread.id,
        target: reviewTarget(instructions),
      });
      return turn.id;
    },
  },
  {
    name: 'undo',
    description: 'Undo the changes of the last turn that still has any',
    async run({ thread: { connection, id: threadId, turns }, say }) {
      const { waitingTurnIds } = await connection.request('reins/changes/list', { threadId });
      const turnId = turns.findLast(({ id }) => waitingTurnIds.includes(id))?.id;
      if (!turnId) return void say('There is nothing to undo.');
      say(undoSummary((await connection.request('reins/changes/undo', { threadId, turnId })).outcome));
    },
  },
  {
    name: 'redo',
    description: 'Take back the last undo',
    async run({ thread, say }) {
      const { fileCount } = await thread.connection.request('reins/changes/redo', { threadId: thread.id });
      return void say(`Redid ${counted(fileCount, 'file')}.`);
    },
  },
  {
    ...commonCommands.init,
    input: { hint: 'anything to add' },
    run: ({ send }, words, attached) =>
      send([{ type: 'text', text: initMessage(words), text_elements: [] }, ...attached]),
  },
];

export const availableCommands: AvailableCommand[] = commands.map(({ run: _, ...command }) => command);

/** Nothing if the message is no command. */
export function commandOf([first, ...attached]: UserInput[]) {
  const { name, words } = slashCommandIn(first?.type === 'text' ? first.text : '');
  const command = commands.find((each) => each.name === name);
  return (
    command &&
    (async (context: Context) => {
      // "/undo only the tests" must not undo everything.
      if (words && !command.input) return void context.say(`/${name} takes nothing after it, so nothing was done.`);
      return command.run(context, words, attached);
    })
  );
}
