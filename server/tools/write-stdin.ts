import * as z from 'zod/mini';
import { refusePlaceholders } from '../masking/masked-edits';
import { judgeInput } from '../policy/policy';
import { deniedBy } from '../policy/rules';
import { startCommandItem, withCommandItem } from './command-item';
import type { CommandSession } from './command-session';
import { attend, observeCommand, waitArguments } from './exec-command';
import { passGate, permissionsOf } from './gate';
import { defineTool, optional, type ToolContext, type ToolResult } from './tool';

const controlC = '\u0003';
const waitAfterTypingMs = 1000;
const waitWhenPollingMs = 10_000;

export const writeStdin = defineTool(
  {
    name: 'write_stdin',
    description: 'Types into a running command, or just waits for it, and returns its new output.',
    arguments: z.object({
      session_id: z.coerce.number(),
      chars: optional(z.string(), 'Include "\\n" to press Enter. "\\u0003" interrupts it. Leave it out to wait.'),
      ...waitArguments,
    }),
  },
  async ({ session_id, chars = '', ...args }, context) => {
    const session = context.sessions.get(session_id) as CommandSession;
    const { command, cwd, terminal } = session.options;
    if (chars && chars !== controlC && session.exitCode === undefined) {
      if (!terminal) throw new Error('That command has no terminal, so it takes no input. Start it with tty.');
      refusePlaceholders(chars);
      const refusal = await gateInput(session, chars, context);
      if (refusal) return refusal;
    }

    const processId = String(session.id);
    // In the turn that started it, its item is still open, or has been completed by its end.
    if (!session.itemId && (session.exitCode === undefined || session.shownTo !== context)) {
      const observation = await observeCommand(session.options, context);
      session.show(
        context,
        startCommandItem(context, { command, cwd, processId, source: 'unifiedExecInteraction' }),
        observation,
      );
    }
    if (chars && session.itemId)
      context.notify('item/commandExecution/terminalInteraction', { itemId: session.itemId, processId, stdin: chars });
    if (terminal) session.type(chars);
    else if (chars === controlC) void session.stop();
    return attend(session, args, context, chars ? waitAfterTypingMs : waitWhenPollingMs);
  },
);

/** Returns a result only if the input may not be typed. A question needs an item of its own, as the command may end meanwhile. */
async function gateInput(
  session: CommandSession,
  chars: string,
  context: ToolContext,
): Promise<ToolResult | undefined> {
  const { command, cwd, profile } = session.options;
  const verdict = judgeInput(permissionsOf(context), profile, deniedBy(context.config.rules, chars));
  if (verdict.outcome === 'allow') return undefined;
  const shown = `${command} <<< ${JSON.stringify(chars)}`;
  const result = await withCommandItem(
    context,
    { command: shown, cwd, source: 'unifiedExecInteraction' },
    async (item) => {
      await passGate(context, verdict, {
        itemId: item.id,
        subjects: [`input ${session.id} ${command}`],
        command: shown,
        cwd,
      });
      return { item: { ...item, status: 'completed' }, output: '' };
    },
  );
  if (result.output) return result;
  context.record(result.item);
  return undefined;
}
