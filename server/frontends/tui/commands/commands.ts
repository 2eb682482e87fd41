import { commonCommands, initMessage, reviewTarget, slashCommandIn } from '../../../client/composing';
import { shellCommandIn } from '../controls/composer';
import { Cancelled } from '../controls/dialogs';
import type { Ui } from '../ui';
import { redo, rewind, showDiff, undo } from './change-commands';
import { pickMode, pickModel, printTable, showStatus } from './setting-commands';
import { fork, requireIdle, resume, startThread } from './thread-commands';

interface SlashCommand {
  name: string;
  description: string;
  /** `words` are what follows the name. */
  run(ui: Ui, words: string): unknown;
}

const keyHelp: [string, string][] = [
  ['Enter', 'Send, or steer the running turn'],
  ['Ctrl+J', 'Add a line. So do Shift+Enter and Alt+Enter'],
  ['↑ ↓', 'Earlier messages'],
  ['@ $', 'Name a file, or a skill'],
  ['!COMMAND', 'Run it yourself, outside the sandbox'],
  ['Esc', 'Stop the turn'],
  ['Shift+Tab', 'Turn Plan mode on or off'],
  ['Ctrl+O', 'Show in full what was shortened'],
  ['Ctrl+L', 'Print the thread again'],
  ['Ctrl+C', 'Clear, or stop. Twice: quit'],
  ['Ctrl+D', 'Quit'],
  ['Ctrl+Z', 'Suspend'],
];

export const slashCommands: SlashCommand[] = [
  {
    ...commonCommands.new,
    async run(ui, text) {
      requireIdle(ui);
      await startThread(ui);
      if (text) ui.send(text);
    },
  },
  { name: 'resume', description: 'Find an earlier thread, and go on in it', run: resume },
  { ...commonCommands.fork, run: fork },
  { ...commonCommands.model, run: pickModel },
  { ...commonCommands.mode, run: pickMode },
  {
    ...commonCommands.plan,
    async run(ui, text) {
      await ui.session.setPlanning(true);
      if (text) ui.send(text);
    },
  },
  { name: 'diff', description: 'Show what this thread has changed', run: showDiff },
  { name: 'undo', description: "Undo the latest turn's changes", run: undo },
  { name: 'redo', description: 'Take back the latest undo or rewind', run: redo },
  { name: 'rewind', description: 'Go back to before one of your messages', run: rewind },
  { ...commonCommands.compact, run: ({ session }) => session.request('thread/compact/start', session.inThread) },
  {
    ...commonCommands.review,
    run: ({ session }, words) => session.request('review/start', { ...session.inThread, target: reviewTarget(words) }),
  },
  { ...commonCommands.init, run: (ui, words) => ui.send(initMessage(words)) },
  { name: 'status', description: 'Show the settings, and the tokens used', run: showStatus },
  {
    name: 'help',
    description: 'Show the commands and keys',
    run(ui) {
      printTable(
        ui,
        slashCommands.map(({ name, description }) => [`/${name}`, description]),
      );
      printTable(ui, keyHelp);
    },
  },
  { name: 'quit', description: 'Leave Reins', run: (ui) => ui.quit() },
];

/** Acts on what the user has entered. A command that fails returns to the composer, if there is more to it than a known name. */
export function submit(ui: Ui, text: string): void {
  const { session, composer } = ui;
  const shellCommand = shellCommandIn(text);
  const { name, words } = slashCommandIn(text);
  if (shellCommand === '') return;
  if (!name && !shellCommand) {
    ui.send(text);
    return;
  }
  const command = slashCommands.find((each) => each.name === (name === 'exit' ? 'quit' : name));
  async function run() {
    if (shellCommand) return session.request('thread/shellCommand', { ...session.inThread, command: shellCommand });
    if (!command) throw new Error(`There is no command /${name}. See /help.`);
    return command.run(ui, words);
  }
  ui.attempt(() =>
    ui.converse(run).catch((error) => {
      if ((words || !command) && !(error instanceof Cancelled)) composer.restore(text);
      throw error;
    }),
  );
}
