// All that a turn can be: an answer to a message, a review, a compaction, or a command of the user's.
import { learnEnvironment } from '../masking/sources';
import { userMessage } from '../model/history';
import { limits } from '../protocol/limits';
import { commandEnvironment } from '../sandbox/environment';
import { loginEnvironment } from '../sandbox/login-environment';
import { shellArguments, unconfined } from '../sandbox/shell';
import { startCommandItem } from '../tools/command-item';
import { CommandSession } from '../tools/command-session';
import { compact } from './compaction';
import { coder } from './loop';
import type { AgentTurn } from './turn';

export { runAgent } from './loop';
export { runReview } from './review';

const longestTimerMs = 2 ** 31 - 1;

export async function runCompaction(turn: AgentTurn): Promise<void> {
  await compact(turn, (await coder.toolbox(turn)).specs);
}

/** The user typed this command themselves, which is all the leave that it needs. */
export async function runUserCommand(turn: AgentTurn, command: string, timeoutMs: number): Promise<void> {
  const { cwd } = turn.settings;
  const item = startCommandItem(turn, { command, cwd, source: 'userShell' });
  await turn.guard.survey();
  const login = await loginEnvironment();
  learnEnvironment(login, turn.config);
  const env = commandEnvironment(login, turn.config);
  const session = new CommandSession({
    warn: (message) => turn.warn(message),
    command,
    cwd,
    env,
    launch: unconfined(shellArguments(command)),
    profile: null,
    terminal: false,
  });
  session.show(turn, item);
  const timer = setTimeout(() => session.stop(), Math.min(timeoutMs, longestTimerMs));
  const { item: finished, output } = await session.attend(turn, longestTimerMs, limits.modelOutputBytes);
  clearTimeout(timer);
  await turn.guard.survey();
  turn.record(finished, [userMessage(`<user_command>\nThe user ran: ${command}\n${output}\n</user_command>`)]);
  turn.signal.throwIfAborted();
}
