import { prepareAfterMs } from '../ledger/turn-changes';
import { type ToolCall, userMessage } from '../model/history';
import { isOverflow } from '../model/model';
import { findProvider, formatComesLast } from '../model/providers';
import { prepareForCommands } from '../tools/exec-command';
import { Toolbox } from '../tools/toolbox';
import { ContextWindow } from './compaction';
import { contextUpdate, standingContext } from './context';
import { sample } from './sample';
import type { AgentTurn } from './turn';

export interface Role {
  toolbox(turn: AgentTurn): Toolbox | Promise<Toolbox>;
  /** The model's messages are for us to read, not for the user. */
  hidesText: boolean;
}

export const coder: Role = { toolbox: (turn) => Toolbox.full(turn, turn.mcp.serversOf(turn.config)), hidesText: false };

/**
 * Runs a turn until the model has the last word. Throws if the turn is interrupted or the model cannot be had;
 * the turn's owner then closes whatever is open.
 */
export async function runAgent(turn: AgentTurn, role = coder): Promise<void> {
  const standing = await standingContext(turn);
  // A failure is for the first command to report.
  using _ = setTimeout(() => prepareForCommands(turn).catch(() => {}), prepareAfterMs);
  const window = new ContextWindow(turn);
  let concluding = false;
  while (true) {
    const toolbox = await role.toolbox(turn);
    await window.compactIfNearlyFull(toolbox.specs);
    turn.takeInput(contextUpdate(turn, standing));
    const drafting: boolean = !concluding && needsDraft(turn);
    const calls: ToolCall[] | undefined = await sample(turn, toolbox.specs, {
      hidesText: role.hidesText || drafting,
      textOnly: concluding,
    }).catch((error) => {
      if (!isOverflow(error)) throw error;
      return window.compactAfter(error);
    });
    if (!calls) continue;
    await toolbox.run(calls);
    const problems = calls.length > 0 && (await turn.changes.diagnostics.report(turn.settings.cwd, turn.signal));
    if (problems) turn.record(undefined, [userMessage(problems)]);
    turn.signal.throwIfAborted();
    const isDone: boolean = calls.length === 0 && !turn.hasInput;
    if (isDone && !drafting) return;
    concluding = isDone;
    if (concluding)
      turn.record(undefined, [
        userMessage(`Now give your final answer as JSON alone, in this schema:\n${JSON.stringify(turn.outputSchema)}`),
      ]);
  }
}

const needsDraft = ({ outputSchema, config, settings }: AgentTurn) =>
  outputSchema !== undefined && formatComesLast(findProvider(config, settings.modelProvider));
